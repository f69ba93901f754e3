// Why a kubelet leaves something behind, most often the folder of a pod that went while the node was down.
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

/** A finished pod keeps these too. */
const KEPT_WITH_OBJECT = ['folder', 'logs', 'sandbox'];

function keepsOnlyCpus(pod: PodState): boolean {
  const left = holdingsOf(pod).filter(({ what }) => pod.goneAt !== undefined || !KEPT_WITH_OBJECT.includes(what));
  return left.length === 1 && left[0]!.what === 'cpus' && liveContainers(pod).length + mountsOf(pod).length === 0;
}

export const ORPHANS: Mechanism[] = [
  {
    // The CPU manager takes the last pod that it admitted to be active, until it admits another.
    id: 'last-admitted-pod-keeps-cpus',
    shownBy: ['nothing-outlives-pod', 'finished-means-stopped'],
    sees: ({ clause, subject: { pods: [pod] = [] } }, { pods }) =>
      ['pod', 'not-released'].includes(clause) &&
      keepsOnlyCpus(pod!) &&
      ![...pods.values()].some(
        ({ node, admittedAt = -Infinity }) => node === pod!.node && admittedAt > (pod!.admittedAt ?? pod!.firstSeenAt),
      ),
  },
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
