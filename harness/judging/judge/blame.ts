// Which side of the CSI specification a finding breaks. What follows from a driver's fault is the driver's too, and is
// never given a mechanism of Kubernetes', however much it looks like one.
import type { InvariantId } from '../invariants/all.ts';
import type { DriverFault } from '../invariants/invariant.ts';
import { LONGEST_VOLUME_FAILURE } from '../invariants/suspensions.ts';
import { isFinalError } from '../kubernetes/csi-codes.ts';
import { STATUS_PERIOD, VOLUME_BACKOFF } from '../kubernetes/timers.ts';
import type { Sighting } from '../mechanisms/mechanism.ts';
import { callsMissedUntil, driverOf } from '../world/drivers.ts';
import { releasable, volumesOf } from '../world/queries.ts';
import type { Placement, PodState, VolumeState } from '../world/state.ts';
import { nodesOf, type Subject } from '../world/subject.ts';
import type { World } from '../world/world.ts';
import type { Blame } from './results.ts';

const LEFT_MOUNTED: InvariantId[] = ['rwo-single-mount', 'in-use-covers-mounts', 'nothing-outlives-pod'];
const HELD_UP: InvariantId[] = [
  'pod-leaves-terminating',
  'namespace-leaves-terminating',
  'nothing-outlives-pod',
  'volume-moves',
];
const FOLLOWS_FROM: Record<DriverFault['leaves'], InvariantId[]> = {
  'a mount': [...LEFT_MOUNTED, ...HELD_UP],
  'a failing call': HELD_UP,
  'no volume': ['volume-keeps-data'],
  nothing: [],
};
const UNDOING = { NodeStageVolume: 'NodeUnstageVolume', NodePublishVolume: 'NodeUnpublishVolume' };
const FAILING = ['unpublish-failing', 'unstage-failing'] as const;
const KEPT_FAULTS = 8;

export class Blamer {
  readonly #world: World;
  /** Those at an inline volume are kept with its pod. */
  readonly #faults = new WeakMap<Placement | PodState, DriverFault[]>();

  constructor(world: World) {
    this.#world = world;
  }

  /** The driver, if it broke the specification here, or earlier in a way that leads to this. */
  provenDriver(invariant: InvariantId, finding: Sighting): Blame | undefined {
    const placements = this.#placementsIn(invariant, finding).map(({ placement }) => placement);
    const { driverFault, subject } = finding;
    const pods = isOfStopping(invariant, finding) ? [] : (subject.pods ?? []);
    if (driverFault) {
      for (const owner of subject.volumes?.length ? placements : pods) {
        const earlier = this.#faults.get(owner)?.filter(({ stands }) => stands()) ?? [];
        this.#faults.set(owner, [...earlier, driverFault].slice(-KEPT_FAULTS));
      }
    }
    const fault =
      driverFault ??
      [...placements, ...pods]
        .flatMap((owner) => this.#faults.get(owner) ?? [])
        .find(({ leaves, stands }) => FOLLOWS_FROM[leaves].includes(invariant) && stands());
    return fault && { side: 'driver', driver: fault.driver };
  }

  /** For a finding that no fault of the driver's has led to. It is only said where a third party's calls show it. */
  otherwise(invariant: InvariantId, finding: Sighting, hasMechanism: boolean): Blame | undefined {
    const world = this.#world;
    for (const [index, { volume, placement }] of this.#placementsIn(invariant, finding).entries()) {
      const driver = driverOf(world, volume)?.name;
      if (driver === undefined) continue;
      if (invariant === 'stage-before-publish') return { side: 'kubernetes', driver };
      if (
        HELD_UP.includes(invariant) &&
        !hasMechanism &&
        failsToUndo(world, placement, { ...finding.subject, volumes: [volume] })
      )
        return { side: 'driver', driver };
      if (LEFT_MOUNTED.includes(invariant) && index === 0 && isNotUndone(world, volume, placement, invariant))
        return { side: 'kubernetes', driver };
    }
    return undefined;
  }

  #placementsIn(invariant: InvariantId, finding: Sighting) {
    if (isOfStopping(invariant, finding)) return [];
    const { subject } = finding;
    const { pods = [], volumes = [] } = subject;
    const all = volumes.length > 0 ? volumes : pods.flatMap((pod) => volumesOf(this.#world, pod));
    return nodesOf(subject).flatMap(({ name }) =>
      all.flatMap((volume) => {
        const placement = volume.placements.get(name);
        return placement ? { volume, placement } : [];
      }),
    );
  }
}

/** Stopping a container is nothing to do with a driver. */
const isOfStopping = (invariant: InvariantId, { clause }: Sighting): boolean =>
  invariant === 'pod-leaves-terminating' && clause === 'stopping';

/** Kubernetes goes on asking, and the driver has gone on failing past its excuse, though nothing holds the mount. */
function failsToUndo({ now }: World, { calls, busy }: Placement, subject: Subject): boolean {
  const hasLapsed = [...(subject.pods ?? []), ...(subject.volumes ?? [])].some(({ conditions }) =>
    FAILING.some((name) => (conditions.episode(name)?.unprovoked ?? 0) > LONGEST_VOLUME_FAILURE),
  );
  const isRecent = (t = -Infinity) => now - t <= VOLUME_BACKOFF + STATUS_PERIOD;
  return (
    hasLapsed &&
    !isRecent(busy?.t) &&
    [...Object.values(UNDOING), 'ControllerUnpublishVolume'].some((method) => {
      const call = calls.get(method);
      return isRecent(call?.t) && isFinalError(call?.answered);
    })
  );
}

/**
 * Kubernetes must undo each stage and publish, and see that succeed, before it gives the volume up. A mount that merely
 * stays is its fault only once it has stopped asking.
 */
function isNotUndone(world: World, volume: VolumeState, placement: Placement, invariant: InvariantId): boolean {
  const { calls, node } = placement;
  return releasable(placement).some(({ of, isNamed }) => {
    const method = of ? 'NodePublishVolume' : 'NodeStageVolume';
    const [done, undone] = [calls.get(method), calls.get(UNDOING[method])];
    if (!isNamed || !done || isFinalError(done.code) || callsMissedUntil(world, volume, node, 'node') >= done.t)
      return false;
    if (!undone || undone.t < done.t) return true;
    const hasGivenUp = invariant !== 'nothing-outlives-pod' || world.now - undone.t > VOLUME_BACKOFF + STATUS_PERIOD;
    return undone.code !== 'OK' && hasGivenUp;
  });
}
