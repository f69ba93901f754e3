// Why a kubelet leaves files behind, most often those of a pod that went while the node was down.
import { complainedAt } from '../world/complaints.ts';
import { holdingsOf, liveContainers, mountsOf } from '../world/queries.ts';
import type { PodState } from '../world/state.ts';
import type { Mechanism, Sighting } from './mechanism.ts';

/** Nothing but its folder is left, with its volumes' folders in that. */
export const keepsOnlyFolder = (pod: PodState): boolean =>
  liveContainers(pod).length + mountsOf(pod).length === 0 &&
  holdingsOf(pod).every(({ what }) => what === 'folder' || what === 'volume');

const ofOrphan =
  (test: (pod: PodState) => boolean) =>
  ({ clause, subject: { pods = [] } }: Sighting): boolean =>
    clause === 'pod' && pods.some((pod) => keepsOnlyFolder(pod) && test(pod));

export const ORPHANS: Mechanism[] = [
  {
    // The kubelet removes the one file that the container's status names.
    id: 'rotated-logs-not-removed',
    shownBy: ['nothing-outlives-pod'],
    sees: ({ subject: { holding } }) => holding?.what === 'rotated-logs',
  },
  {
    // The clean-up of orphans takes every subPath's mount point for a folder.
    id: 'file-subpath-not-removed',
    shownBy: ['nothing-outlives-pod'],
    sees: ofOrphan((pod) => complainedAt(pod, 'subpath-is-a-file') !== undefined),
  },
  {
    // A volume that is no longer mounted gets one try at a teardown, and only that would remove its vol_data.json.
    id: 'orphan-teardown-not-retried',
    shownBy: ['nothing-outlives-pod'],
    sees: ofOrphan(
      (pod) =>
        complainedAt(pod, 'file-among-volumes') !== undefined &&
        (complainedAt(pod, 'no-driver') ?? -Infinity) > (pod.calls.get('NodeUnpublishVolume')?.begun?.t ?? -Infinity),
    ),
  },
];
