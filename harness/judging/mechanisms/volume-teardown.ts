// A kubelet that takes a volume's steps on one node in the wrong order, or leaves one out.
import { lastDeath, liveContainers, mountsOf, volumesOf } from '../world/queries.ts';
import type { PodState } from '../world/state.ts';
import type { World } from '../world/world.ts';
import type { Mechanism } from './mechanism.ts';

/** Since the kubelet's restart, staging or publishing one of the pod's volumes has failed. */
function setUpFailedSinceRestart(world: World, pod: PodState): boolean {
  const restartedAt = pod.node?.kubeletRestartedAt ?? -Infinity;
  return (
    restartedAt > pod.firstSeenAt &&
    volumesOf(world, pod).some(({ conditions }) => conditions.until('set-up-failing') > restartedAt)
  );
}

/** It lacks one of its volumes, and the kubelet is not done with it. */
const awaitsMount = (world: World, pod: PodState): boolean =>
  pod.record?.deletionGrace !== 0 &&
  pod.record?.phase === 'Pending' &&
  volumesOf(world, pod).some((volume) => !mountsOf(pod).some((mount) => mount.volume === volume));

export const VOLUME_TEARDOWN: Mechanism[] = [
  {
    // A restarted kubelet leaves a terminating pod's volumes out of its desired state, and cleans them up as strays.
    id: 'terminating-pod-unmounted-after-restart',
    shownBy: ['no-unmount-under-container'],
    sees: ({ subject: { pods = [] } }) =>
      pods.some(({ node, deletions, unmounted }) => {
        const restartedAt = node?.kubeletRestartedAt ?? -Infinity;
        return (deletions[0]?.t ?? Infinity) < restartedAt && [...unmounted.values()].every((t) => t > restartedAt);
      }),
    leadsTo: ['rwo-single-mount', 'no-unmount-under-container'],
  },
  {
    // The kubelet goes on believing that a volume is staged after an unstage that failed, though it may have happened.
    id: 'publish-after-failed-unstage',
    shownBy: ['stage-before-publish'],
    sees: ({ clause, subject: { volumes, nodes } }) => {
      const calls = volumes?.[0]?.placements.get(nodes?.[0]?.name ?? '')?.calls;
      const [stage, unstage] = [calls?.get('NodeStageVolume'), calls?.get('NodeUnstageVolume')];
      return (
        clause === 'NodePublishVolume' && unstage !== undefined && unstage.code !== 'OK' && unstage.t > (stage?.t ?? 0)
      );
    },
  },
  {
    // A mount that a restarted kubelet fails to repeat counts as never made, so it is never unmounted.
    id: 'failed-remount-never-unmounted',
    shownBy: ['pod-leaves-terminating'],
    sees: ({ subject: { pods = [] } }, world) =>
      pods.some(
        (pod) =>
          setUpFailedSinceRestart(world, pod) &&
          liveContainers(pod).length === 0 &&
          mountsOf(pod).some(({ volume }) => volume) &&
          (pod.calls.get('NodeUnpublishVolume')?.begun?.t ?? -Infinity) < lastDeath(pod),
      ),
    leadsTo: ['namespace-leaves-terminating', 'nothing-outlives-pod'],
  },
  {
    // The pod's worker is waiting for a mount, and a deletion does not interrupt that wait.
    id: 'stop-waits-for-mount',
    shownBy: ['grace-period-honoured', 'pod-leaves-terminating'],
    sees: ({ subject: { pods = [] } }, world) =>
      pods.some((pod) => {
        const neverStarted = pod.containers.length === 0 && !pod.calls.has('RunPodSandbox') && awaitsMount(world, pod);
        const unsignalled = liveContainers(pod).some(({ firstStop }) => !firstStop);
        return neverStarted || (unsignalled && setUpFailedSinceRestart(world, pod));
      }),
    leadsTo: ['namespace-leaves-terminating'],
  },
];
