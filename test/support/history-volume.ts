import { createHash } from 'node:crypto';
import type { AttachmentRecord, VolumeRecord } from '../../harness/history/records.ts';
import type { CallDetails, Node } from './history-node.ts';
import type { History } from './history.ts';

export interface VolumeOptions extends Partial<VolumeRecord> {
  device?: string;
  /** The folder of that device that backs it. The harness knows nothing of such a volume. */
  root?: string;
}

/** A bound PersistentVolume of a synthetic history. Its claim has the same name. */
export class Volume {
  readonly name: string;
  readonly device: string;
  readonly root: string | undefined;
  record: VolumeRecord;
  readonly #history: History;

  constructor(history: History, { name = 'lun-0', device = '7:0', root, ...rest }: VolumeOptions) {
    this.#history = history;
    this.name = name;
    this.device = device;
    this.root = root;
    const usual = { accessModes: ['ReadWriteOnce'], plugin: 'fc', uniqueName: `fc/${name}`, claim: `ns/${name}` };
    this.record = { uid: history.id('volume'), name, ...usual, ...rest };
    history.emit({ kind: 'lease', run: 'main', volumes: [name] });
    if (root === undefined) history.emit({ kind: 'disk', volume: name, device });
    this.update({});
  }

  update(change: Partial<VolumeRecord>, gone?: true): void {
    this.record = { ...this.record, ...change };
    this.#history.emit({ kind: 'volume', volume: this.record, gone });
  }

  /** Puts it in the node's volumesInUse, or takes it out. */
  inUse(node: Node, listed = true): void {
    node.update({ inUse: this.#toggle(node.record.inUse, listed) });
  }

  attached(node: Node, listed = true): void {
    node.update({ attached: this.#toggle(node.record.attached, listed) });
  }

  attachment(node: Node, gone?: true, state: Partial<AttachmentRecord> = {}): void {
    const uid = `${this.name}-${node.name}`;
    const rest = { attacher: 'test', volume: this.name, node: node.name, attached: true, terminating: false };
    this.#history.emit({ kind: 'attachment', attachment: { uid, name: uid, ...rest, ...state }, gone });
  }

  /** Makes or removes its global mount. */
  mounted(node: Node, present = true): void {
    const mount = {
      id: `global-${this.name}`,
      path: this.#globalPath,
      device: this.device,
      root: this.root,
      fs: 'ext4',
    };
    node.report({ kind: 'mount', ...mount, gone: present ? undefined : true });
  }

  arrive(node: Node): void {
    this.inUse(node);
    this.attached(node);
    this.mounted(node);
  }

  leave(node: Node): void {
    this.mounted(node, false);
    this.inUse(node, false);
    this.attached(node, false);
  }

  refuseUnmount(node: Node, path = this.#globalPath): void {
    node.report({ kind: 'busy', path, device: this.device, holders: [{ pid: 812, command: 'sleep' }] });
  }

  call(node: Node, method: string, details: CallDetails = {}): void {
    node.call(method, { volume: this.name, ...details });
  }

  get #globalPath(): string {
    const [driver, handle] = this.record.uniqueName?.split('/csi/')[1]?.split('^') ?? [];
    const folder = handle
      ? `csi/${driver}/${createHash('sha256').update(handle).digest('hex')}/globalmount`
      : `fc/${this.name}`;
    return `/var/lib/kubelet/plugins/kubernetes.io/${folder}`;
  }

  #toggle(names: string[], listed: boolean): string[] {
    const name = this.record.uniqueName ?? this.name;
    return [...names.filter((each) => each !== name), ...(listed ? [name] : [])];
  }
}
