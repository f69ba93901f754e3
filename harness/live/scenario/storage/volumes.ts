// For the suite's own volumes this plays the provisioner, and the storage array.
import { randomBytes } from 'node:crypto';
import type { V1PersistentVolumeSpec, V1StorageClass } from '@kubernetes/client-node';
import { CSI_DRIVER } from '../../../agent/paths.ts';
import type { ClusterNode, Disk } from '../../cluster/types.ts';
import { skipUnlessAble, type Driver } from '../script/driver.ts';
import { Skip } from '../script/skip.ts';
import { claimFrom, copyOfClass, letDriverDelete, untilBound } from './claim.ts';
import { NOT_FOUND } from '../script/send.ts';
import { OURS } from '../script/labels.ts';
import type { OwningNamespace } from '../script/owning-namespace.ts';
import { Volume } from './volume.ts';
import { warnOfUnknownFields } from '../script/unknown-fields.ts';

const SIZE = { storage: '16Mi' };

export interface VolumeOptions {
  accessMode?: 'ReadWriteOnce' | 'ReadWriteOncePod';
}

export interface CsiVolumeOptions extends VolumeOptions {
  block?: boolean;
  /** With --driver: the worker that it is provisioned for, by default the scenario's first. */
  near?: ClusterNode;
  /** With --driver: added to those of its StorageClass. */
  parameters?: Record<string, string>;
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

  /** From the driver of --driver, or else on Fibre Channel. */
  any(options: VolumeOptions = {}): Promise<Volume> {
    return this.#namespace.script.observed.driver ? this.csi(options) : this.fibreChannel(options);
  }

  /** From the driver of --driver, or else on the agent's. */
  csi(options: CsiVolumeOptions = {}): Promise<Volume> {
    warnOfUnknownFields('volumes.csi', options, { accessMode: true, block: true, near: true, parameters: true });
    const { driver } = this.#namespace.script.observed;
    if (driver) return this.#claim(driver, options);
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

  async #claim(driver: Driver, options: CsiVolumeOptions): Promise<Volume> {
    const { script, name: namespace } = this.#namespace;
    const { accessMode, block, parameters, near: { name: node } = script.workers[0]! } = options;
    if (block) skipUnlessAble(driver, ['block']);
    if (accessMode === 'ReadWriteOncePod') skipUnlessAble(driver, ['readWriteOncePod']);
    if (!driver.workers.includes(node)) throw new Skip(`the driver has no volumes on ${node}`);
    const name = script.uniqueName('csi');
    await this.#namespace.made();
    const storageClass = parameters ? await this.#classWith(driver, parameters) : driver.storageClass;
    const accessModes = accessMode ? [accessMode] : driver.accessModes;
    const state = await claimFrom(script, { ...driver, storageClass, accessModes }, { namespace, name, node, block });
    script.lease({ volumes: [state.name] });
    this.#removals.push(() => letDriverDelete(script, state));
    const volume = new Volume(script, state, undefined, driver.lacks.move ? [node] : driver.workers);
    this.made.push(volume);
    return volume;
  }

  async #classWith(driver: Driver, parameters: Record<string, string>): Promise<string> {
    const { script } = this.#namespace;
    const { storage } = script.observed.api;
    const name = script.uniqueName(driver.storageClass);
    const read = () => storage.readStorageClass({ name: driver.storageClass });
    const usual = (await script.send("read the driver's StorageClass", read)) as V1StorageClass;
    const body = copyOfClass(usual, name, parameters);
    await script.send(`create the StorageClass ${name}`, () => storage.createStorageClass({ body }));
    this.#removals.push(async () => {
      await script.send(`delete the StorageClass ${name}`, () => storage.deleteStorageClass({ name }), [NOT_FOUND]);
    });
    return name;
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
    await untilBound(script, { namespace, name });
    const volume = new Volume(script, state, disk);
    this.made.push(volume);
    return volume;
  }
}
