// Why a volume was taken from a node that still had it.
import type { InvariantId } from '../invariants/all.ts';
import { OUT_OF_SERVICE } from '../kubernetes/taints.ts';
import { FORCE_DETACH } from '../kubernetes/timers.ts';
import type { Placement, VolumeState } from '../world/state.ts';
import { API_LAG } from '../world/tolerances.ts';
import type { World } from '../world/world.ts';
import type { Mechanism, Sighting } from './mechanism.ts';

const TAKEN_TOO_SOON: InvariantId[] = ['rwo-single-mount', 'stage-before-publish'];
const FORGOTTEN: InvariantId[] = [...TAKEN_TOO_SOON, 'in-use-covers-mounts', 'nothing-outlives-pod'];

type Test = (placement: Placement, world: World, volume: VolumeState) => boolean;

/** Applies the test to the finding's volume, on the node at fault. */
const onFirstNode =
  (test: Test) =>
  ({ subject: { volumes = [], nodes = [] } }: Sighting, world: World): boolean =>
    volumes.some((volume) => {
      const placement = volume.placements.get(nodes[0]?.name ?? '');
      return placement !== undefined && test(placement, world, volume);
    });

/** The kubelet gave the volume up after a restart, and its mount is one from before that restart. */
const forgottenOnRestart = ({ restart, releasedAt, mountedAt, mounts }: Placement): boolean =>
  restart !== undefined &&
  releasedAt !== undefined &&
  mounts.size > 0 &&
  mountedAt < restart.t &&
  restart.t < releasedAt;

/** The controller waited out its six minutes after the pod had left. */
const forceDetached = ({ detached, abandonedAt = Infinity }: Placement): boolean =>
  detached !== undefined && detached.inUse && detached.t - abandonedAt >= FORCE_DETACH - API_LAG;

export const VOLUME_RELEASE: Mechanism[] = [
  {
    // The kubelet rebuilds its view from the pods' folders, so it never finds a global mount that no pod has.
    id: 'kubelet-restart-before-unstage',
    shownBy: FORGOTTEN,
    sees: onFirstNode((placement) => forgottenOnRestart(placement) && placement.restart!.pods.length === 0),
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
    sees: onFirstNode(
      (placement) =>
        forgottenOnRestart(placement) && placement.node.reconstructionFailedAt >= placement.restart!.t - API_LAG,
    ),
    leadsTo: FORGOTTEN,
  },
  {
    // A stage that may have happened must be undone. A later error, from before the driver was reached, wipes that debt.
    id: 'uncertain-stage-forgotten',
    shownBy: FORGOTTEN,
    sees: onFirstNode(({ calls, node, mounts }) => {
      const stage = calls.get('NodeStageVolume');
      if (!stage?.effect || stage.code === 'OK' || mounts.size === 0) return false;
      const [unstage, probe] = [calls.get('NodeUnstageVolume'), node.failedCalls.get('NodeGetCapabilities')];
      return (unstage?.t ?? -Infinity) < stage.t && (probe?.t ?? -Infinity) > stage.t;
    }),
    leadsTo: FORGOTTEN,
  },
  {
    id: 'force-detach-from-ready-node',
    shownBy: TAKEN_TOO_SOON,
    sees: onFirstNode((placement) => forceDetached(placement) && placement.detached!.nodeReady),
    leadsTo: TAKEN_TOO_SOON,
  },
  {
    id: 'force-detach-from-unready-node',
    shownBy: TAKEN_TOO_SOON,
    sees: onFirstNode((placement) => forceDetached(placement) && !placement.detached!.nodeReady),
    leadsTo: TAKEN_TOO_SOON,
  },
  {
    id: 'out-of-service-on-running-node',
    shownBy: TAKEN_TOO_SOON,
    sees: onFirstNode(
      ({ detached, node }) => detached?.inUse === true && node.record?.taints.includes(OUT_OF_SERVICE) === true,
    ),
    leadsTo: TAKEN_TOO_SOON,
  },
];
