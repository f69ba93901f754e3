// A kubelet that takes a volume's steps on one node in the wrong order, or leaves one out.
import { MOUNT_WAIT, VOLUME_BACKOFF, WATCH_RECOVERY } from '../kubernetes/timers.ts';
import { complainedAt } from '../world/complaints.ts';
import { lastDeath, liveContainers, mountsOf, volumesOf } from '../world/queries.ts';
import type { Complaint, PodState, VolumeState } from '../world/state.ts';
import type { World } from '../world/world.ts';
import type { Mechanism, Sighting } from './mechanism.ts';

/** The pod's volumes whose last stage or publish on its node, since the kubelet's restart, failed. */
function failedSinceRestart(world: World, pod: PodState): VolumeState[] {
  const { node, firstSeenAt } = pod;
  if (!node || node.kubeletRestartedAt <= firstSeenAt) return [];
  return volumesOf(world, pod).filter(({ placements }) =>
    ['NodeStageVolume', 'NodePublishVolume'].some((method) => {
      const call = placements.get(node.name)?.calls.get(method);
      return call !== undefined && call.code !== 'OK' && call.t > node.kubeletRestartedAt;
    }),
  );
}

/** It lacks one of its volumes, and the kubelet is not done with it. */
const awaitsMount = (world: World, pod: PodState): boolean =>
  pod.record?.deletionGrace !== 0 &&
  pod.record?.phase === 'Pending' &&
  volumesOf(world, pod).some((volume) => !mountsOf(pod).some((mount) => mount.volume === volume));

/** A restarted kubelet leaves out of its desired state a volume whose claim it cannot use, and cleans it up as a stray. */
const unmountedFor =
  (complaint: Complaint) =>
  ({ clause, subject: { pods: [pod] = [], volumes: [volume] = [] } }: Sighting, { now }: World): boolean => {
    if (clause !== 'unmounted' || !pod?.node || !volume) return false;
    const { name, kubeletRestartedAt } = pod.node;
    const since = complainedAt(pod, complaint, volume.record?.claim) ?? -Infinity;
    const { calls, unpublishedAt = -Infinity } = volume.placements.get(name) ?? {};
    const publishedAt = calls?.get('NodePublishVolume')?.t ?? -Infinity;
    const wasTakenUp =
      publishedAt > kubeletRestartedAt && publishedAt <= (unpublishedAt > kubeletRestartedAt ? unpublishedAt : now);
    return kubeletRestartedAt > pod.firstSeenAt && now - since <= VOLUME_BACKOFF && !wasTakenUp;
  };

export const VOLUME_TEARDOWN: Mechanism[] = [
  { id: 'unread-claim-unmounted', shownBy: ['no-unmount-under-container'], sees: unmountedFor('claim-unread') },
  { id: 'deleted-claim-unmounted', shownBy: ['no-unmount-under-container'], sees: unmountedFor('claim-deleted') },
  {
    // The kubelet takes any mount at a subPath's place for the right one.
    id: 'subpath-never-refreshed',
    shownBy: ['no-unmount-under-container'],
    sees: ({ clause }) => clause === 'subpath-stale',
  },
  {
    // The kubelet takes no mount at a subPath's place for the right one.
    id: 'subpath-always-refreshed',
    shownBy: ['no-unmount-under-container'],
    sees: ({ clause }) => clause === 'subpath-remounted',
  },
  {
    // A restarted kubelet leaves a terminating pod's volumes out of its desired state, and cleans them up as strays.
    id: 'terminating-pod-unmounted-after-restart',
    shownBy: ['no-unmount-under-container'],
    sees: ({ clause, subject: { pods = [] } }, { now }) =>
      clause === 'unmounted' &&
      pods.some(({ node, deletions, unmounted }) => {
        const restartedAt = node?.kubeletRestartedAt ?? -Infinity;
        const isSoonAfter = (t: number) => t > restartedAt && t < restartedAt + WATCH_RECOVERY;
        const times = unmounted.size > 0 ? [...unmounted.values()] : [now];
        return (deletions[0]?.t ?? Infinity) < restartedAt + (node?.uncertaintyMs ?? 0) && times.every(isSoonAfter);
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
        clause === 'NodePublishVolume' &&
        unstage !== undefined &&
        unstage.code !== 'OK' &&
        unstage.t > Math.max(stage?.t ?? 0, nodes![0]!.kubeletRestartedAt)
      );
    },
  },
  {
    // A kubelet that finds the staging path mounted takes the volume for staged, although it was told of an error.
    id: 'stage-skipped-for-mount-point',
    shownBy: ['stage-before-publish'],
    sees: ({ clause, subject: { volumes, nodes } }) => {
      const { calls, mounts = [] } = volumes?.[0]?.placements.get(nodes?.[0]?.name ?? '') ?? {};
      const [stage, unstage] = [calls?.get('NodeStageVolume'), calls?.get('NodeUnstageVolume')];
      const isLeftMounted = stage?.effect === true && stage.code !== 'OK' && stage.t > (unstage?.t ?? -Infinity);
      return clause === 'NodePublishVolume' && isLeftMounted && [...mounts].some(({ of }) => !of);
    },
  },
  {
    // A mount that a restarted kubelet fails to repeat counts as never made, so it is never unmounted.
    id: 'failed-remount-never-unmounted',
    shownBy: ['pod-leaves-terminating'],
    sees: ({ subject: { pods = [] } }, world) =>
      pods.some(
        (pod) =>
          liveContainers(pod).length === 0 &&
          mountsOf(pod).some(({ volume }) => volume && failedSinceRestart(world, pod).includes(volume)) &&
          (pod.calls.get('NodeUnpublishVolume')?.begun?.t ?? -Infinity) < lastDeath(pod),
      ),
    leadsTo: ['namespace-leaves-terminating', 'nothing-outlives-pod'],
  },
  {
    // The pod's worker is waiting for a mount, and a deletion does not interrupt that wait, which times out.
    id: 'stop-waits-for-mount',
    shownBy: ['grace-period-honoured', 'pod-leaves-terminating'],
    sees: ({ subject: { pods = [] } }, world) =>
      pods.some((pod) => {
        const neverStarted = pod.containers.length === 0 && !pod.calls.has('RunPodSandbox') && awaitsMount(world, pod);
        const unsignalled = liveContainers(pod).some(({ firstStop }) => !firstStop);
        const waitEndsBy =
          Math.max(pod.deletions[0]?.t ?? -Infinity, pod.node?.kubeletRestartedAt ?? -Infinity) + MOUNT_WAIT;
        return world.now <= waitEndsBy && (neverStarted || (unsignalled && failedSinceRestart(world, pod).length > 0));
      }),
    leadsTo: ['namespace-leaves-terminating'],
  },
];
