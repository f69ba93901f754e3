// Plays the provisioner, and the storage array.
import { randomBytes } from 'node:crypto';
import type { V1PersistentVolumeSpec } from '@kubernetes/client-node';
import { CSI_DRIVER } from '../../../agent/paths.ts';
import type { Disk } from '../../cluster/types.ts';
import { NOT_FOUND } from '../script/send.ts';
import { OURS } from '../script/labels.ts';
import type { OwningNamespace } from '../script/owning-namespace.ts';
import { Volume } from './volume.ts';
import { warnOfUnknownFields } from '../script/unknown-fields.ts';

const SIZE = { storage: '16Mi' };

export interface VolumeOptions {
  accessMode?: 'ReadWriteOnce' | 'ReadWriteOncePod';
}

/** The volumes of one namespace. */
export class Volumes {
  readonly made: Volume[] = [];
  readonly #namespace: OwningNamespace;
  readonly #removals: (() => Promise<void>)[] = [];

  constructor(namespace: OwningNamespace) {
    this.#namespace = namespace;
  }

  /** On Kubernetes' own in-tree Fibre Channel plugin. */
  fibreChannel(options: VolumeOptions = {}): Promise<Volume> {
    warnOfUnknownFields('volumes.fibreChannel', options, { accessMode: true });
    const wwn = `50${randomBytes(7).toString('hex')}`;
    return this.#provision('lun', { ...options, wwn }, () => ({ fc: { targetWWNs: [wwn], lun: 0, fsType: 'ext4' } }));
  }

  /** On the agent's CSI driver. */
  csi(options: VolumeOptions & { block?: boolean } = {}): Promise<Volume> {
    warnOfUnknownFields('volumes.csi', options, { accessMode: true, block: true });
    return this.#provision('csi', options, (volumeHandle, { path, device }) => ({
      csi: {
        driver: CSI_DRIVER,
        volumeHandle,
        fsType: options.block ? undefined : 'ext4',
        volumeAttributes: { path, device },
      },
    }));
  }

  /** For when their claims have gone, with the namespace. */
  async remove(): Promise<void> {
    await Promise.all(this.#removals.splice(0).map((removal) => removal()));
  }

  async #provision(
    prefix: string,
    { accessMode = 'ReadWriteOnce', block, wwn }: VolumeOptions & { block?: boolean; wwn?: string },
    source: (name: string, disk: Disk) => Partial<V1PersistentVolumeSpec>,
  ): Promise<Volume> {
    const { script, name: namespace } = this.#namespace;
    const { api, cluster, recording } = script.observed;
    const name = script.uniqueName(prefix);
    const [disk] = await Promise.all([cluster.disks.take(), this.#namespace.made()]);
    const agents = script.workers.map((worker) => recording.agent(worker.name));
    script.lease({ volumes: [name] });
    recording.emit({ kind: 'disk', volume: name, device: disk.device });
    this.#removals.push(async () => {
      await script.send(`delete pv/${name}`, () => api.core.deletePersistentVolume({ name }), [NOT_FOUND]);
      // A node that is off keeps a link that nothing refers to any more.
      if (wwn) await Promise.allSettled(agents.map((agent) => agent.withdrawDisk({ wwn })));
      cluster.disks.giveBack(disk);
    });
    await Promise.all(agents.map((agent) => agent.presentDisk({ ...disk, wwn, block })));

    const shared = { accessModes: [accessMode], storageClassName: '', volumeMode: block ? 'Block' : 'Filesystem' };
    // If the claim named its volume too, the controller's two workers would collide, and bind it only at their next resync.
    const claim = { metadata: { name }, spec: { ...shared, resources: { requests: SIZE } } };
    const spec = { ...shared, ...source(name, disk), capacity: SIZE, claimRef: { namespace, name } };
    await script.send(`create pv/${name}`, () =>
      api.core.createPersistentVolume({ body: { metadata: { name, labels: OURS }, spec } }),
    );
    const state = await script.until(
      `pv/${name} in the API`,
      () => script.world.volumes.get(name)?.record && script.world.volume(name),
    );
    // A claim that races the controller's first look at the volume would wait up to 15 s for its next.
    await script.send(`see pv/${name} available`, async () => {
      const { status } = await api.core.readPersistentVolume({ name });
      if (status?.phase !== 'Available') throw new Error(`it is ${status?.phase}`);
    });
    await script.send(`claim pv/${name}`, () =>
      api.core.createNamespacedPersistentVolumeClaim({ namespace, body: claim }),
    );
    // A kubelet that finds a claim unbound leaves the pod alone for ten seconds.
    await script.send(`bind pv/${name}`, async () => {
      const { status } = await api.core.readNamespacedPersistentVolumeClaim({ name, namespace });
      if (status?.phase !== 'Bound') throw new Error(`its claim is ${status?.phase}`);
    });
    const volume = new Volume(script, state, disk);
    this.made.push(volume);
    return volume;
  }
}
