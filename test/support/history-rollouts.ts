// Rolling updates of a synthetic history's workloads, from the revision `old` to `new`.
import { labelDigest } from '../../harness/history/label-digest.ts';
import type { Rollout } from '../../harness/history/objects.ts';
import { ApiObject, CONFIRMED, deleteAs, watchObjects } from './history-objects.ts';
import type { History } from './history.ts';

export const TWO_PODS: Rollout = { size: 2, maxUnavailable: 1, minReadySeconds: 0 };

/** A Ready pod of that revision. */
export const readyAt = (revision: string) => ({
  ready: true,
  labels: { [labelDigest('controller-revision-hash')]: revision, [labelDigest('pod-template-generation')]: revision },
});

export function settledSet(h: History, rollout: Partial<Rollout> = {}, revision = 'new') {
  const set = new ApiObject(watchObjects(h), 'StatefulSet', {
    replicas: 2,
    statefulSet: { firstOrdinal: 0 },
    rollout: { ...TWO_PODS, ...rollout },
    revision: 'old',
  });
  const pods = ['it-0', 'it-1'].map((name) => set.pod({ name, ...readyAt('old') }));
  h.wait(40);
  set.update({ revision });
  return { set, pods };
}

/** The second pod to be updated is deleted this long after the first's successor has run for six seconds. */
export function updateParallelSet(h: History, { after = 3, ready = true, maxUnavailable = 1 } = {}): void {
  const { set, pods } = settledSet(h, { minReadySeconds: 30, maxUnavailable });
  deleteAs(pods[1], 'statefulset-controller').finish();
  set.pod({ name: 'it-1', ...readyAt('new'), ready });
  h.wait(after);
  deleteAs(pods[0], 'statefulset-controller').finish();
  set.pod({ name: 'it-0', ...readyAt('new') });
  h.wait(CONFIRMED);
}

/** The pod on `worker` is deleted while the one on `worker2` is in this state. */
export function updateDaemonSet(
  h: History,
  { other = 'old', ready = false, isReplaced = true, surges = false } = {},
): void {
  const daemonSet = { desired: 2, surges: surges || undefined };
  const set = new ApiObject(watchObjects(h), 'DaemonSet', { daemonSet, rollout: TWO_PODS, revision: 'new' });
  set.pod({ name: 'other', on: h.worker2, ...readyAt(other), ready });
  const pod = set.pod(readyAt('old'));
  h.wait(6);
  deleteAs(pod, 'daemon-set-controller').finish();
  if (isReplaced) set.pod({ name: 'next', ...readyAt('new') });
  h.wait(CONFIRMED);
}

export function dropToleration(
  h: History,
  { seconds = 27, misscheduled = 1, revision = 'old', ready = true, hasLeaver = false } = {},
): void {
  const daemonSet = { desired: 1, surges: true as const };
  const set = new ApiObject(watchObjects(h), 'DaemonSet', { daemonSet, rollout: { ...TWO_PODS, size: 1 } });
  h.worker.update({ taints: ['dedicated'] });
  set.pod(readyAt(revision));
  set.pod({ name: 'other', on: h.worker2, ...readyAt('new'), ready });
  if (hasLeaver)
    set
      .pod({ name: 'leaver', on: h.worker2, ...readyAt('old') })
      .delete()
      .signal();
  set.update({ daemonSet: { ...daemonSet, misscheduled }, revision: 'new' });
  h.wait(seconds);
}
