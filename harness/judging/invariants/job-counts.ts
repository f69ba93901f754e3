// A Job's status counts each of its pods until that has ended, and no longer. Part of job-ends-after-pods.
// https://github.com/kubernetes/kubernetes/issues/125089
import type { Change, StoredObject } from '../world/stored-objects.ts';
import type { World } from '../world/world.ts';
import { CACHE_LAG, type Debt, type Suspicion } from './controller-check.ts';
import { about, isUnfinished, label, podsOf } from './stored-queries.ts';

/** A cache that lags shows a pod as unfinished for longer, so it never explains too low a count of old pods. */
export function* uncounted(world: World, { t, object, before }: Change): Iterable<Suspicion> {
  const [was, counts] = [before?.job?.counts, object.record.job!.counts];
  if (!was || counts?.terminating === undefined || object.record.terminating) return;
  const total = counts.active + counts.terminating;
  if (total >= was.active + (was.terminating ?? 0)) return;
  const pods = podsOf(world, object).filter((pod) => isUnfinished(pod) && t - pod.createdAt > CACHE_LAG);
  if (total >= pods.length) return;
  yield {
    clause: pods.some(({ record }) => record.terminating) ? 'terminating-uncounted' : 'uncounted',
    subject: about(world, object, ...pods),
    message: `${label(object)} counted ${counts.active} active and ${counts.terminating} terminating, with ${pods.length} pods that had not ended`,
  };
}

export function* countKept(world: World, object: StoredObject, endedOverPod: boolean, timers: number): Iterable<Debt> {
  const kept = Object.entries(object.record.job!.counts ?? {}).find(([, count]) => count);
  if (!kept || podsOf(world, object).some(isUnfinished)) return;
  yield {
    clause: endedOverPod ? 'count-kept-after-end' : 'count-kept',
    uid: object.record.uid,
    subject: about(world, object),
    timers,
    message: `${label(object)} still counted ${kept[1]} ${kept[0]}, though its pods had ended`,
  };
}
