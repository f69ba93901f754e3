// What a PodDisruptionBudget covers, and when it has no reason to refuse an eviction.
// https://kubernetes.io/docs/tasks/run-application/configure-pdb/#unhealthy-pod-eviction-policy
import type { EventOf } from '../../history/events.ts';
import { scaled, type Requirement } from '../../history/objects.ts';
import { promises } from '../kubernetes/promises.ts';
import type { Snapshot, StoredObject } from '../world/stored-objects.ts';
import type { World } from '../world/world.ts';
import { CACHE_LAG, REACTION, type Suspicion } from './controller-check.ts';
import { about, controllerOf, isServing, isUnfinished, label } from './stored-queries.ts';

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

/** How many healthy pods its spec asks for, if that can be told from these pods and their settled workloads. */
export function neededBy(
  world: World,
  { record }: StoredObject,
  pods: StoredObject[],
  settledAt: number,
): number | undefined {
  const { minAvailable, maxUnavailable } = record.budget!.spec ?? {};
  if (typeof minAvailable === 'number') return minAvailable;
  let expected = 0;
  for (const workload of new Set(pods.filter(isManaged).map((pod) => workloadOf(world, pod)))) {
    if (workload?.record.replicas === undefined || workload.changedAt > settledAt) return undefined;
    expected += workload.record.replicas;
  }
  // A budget that expects no pods allows nothing.
  if (expected === 0) return undefined;
  if (maxUnavailable !== undefined) return Math.max(0, expected - scaled(maxUnavailable, expected));
  return minAvailable === undefined ? undefined : scaled(minAvailable, expected);
}

/** A controller with no scale fails the count. The budget then allows nothing, and keeps the numbers that it had. */
export const mayFailToCount = (
  world: World,
  { record: { budget, namespace } }: StoredObject,
  departed: StoredObject[],
): boolean =>
  typeof budget!.spec?.minAvailable !== 'number' &&
  [...world.stored.ofKind('Pod', namespace), ...departed].some(
    (pod) =>
      pod.record.namespace === namespace &&
      matches(budget!.selector, pod) &&
      isManaged(pod) &&
      workloadOf(world, pod)?.record.replicas === undefined,
  );

const isManaged = ({ record }: StoredObject): boolean => record.owners?.some(({ controls }) => controls) ?? false;

function workloadOf(world: World, pod: StoredObject): StoredObject | undefined {
  const owner = controllerOf(world, pod);
  return owner?.record.kind === 'ReplicaSet' && isManaged(owner) ? controllerOf(world, owner) : owner;
}

/** While the controller is away the eviction API goes by its last count. */
export const isCountStale = ({ conditions }: World, t: number): boolean =>
  t - conditions.until('controllers-down') <= REACTION;

export function* refusedWrongly(
  world: World,
  request: EventOf<'audit'>,
  departed: StoredObject[],
): Iterable<Suspicion> {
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

  const { selector, spec, desiredHealthy } = budget.record.budget!;
  if (spec?.alwaysAllows && !isHealthy(pod.record) && budget.changedAt <= askedAt - CACHE_LAG)
    return yield refusal('refused', 'that was not Ready and its policy is AlwaysAllow');

  if (mayFailToCount(world, budget, departed)) return;
  const selected = pods.filter((each) => matches(selector, each));
  const others = selected.filter((each) => each !== pod && isHealthy(each.record));
  const room = (needed: number) => `it needs ${needed} healthy pods and had ${others.length} others`;
  const isSettled = (objects: StoredObject[], ms: number) =>
    objects.every(({ changedAt }) => changedAt <= askedAt - ms);
  // An integer minAvailable needs no controllers.
  const isUnmanaged = spec && typeof spec.minAvailable !== 'number' && !selected.every(isManaged);
  const needed = neededBy(world, budget, selected, askedAt - CACHE_LAG);
  if (needed !== undefined && needed < (desiredHealthy ?? Infinity)) {
    if (!isHealthy(pod.record) || others.length < needed || !isSettled([budget, ...selected], CACHE_LAG)) return;
    // A status that was only late is put right before the suspicion is confirmed.
    const isProved = () => budget.record.budget!.desiredHealthy === desiredHealthy;
    return yield { ...refusal(isUnmanaged ? 'refused-for-unmanaged' : 'refused-miscounted', room(needed)), isProved };
  }

  // A budget that cannot count its pods asks for none, and refuses all.
  const isCounted = desiredHealthy !== 0 || (needed === 0 && isHealthy(pod.record));
  if (desiredHealthy === undefined || !isCounted || others.length < desiredHealthy) return;
  if (!isSettled([budget, pod, ...others], REACTION)) return;
  if (!isHealthy(pod.record)) return yield refusal('refused-unready', room(desiredHealthy));
  yield refusal(isUnmanaged && needed !== undefined ? 'refused-for-unmanaged' : 'refused', room(desiredHealthy));
}
