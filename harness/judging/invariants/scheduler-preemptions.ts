// The scheduler preempts only for a higher priority. On a node it tries to spare first the pods whose budgets have no
// room, and then the rest by priority, so it cannot keep a later pod that is as large as an earlier one that it took.
// https://kubernetes.io/docs/concepts/scheduling-eviction/pod-priority-preemption/#preemption
// https://github.com/kubernetes/kubernetes/blob/master/pkg/scheduler/framework/plugins/defaultpreemption/default_preemption.go
//
// Its choice of a node is not judged: it tries only a sample of them, and the history lacks what rules one out.
import type { PodRecord } from '../../history/records.ts';
import { REQUEST_TIMEOUT } from '../kubernetes/timers.ts';
import type { Change, Snapshot, StoredObject } from '../world/stored-objects.ts';
import type { World } from '../world/world.ts';
import { covers, isHealthy, matches } from './budgets.ts';
import { CACHE_LAG, REACTION, type Suspicion } from './controller-check.ts';
import { about, isActive, label, mayHaveRestartedSince } from './stored-queries.ts';

export function schedulerPreemptions(world: World) {
  const reshapedAt = new WeakMap<StoredObject, number>();
  let budgetChangedAt = -Infinity;
  const isSettled = (pod: StoredObject, t: number) => t - (reshapedAt.get(pod) ?? -Infinity) > CACHE_LAG;
  const budgetsBeside = ({ record }: StoredObject) => world.stored.ofKind('PodDisruptionBudget', record.namespace);

  /** The victim's budgets that have no room even if every pod that they may have counted is healthy. */
  function fullBudgets({ t, object: victim, before }: Change, departed: StoredObject[]): StoredObject[] {
    const { namespace } = victim.record;
    // A budget is charged only once for a pod, and an eviction may have done that.
    if (!isHealthy(before) || victim.subject.pods![0]!.requests.some(({ verb }) => verb === 'evict')) return [];
    const pods = [...new Set([victim, ...world.stored.ofKind('Pod', namespace), ...departed])].filter(
      ({ record }) => record.namespace === namespace && record.pod!.node !== undefined,
    );
    return budgetsBeside(victim).filter((budget) => {
      const { selector, desiredHealthy = 0 } = budget.record.budget!;
      const counted = pods.filter((pod) => matches(selector, pod) || !isSettled(pod, t));
      return covers(world, budget, victim) && counted.length <= desiredHealthy;
    });
  }

  function misChosen(change: Change, departed: StoredObject[]): Suspicion | undefined {
    const { t, object: victim, before } = change;
    const taken = before!.pod!;
    const preemptors = outranking(world, taken, t - REACTION);
    if (!taken.needsOnlyRoom || !preemptors.every(({ record }) => record!.needsOnlyRoom)) return undefined;
    if (!isSettled(victim, t) || t - budgetChangedAt <= CACHE_LAG) return undefined;
    const [spared] = world.stored
      .ofKind('Pod')
      .filter((pod) => isActive(pod) && pod !== victim && isSettled(pod, t) && wouldDo(pod.record.pod!, taken))
      .filter((pod) => !budgetsBeside(pod).some(({ record }) => matches(record.budget!.selector, pod)))
      .toSorted((a, b) => priorityOf(a.record.pod!) - priorityOf(b.record.pod!));
    if (!spared) return undefined;

    const suspicion = (clause: string, reason: string, ...budgets: StoredObject[]): Suspicion => ({
      clause,
      subject: about(world, ...budgets, victim, spared),
      message: `the scheduler preempted ${label(victim)} and spared ${label(spared)}, which is as large and ${reason}`,
      // Victims are deleted one by one, so the list is known to be whole only once the preemptor has its place.
      isProved: () =>
        spared.deletedAt === undefined &&
        preemptors.some(({ record, progress }) => record!.node === taken.node && progress.boundAt >= t) &&
        !mayHaveRestartedSince(world, t - REACTION),
    });
    if (priorityOf(spared.record.pod!) < priorityOf(taken))
      return suspicion('preempted-out-of-turn', 'has a lower priority');
    const full = fullBudgets(change, departed);
    const hasLabels = Object.keys(taken.labels ?? {}).length > 0;
    const byLabel = full.find(({ record }) => hasLabels && record.budget!.selector.length > 0);
    const budget = byLabel ?? full[0];
    const clause = byLabel ? 'preempted-over-budget' : 'preempted-over-blanket-budget';
    return budget && suspicion(clause, `has no budget, though ${label(budget)} had no room`, budget);
  }

  return {
    note({ t, object, before }: Change): void {
      if (object.record.budget) budgetChangedAt = t;
      else if (object.record.pod && shapeOf(before) !== shapeOf(object.record)) reshapedAt.set(object, t);
    },
    suspect(change: Change, departed: StoredObject[]): Suspicion | undefined {
      const { t, object: victim } = change;
      if (victim.record.pod!.mirrorOf) return undefined;
      if (outranking(world, victim.record.pod!, t - REQUEST_TIMEOUT).length > 0) return misChosen(change, departed);
      const message = `the scheduler preempted ${label(victim)}, though no pod of a higher priority waited for a node`;
      return { clause: 'preempted-wrongly', subject: about(world, victim), message };
    },
  };
}

const priorityOf = ({ priority = 0 }: PodRecord): number => priority;

/** What the scheduler weighs of a pod, and can change. */
const shapeOf = ({ pod }: Partial<Snapshot> = {}): string =>
  JSON.stringify([pod?.node, pod?.labels, pod?.requests, pod?.leastRequests]);

/** Those that had no node until then. The world still has a preemptor that was deleted meanwhile. */
const outranking = (world: World, victim: PodRecord, since: number) =>
  [...world.pods.values()].filter(
    ({ record, progress }) =>
      progress.boundAt >= since && record && !record.mirrorOf && priorityOf(record) > priorityOf(victim),
  );

const wouldDo = (other: PodRecord, victim: PodRecord): boolean =>
  other.node === victim.node &&
  !other.mirrorOf &&
  priorityOf(other) <= priorityOf(victim) &&
  Object.entries(victim.requests ?? {}).every(([resource, amount]) => (other.leastRequests?.[resource] ?? 0) >= amount);
