// Why a volume was taken from a node that still had it.
import type { InvariantId } from '../invariants/all.ts';
import { FORCE_DETACH } from '../kubernetes/timers.ts';
import { holderAt } from '../world/holders.ts';
import { liveContainers, mountsOf } from '../world/queries.ts';
import type { Placement, PodState, VolumeState } from '../world/state.ts';
import { API_LAG, NODE_LAG } from '../world/tolerances.ts';
import type { World } from '../world/world.ts';
import type { Mechanism, Sighting } from './mechanism.ts';

const TAKEN_TOO_SOON: InvariantId[] = ['rwo-single-mount', 'stage-before-publish'];
const FORGOTTEN: InvariantId[] = [...TAKEN_TOO_SOON, 'in-use-covers-mounts', 'nothing-outlives-pod'];

type Test = (placement: Placement, world: World, volume: VolumeState) => boolean;

/** Applies the test to the finding's volume on the node at fault, if the finding is of a kind that losing it explains. */
const onFirstNode =
  (test: Test) =>
  ({ clause, subject: { volumes = [], nodes = [], pods = [] } }: Sighting, world: World): boolean =>
    clause !== 'NodeStageVolume' &&
    clause !== 'NodePublishVolume' &&
    volumes.some((volume) => {
      const placement = volume.placements.get(nodes[0]?.name ?? '');
      const keepsOnlyIt = (pod: PodState) =>
        liveContainers(pod).length === 0 && mountsOf(pod).some((mount) => mount.volume === volume);
      return placement !== undefined && pods.every(keepsOnlyIt) && test(placement, world, volume);
    });

/** The kubelet gave the volume up after a restart, and has mounted none of it since. */
function forgottenOnRestart({ restart, releasedAt, wasListed, mountedAt, remountedAt, mounts }: Placement): boolean {
  if (!restart || mounts.size === 0 || Math.max(mountedAt, remountedAt) >= restart.t) return false;
  // A kubelet never says that it has, or has given up, a volume that needs no attaching.
  return wasListed
    ? restart.t < (releasedAt ?? -Infinity)
    : [...mounts].some(({ isNamed, volume }) => isNamed && volume?.record?.plugin === 'csi');
}

/** It was taken from the node while in use, and the node has had it ever since. */
const detachedInUse = (test: (detached: NonNullable<Placement['detached']>) => boolean) =>
  onFirstNode((placement, world, volume) => {
    const { detached, remountedAt } = placement;
    const heldSince = Math.max(holderAt(world, volume, placement)?.since ?? Infinity, remountedAt);
    return detached !== undefined && detached.inUse && heldSince <= detached.t && test(detached);
  });

/** The controller waited out its six minutes after the last pod had left. */
const FORCE_DETACHED_AFTER = FORCE_DETACH - API_LAG;

export const VOLUME_RELEASE: Mechanism[] = [
  {
    // The kubelet rebuilds its view from the pods' folders, so it never finds a global mount that no pod has.
    id: 'kubelet-restart-before-unstage',
    shownBy: FORGOTTEN,
    sees: onFirstNode((placement) => {
      const { restart, busy, calls } = placement;
      const triedAt = Math.max(busy?.t ?? -Infinity, calls.get('NodeUnstageVolume')?.t ?? -Infinity);
      // A kubelet that tries to unmount it has found it.
      return forgottenOnRestart(placement) && restart!.pods.length === 0 && triedAt <= restart!.t + API_LAG;
    }),
    leadsTo: FORGOTTEN,
  },
  {
    // All that the kubelet rebuilds a raw volume from is the pod's link to it, which it makes, with its own bind mount,
    // only after the publish, and removes before the unpublish.
    id: 'kubelet-restart-with-block-unlinked',
    shownBy: FORGOTTEN,
    sees: onFirstNode(
      (placement, _, { record }) =>
        record?.block === true && forgottenOnRestart(placement) && !placement.restart!.derived,
    ),
    leadsTo: FORGOTTEN,
  },
  {
    id: 'failed-reconstruction',
    shownBy: FORGOTTEN,
    sees: onFirstNode((placement) => forgottenOnRestart(placement) && placement.restart!.reconstructionFailed === true),
    leadsTo: FORGOTTEN,
  },
  {
    // A stage that may have happened must be undone. A later error, from before the driver was reached, wipes that debt.
    id: 'uncertain-stage-forgotten',
    shownBy: FORGOTTEN,
    sees: onFirstNode(({ calls, mounts, mountedAt, unrepeatedStage }) => {
      const stage = calls.get('NodeStageVolume');
      if (!stage?.effect || stage !== unrepeatedStage || mounts.size === 0 || mountedAt > stage.t + NODE_LAG)
        return false;
      return (calls.get('NodeUnstageVolume')?.t ?? -Infinity) < stage.t;
    }),
    leadsTo: FORGOTTEN,
  },
  {
    id: 'force-detach-from-ready-node',
    shownBy: TAKEN_TOO_SOON,
    sees: detachedInUse(({ unwantedFor, nodeReady }) => unwantedFor >= FORCE_DETACHED_AFTER && nodeReady),
    leadsTo: TAKEN_TOO_SOON,
  },
  {
    id: 'force-detach-from-unready-node',
    shownBy: TAKEN_TOO_SOON,
    sees: detachedInUse(({ unwantedFor, nodeReady }) => unwantedFor >= FORCE_DETACHED_AFTER && !nodeReady),
    leadsTo: TAKEN_TOO_SOON,
  },
  {
    id: 'out-of-service-on-running-node',
    shownBy: TAKEN_TOO_SOON,
    sees: detachedInUse(({ outOfService, nodeReady }) => outOfService && !nodeReady),
    leadsTo: TAKEN_TOO_SOON,
  },
];
