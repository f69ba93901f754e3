// What a PodDisruptionBudget covers, and when it has no reason to refuse an eviction.
// https://kubernetes.io/docs/tasks/run-application/configure-pdb/#unhealthy-pod-eviction-policy
import type { EventOf } from '../../history/events.ts';
import type { Requirement } from '../../history/objects.ts';
import { promises } from '../kubernetes/promises.ts';
import type { Snapshot, StoredObject } from '../world/stored-objects.ts';
import type { World } from '../world/world.ts';
import { CACHE_LAG, REACTION, type Suspicion } from './controller-check.ts';
import { about, isServing, isUnfinished, label } from './stored-queries.ts';

const TOO_MANY_REQUESTS = 429;

export const isHealthy = (record: Snapshot | undefined): boolean =>
  record?.pod?.phase === 'Running' && isServing(record);

export const matches = (selector: Requirement[], { record }: StoredObject): boolean =>
  selector.every(({ key, values, not = false }) => {
    const value = record.pod!.labels?.[key];
    return (value !== undefined && (values?.includes(value) ?? true)) !== not;
  });

export function covers(world: World, { record: { budget } }: StoredObject, pod: StoredObject): boolean {
  if (budget!.selector.length > 0) return matches(budget!.selector, pod);
  return budget!.isEmpty === true && promises(world.kubernetes, 'emptySelectorCoversAll');
}

/** While the controller is away the eviction API goes by its last count. */
export const isCountStale = ({ conditions }: World, t: number): boolean =>
  t - conditions.until('controllers-down') <= REACTION;

export function* refusedWrongly(world: World, request: EventOf<'audit'>): Iterable<Suspicion> {
  if (request.verb !== 'evict' || request.code !== TOO_MANY_REQUESTS || isCountStale(world, request.t)) return;
  const pods = world.stored.ofKind('Pod', request.namespace);
  const pod = pods.find(({ record }) => record.name === request.name);
  if (!pod) return;
  // With no budget, the answer came from the API server's own flow control.
  const budget = world.stored.ofKind('PodDisruptionBudget', request.namespace).find((each) => covers(world, each, pod));
  if (!budget) return;
  const askedAt = request.t - request.tookMs;
  const refusal = (clause: string, reason: string): Suspicion => ({
    clause,
    subject: about(world, budget, pod),
    message: `${label(budget)} refused the eviction of ${label(pod)}, though ${reason}`,
  });

  const { phase } = pod.record.pod!;
  if (pod.changedAt > askedAt - CACHE_LAG) return;
  if (!isUnfinished(pod)) return yield refusal('refused', `that was ${phase}`);
  if (pod.record.terminating ?? phase === 'Pending')
    return yield refusal('refused-not-running', `that was ${pod.record.terminating ? 'terminating' : phase}`);

  // A budget that cannot count its pods asks for none, and refuses all.
  const { selector, desiredHealthy = 0 } = budget.record.budget!;
  const others = pods.filter((each) => each !== pod && matches(selector, each) && isHealthy(each.record));
  const isSettled = [budget, pod, ...others].every(({ changedAt }) => changedAt <= askedAt - REACTION);
  if (!isSettled || desiredHealthy === 0 || others.length < desiredHealthy) return;
  const reason = `it needs ${desiredHealthy} healthy pods and had ${others.length} others`;
  yield refusal(isHealthy(pod.record) ? 'refused' : 'refused-unready', reason);
}
