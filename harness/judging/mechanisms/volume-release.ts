// Why a volume was taken from a node that still had it.
import type { InvariantId } from '../invariants/all.ts';
import { isUncertain } from '../kubernetes/csi-codes.ts';
import { FORCE_DETACH } from '../kubernetes/timers.ts';
import { driverDownUntil } from '../world/drivers.ts';
import { holderAt } from '../world/holders.ts';
import { holdingsOf, liveContainers, mountsOf } from '../world/queries.ts';
import type { Call, Placement, PodState, VolumeState } from '../world/state.ts';
import { nodesOf } from '../world/subject.ts';
import { API_LAG, NODE_LAG } from '../world/tolerances.ts';
import type { World } from '../world/world.ts';
import type { Mechanism, Sighting } from './mechanism.ts';
import { keepsOnlyFolder } from './orphans.ts';

const TAKEN_TOO_SOON: InvariantId[] = ['rwo-single-mount', 'stage-before-publish'];
const FORGOTTEN: InvariantId[] = [...TAKEN_TOO_SOON, 'in-use-covers-mounts', 'nothing-outlives-pod'];

const NOT_FROM_LOSING_IT = ['NodeStageVolume', 'NodePublishVolume', 'overlapped', 'in-use'];

type Test = (placement: Placement, world: World, volume: VolumeState) => boolean;

/** Applies the test to the finding's volume on the node at fault, if the finding is of a kind that losing it explains. */
const onFirstNode =
  (test: Test) =>
  ({ clause, subject, subject: { volumes = [], pods = [] } }: Sighting, world: World): boolean =>
    !NOT_FROM_LOSING_IT.includes(clause) &&
    volumes.some((volume) => {
      const placement = volume.placements.get(nodesOf(subject)[0]?.name ?? '');
      const keepsOnlyIt = (pod: PodState) =>
        liveContainers(pod).length === 0 && mountsOf(pod).some((mount) => mount.volume === volume);
      return placement !== undefined && pods.every(keepsOnlyIt) && test(placement, world, volume);
    });

const isUntouchedSinceRestart = ({ restart, mounts, mountedAt, remountedAt }: Placement): boolean =>
  restart !== undefined && mounts.size > 0 && Math.max(mountedAt, remountedAt) < restart.t;

/** The kubelet gave the volume up after a restart, and has mounted none of it since. */
function forgottenOnRestart(placement: Placement): boolean {
  const { node, restart, releasedAt, wasListed, mounts } = placement;
  if (!isUntouchedSinceRestart(placement)) return false;
  // A kubelet never says that it has, or has given up, a volume that needs no attaching.
  return wasListed
    ? restart!.t - node.uncertaintyMs < (releasedAt ?? -Infinity)
    : [...mounts].some(({ isNamed, volume }) => isNamed && volume?.record?.plugin === 'csi');
}

/** The latest stage, if it or one that it retried left the volume mounted, and no unstage has been tried since. */
function stageNotUndone({ calls, effectiveStage, mounts, mountedAt }: Placement): Call | undefined {
  const stage = calls.get('NodeStageVolume');
  if (!effectiveStage || mounts.size === 0 || mountedAt > effectiveStage.t + NODE_LAG) return undefined;
  if (stage !== effectiveStage && !(isUncertain(effectiveStage.code) && isUncertain(stage!.code))) return undefined;
  return (calls.get('NodeUnstageVolume')?.t ?? -Infinity) < effectiveStage.t ? stage : undefined;
}

/** It never began, and all that it keeps is of a publish that this kubelet has neither tried again nor undone. */
function keepsOnlyForgottenPublish(pod: PodState | undefined): boolean {
  const publish = pod?.unrepeatedPublish;
  if (!publish || !isUncertain(publish.code) || pod.containers.length > 0) return false;
  const mounts = mountsOf(pod);
  // A mount keeps the pod's cgroup too.
  const isOfIt =
    mounts.length > 0
      ? mounts.every(({ volume }) => volume?.name === publish.volume)
      : keepsOnlyFolder(pod) && holdingsOf(pod).some(({ what }) => what === 'volume');
  return isOfIt && pod.node!.kubeletRestartedAt < publish.t;
}

/** The restarted kubelet could not reconstruct the mount of this pod, and has not tried to remove it. */
function hasLostMountOf({ uid, calls }: PodState, placement: Placement): boolean {
  if (!isUntouchedSinceRestart(placement)) return false;
  const { t, unreconstructed = [] } = placement.restart!;
  return unreconstructed.includes(uid) && (calls.get('NodeUnpublishVolume')?.begun?.t ?? -Infinity) < t;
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
    // The pod's own mount stays too. So a pod that was not force-deleted never goes, and may list the volume as in use again.
    id: 'failed-reconstruction',
    shownBy: [...FORGOTTEN, 'pod-leaves-terminating'],
    sees(finding, world) {
      const isLost: Test = (placement) =>
        finding.clause === 'stopped'
          ? hasLostMountOf(finding.subject.pods![0]!, placement)
          : forgottenOnRestart(placement) && placement.restart!.reconstructionFailed === true;
      return onFirstNode(isLost)(finding, world);
    },
    leadsTo: [...FORGOTTEN, 'namespace-leaves-terminating'],
  },
  {
    // A stage that may have happened must be undone. A later error, from before the driver was reached, wipes that debt.
    id: 'uncertain-stage-forgotten',
    shownBy: FORGOTTEN,
    sees: onFirstNode((placement) => {
      const stage = stageNotUndone(placement);
      return stage !== undefined && stage === placement.unrepeatedStage;
    }),
    leadsTo: FORGOTTEN,
  },
  {
    // The same of a publish. What stays is the pod's mount if it did happen, and its vol_data.json either way.
    id: 'uncertain-publish-forgotten',
    shownBy: FORGOTTEN,
    sees({ clause, subject, subject: { pods = [], volumes = [] } }, world) {
      const mounts = volumes[0]?.placements.get(nodesOf(subject)[0]?.name ?? '')?.mounts ?? [];
      const owners = pods.length > 0 ? pods : [...mounts].flatMap(({ of }) => (of ? [world.pods.get(of.pod)] : []));
      return !NOT_FROM_LOSING_IT.includes(clause) && owners.length > 0 && owners.every(keepsOnlyForgottenPublish);
    },
  },
  {
    // Every error is taken to mean that nothing was staged, even one that leaves the outcome open.
    id: 'uncertain-stage-taken-as-failed',
    shownBy: FORGOTTEN,
    sees: onFirstNode((placement, world, volume) => {
      const stage = stageNotUndone(placement);
      const disturbedAt = Math.max(placement.node.kubeletRestartedAt, driverDownUntil(world, volume, placement.node));
      return stage !== undefined && stage.t > disturbedAt && isUncertain(stage.code);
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
