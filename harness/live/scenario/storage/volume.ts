import type { ClusterNode, Disk } from '../../cluster/types.ts';
import { FORCE_DETACH, SECOND } from '../../../judging/kubernetes/timers.ts';
import { LONG_PATIENCE, type RunningScript } from '../script/running-script.ts';
import { Skip } from '../script/skip.ts';
import type { PodState, VolumeState } from '../../../judging/world/state.ts';

/** The controller reconciles every 100 ms. The rest is so that a slow one is not taken for one that holds back. */
const FORCE_DETACH_MARGIN = 45 * SECOND;

/** A PersistentVolume with a bound claim. On one of the suite's loop devices, the two have one name. */
export class Volume {
  readonly name: string;
  readonly claim: string;
  readonly block: boolean;
  readonly disk: Disk;
  /** What the history shows of it. `device` is the same as `disk`. */
  readonly state: VolumeState & { device?: string };
  /** The workers that can use it, if not all can. */
  readonly nodes?: string[];
  readonly #script: RunningScript;

  constructor(script: RunningScript, state: VolumeState, disk = diskOf(state), nodes?: string[]) {
    this.#script = script;
    this.state = state;
    Object.defineProperty(state, 'device', { get: () => state.disk, configurable: true });
    this.name = state.name;
    this.claim = state.record?.claim?.split('/')[1] ?? state.name;
    this.nodes = nodes;
    this.block = state.record?.block ?? false;
    this.disk = disk;
  }

  /** Whether its driver gets this CSI call. Not every driver stages or attaches. */
  gets(method: string): boolean {
    const lacks = this.#script.observed.driver?.lacks;
    if (/^Node(Uns|S)tage/.test(method)) return !lacks?.stage;
    return !/^Controller(Unp|P)ublish/.test(method) || !lacks?.controllerPublish;
  }

  /** The claim stays, Terminating, for as long as a pod uses it. */
  async deleteClaim(): Promise<void> {
    const [namespace = '', name = ''] = this.state.record!.claim!.split('/');
    const request = () => this.#script.observed.api.core.deleteNamespacedPersistentVolumeClaim({ name, namespace });
    await this.#script.send(`delete the claim of pv/${this.name}`, request);
  }

  /** The pod's restarted kubelet has published this CSI volume again, or has been found to take it from the pod. */
  async takenUpAgainFor({ name, state }: { name: string; state: PodState }): Promise<void> {
    const { recorder } = this.#script.observed;
    await this.#script.witness(`the volume is published again for pod ${name}, or taken from it`, () => {
      const { code, t = -Infinity } = state.calls.get('NodePublishVolume')?.ended ?? {};
      const isPublished = code === 'OK' && t > state.node!.kubeletRestartedAt;
      return isPublished || recorder.breached(state, 'no-unmount-under-container');
    });
  }

  async writtenBy(pod: { name: string; state: PodState }): Promise<void> {
    await this.#script.witness(`pod ${pod.name} writes to the volume`, () =>
      this.state.ledger?.writers.includes(pod.state.uid),
    );
  }

  async mountedOn(node: ClusterNode): Promise<void> {
    await this.#script.witness(`${node.name} has the volume mounted`, () =>
      Boolean(this.state.placements.get(node.name)?.mounts.size),
    );
  }

  /** Gives the controller its chance at a force detach, six minutes after the last pod left. Says whether it took it. */
  async forceDetachedFrom(node: ClusterNode): Promise<boolean> {
    const placement = () => this.state.placements.get(node.name);
    const { world } = this.#script;
    const chancePassed = () => {
      const dueAt = (placement()?.abandonedAt ?? Infinity) + FORCE_DETACH;
      return world.now > dueAt + FORCE_DETACH_MARGIN + world.starvation.since(dueAt, world.now);
    };
    const what = `the volume is detached from ${node.name}, or the time for a force detach has passed`;
    await this.#script.witness(what, () => placement()?.detached !== undefined || chancePassed(), LONG_PATIENCE);
    return placement()?.detached !== undefined;
  }
}

/** All that is known of another's storage is what its mounts show. */
const diskOf = ({ name, placements }: VolumeState): Disk => ({
  get device() {
    return [...placements.values()].findLast(({ mounts }) => mounts.size > 0)?.device ?? 'unknown';
  },
  get path(): string {
    throw new Skip(`pv/${name} is not on one of the suite's own disks`);
  },
});
