import type { EventOf } from '../../harness/history/events.ts';
import type { ContainerRecord, PodRecord } from '../../harness/history/records.ts';
import type { CallDetails, Node } from './history-node.ts';
import type { Volume } from './history-volume.ts';
import type { History } from './history.ts';

export interface PodOptions extends Partial<PodRecord> {
  on?: Node;
  volume?: Volume;
}

type Request = Partial<Pick<EventOf<'audit'>, 'user' | 'verb' | 'grace' | 'name' | 'code' | 'tookMs'>>;

export const WITH_SIDECAR: ContainerRecord[] = [
  { name: 'proxy', role: 'sidecar' },
  { name: 'main', role: 'main' },
];

/** A pod of a synthetic history. Each method is one step, as the API or the node would show it. */
export class Pod {
  /** Its uid on the node. */
  readonly uid: string;
  readonly node: Node;
  record: PodRecord;
  readonly #history: History;
  readonly #volume: Volume | undefined;
  readonly #live = new Set<string>();
  #isGone = false;

  constructor(history: History, { on = history.worker, volume, ...rest }: PodOptions) {
    this.#history = history;
    this.#volume = volume;
    this.node = on;
    this.record = {
      uid: history.id('pod'),
      namespace: 'ns',
      name: 'app',
      node: on.name,
      phase: 'Pending',
      grace: 30,
      restartPolicy: 'Always',
      claims: volume && [volume.name],
      containers: [{ name: 'main', role: 'main' }],
      ...rest,
    };
    this.uid = this.record.mirrorOf ?? this.record.uid;
    this.update({});
  }

  // What the API shows.

  update(change: Partial<PodRecord>): this {
    this.record = { ...this.record, ...change };
    if (!this.#isGone) this.#history.emit({ kind: 'pod', pod: this.record });
    return this;
  }

  show(status: Partial<ContainerRecord>, name = 'main'): this {
    return this.update({
      containers: this.record.containers.map((each) => (each.name === name ? { ...each, ...status } : each)),
    });
  }

  showFinished(exitCode = 0): this {
    const containers = this.record.containers.map((each): ContainerRecord =>
      each.id ? { ...each, state: 'terminated', exitCode } : each,
    );
    return this.update({ containers, phase: exitCode === 0 ? 'Succeeded' : 'Failed' });
  }

  /** Only the audit log's line. */
  request(request: Request = {}): this {
    const { namespace, name } = this.record;
    const usual = { verb: 'delete', user: 'admin', userAgent: 'test', code: 200, tookMs: 0 } as const;
    this.#history.controlPlane.report({ kind: 'audit', resource: 'pods', namespace, name, ...usual, ...request });
    return this;
  }

  delete(grace?: number): this {
    return this.request({ grace }).update({ deletionGrace: grace ?? this.record.grace });
  }

  forceDelete(): this {
    return this.delete(0).vanish();
  }

  /** The kubelet's last delete. */
  remove(): this {
    return this.request({ user: `system:node:${this.node.name}`, grace: 0 }).vanish();
  }

  vanish(): this {
    if (!this.#isGone) this.#history.emit({ kind: 'pod', pod: this.record, gone: true });
    this.#isGone = true;
    return this;
  }

  // What the node shows.

  get mountPath(): string {
    return `/var/lib/kubelet/pods/${this.uid}/volumes/kubernetes.io~fc/${this.#volume?.name}`;
  }

  mounted(present = true): this {
    if (!this.#volume) return this;
    const mount = {
      id: `mount-${this.uid}`,
      path: this.mountPath,
      device: this.#volume.device,
      root: this.#volume.root,
      fs: 'ext4',
    };
    this.node.report({ kind: 'mount', ...mount, gone: present ? undefined : true });
    return this;
  }

  sandbox(present = true): this {
    const gone = present ? undefined : true;
    if (present) this.call('RunPodSandbox');
    this.node.report({ kind: 'container', id: this.idOf('sandbox'), pod: this.uid, pid: 1, gone });
    return this;
  }

  holds(what: EventOf<'holding'>['what'], present = true): this {
    this.node.report({ kind: 'holding', what, id: this.uid, pod: this.uid, gone: present ? undefined : true });
    return this;
  }

  start(name = 'main'): this {
    this.#live.add(name);
    this.call('StartContainer', { container: this.idOf(name) });
    const devices = this.#volume && !this.#volume.root ? [this.#volume.device] : undefined;
    this.node.report({ kind: 'container', id: this.idOf(name), pod: this.uid, name, pid: 42, devices });
    return this;
  }

  signal(details: CallDetails = {}, name = 'main'): this {
    const timeout = Math.max(2, this.record.deletionGrace ?? this.record.grace);
    return this.call('StopContainer', { container: this.idOf(name), timeout, ...details });
  }

  exit(name = 'main'): this {
    this.#live.delete(name);
    this.node.report({ kind: 'container', id: this.idOf(name), pod: this.uid, name, pid: 42, gone: true });
    return this;
  }

  call(method: string, details: CallDetails = {}): this {
    this.node.call(method, { pod: this.uid, ...details });
    return this;
  }

  idOf(container: string): string {
    return `${this.uid}-${container}`;
  }

  // Whole stretches of a correct life.

  run(): this {
    this.#volume?.arrive(this.node);
    this.holds('folder').holds('cgroup').mounted().sandbox();
    for (const { name } of this.record.containers)
      this.start(name).show({ state: 'running', id: this.idOf(name) }, name);
    return this.update({ phase: 'Running' });
  }

  /** Signals its live containers, last first, and each exits at once. */
  stop(): this {
    for (const name of [...this.#live].reverse()) this.signal({}, name).exit(name);
    return this;
  }

  cleanUp(): this {
    return this.sandbox(false).mounted(false).holds('cgroup', false).holds('folder', false);
  }

  /** All that the kubelet does for a deleted pod, but for releasing its volume. */
  finish(): this {
    this.stop().cleanUp();
    if (this.#isGone) return this;
    return (['Succeeded', 'Failed'].includes(this.record.phase) ? this : this.showFinished()).remove();
  }
}
