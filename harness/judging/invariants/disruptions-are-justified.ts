// The pod collector, the scheduler and the eviction API take a pod only when they may, and the collector does take it.
// https://kubernetes.io/docs/concepts/workloads/pods/pod-lifecycle/#pod-garbage-collection
// https://kubernetes.io/docs/concepts/workloads/pods/disruptions/#pod-disruption-budgets
import type { NodeRecord, PodRecord } from '../../history/records.ts';
import { promises } from '../kubernetes/promises.ts';
import { OUT_OF_SERVICE } from '../kubernetes/taints.ts';
import { NODE_QUARANTINE, POD_COLLECTION } from '../kubernetes/timers.ts';
import { isTerminal } from '../world/queries.ts';
import type { DeleteRequest } from '../world/state.ts';
import type { Change, StoredObject } from '../world/stored-objects.ts';
import type { World } from '../world/world.ts';
import { covers, isCountStale, isHealthy, matches, mayFailToCount, neededBy, refusedWrongly } from './budgets.ts';
import { CACHE_LAG, controllerCheck, REACTION, type Debt, type Suspicion } from './controller-check.ts';
import type { Invariant } from './invariant.ts';
import { schedulerPreemptions } from './scheduler-preemptions.ts';
import { about, beginsDeletion, byController, hasListed, ifDeleted, label } from './stored-queries.ts';

const isCollection = byController('pod-garbage-collector');
const isPreemption = ({ user }: DeleteRequest) => user === 'system:kube-scheduler';
const isEviction = ({ verb }: DeleteRequest) => verb === 'evict';

export const disruptionsAreJustified: Invariant = {
  promise: 'A pod is collected, preempted or evicted only when it may be, and is collected when it must be.',
  needs: ['pod', 'node', 'object', 'audit'],
  watch(world) {
    /** When a node last ceased to be lost, a pod to be healthy, or a budget to ask for what it did. */
    const changedAt = new WeakMap<StoredObject, number>();
    const isRecent = (object: StoredObject, t: number) => t - (changedAt.get(object) ?? -Infinity) <= CACHE_LAG;
    let departed: StoredObject[] = [];
    const departedBy = (t: number) => departed.filter((pod) => t - pod.changedAt <= REACTION);
    const preemptions = schedulerPreemptions(world);

    function collected({ t, object, before }: Change): Suspicion | undefined {
      const pod = before!.pod!;
      const node = nodeOf(world, pod);
      // The collector itself marks a pod Failed before it deletes it, which leaves the containers as they were.
      const hasFinished = isTerminal(pod.phase) && (pod.reason !== undefined || !pod.containers.some(isRunning));
      if (hasFinished || (pod.node === undefined && before!.terminating)) return undefined;
      if (pod.node !== undefined && (!node || isRecent(node, t))) return undefined;
      if (before!.terminating && isOutOfService(node?.record.node)) return undefined;
      const message = `the pod collector deleted ${label(object)}, which had not finished and had not lost its node`;
      return { clause: 'collected-wrongly', subject: about(world, object), message };
    }

    function overBudget({ t, object, before }: Change): Suspicion | undefined {
      const { namespace } = object.record;
      if (before!.pod!.phase !== 'Running' || isCountStale(world, t)) return undefined;
      for (const budget of world.stored.ofKind('PodDisruptionBudget', namespace)) {
        const { selector, spec, desiredHealthy: shown } = budget.record.budget!;
        if (shown === undefined || !covers(world, budget, object) || isRecent(budget, t)) continue;
        // By default a pod that is not Ready may go only while the budget is met.
        const guardsUnready = spec && !spec.alwaysAllows && t - budget.changedAt > CACHE_LAG;
        if (
          !isHealthy(before) &&
          (!guardsUnready || isRecent(object, t) || mayFailToCount(world, budget, departedBy(t)))
        )
          continue;
        const counted = world.stored
          .ofKind('Pod', namespace)
          .filter((pod) => matches(selector, pod) && t - pod.createdAt > REACTION);
        const desiredHealthy = Math.max(shown, neededBy(world, budget, counted, t - REACTION) ?? 0);
        // The API counts an eviction at once, and any other loss only when the controller has seen it.
        const healthy = [...world.stored.ofKind('Pod', namespace), ...departed].filter(
          (pod) =>
            pod !== object &&
            pod.record.namespace === namespace &&
            matches(selector, pod) &&
            ((pod.deletedAt === undefined && isHealthy(pod.record)) ||
              (isRecent(pod, t) && !pod.subject.pods![0]!.requests.some(isEviction))),
        ).length;
        if (healthy >= desiredHealthy) continue;
        const message = `${label(object)} was evicted, which left ${healthy} healthy of the ${desiredHealthy} that ${label(budget)} needs`;
        const clause = selector.length > 0 ? 'budget-exceeded' : 'empty-selector-ignored';
        return { clause, subject: about(world, budget, object), message };
      }
      return undefined;
    }

    return controllerCheck(world, {
      judges: {
        pod: ({ record, requests }) =>
          record !== undefined &&
          hasListed(world, 'PodDisruptionBudget') &&
          requests.some((each) => isCollection(each) || isPreemption(each) || isEviction(each)),
      },
      note(change) {
        preemptions.note(change);
        const { t, object, before, gone } = change;
        const { node, pod, budget } = object.record;
        const hasChanged = node
          ? !before || (isOutOfService(before.node) && !isOutOfService(node))
          : pod
            ? isHealthy(before) && (gone || !isHealthy(object.record))
            : before?.budget?.desiredHealthy !== undefined && before.budget.desiredHealthy !== budget?.desiredHealthy;
        if (hasChanged) changedAt.set(object, t);
        if (pod && gone) departed = [...departedBy(t), object];
      },
      *suspect(change) {
        const { before, object, gone } = change;
        if (!before?.pod) return;
        if (before.pod.deletionGrace !== 0 && (gone || object.record.pod!.deletionGrace === 0))
          yield* ifDeleted(change, isCollection, () => collected(change));
        if (!beginsDeletion(change)) return;
        yield* ifDeleted(change, isPreemption, () => preemptions.suspect(change, departedBy(change.t)));
        yield* ifDeleted(change, isEviction, () => overBudget(change));
      },
      suspectRefusal: (request) => refusedWrongly(world, request, departedBy(request.t)),
      *owed() {
        if (!hasListed(world, 'Pod', 'Node', 'ConfigMap')) return;
        const nodes = new Map(world.stored.ofKind('Node').map(({ record }) => [record.name, record.node!]));
        for (const pod of world.stored.ofKind('Pod')) yield* uncollected(world, pod, nodes);
      },
    });
  },
};

const isRunning = ({ state }: PodRecord['containers'][number]): boolean => state === 'running';
const isOutOfService = (node: NodeRecord | undefined): boolean =>
  !node?.ready && !!node?.taints.includes(OUT_OF_SERVICE);
const nodeOf = ({ stored }: World, { node }: PodRecord) =>
  stored.ofKind('Node').find(({ record }) => record.name === node);

function* uncollected(world: World, object: StoredObject, nodes: Map<string, NodeRecord>): Iterable<Debt> {
  const { uid, node, phase, deletionGrace } = object.record.pod!;
  // What is left then is up to its finalizers.
  if (deletionGrace === 0 && (isTerminal(phase) || !promises(world.kubernetes, 'deletedPodsFinish'))) return;
  const debt = (reason: string, timers: number): Debt => {
    const message = `${label(object)} was not collected, though ${reason}`;
    return { clause: 'not-collected', uid, subject: about(world, object), timers, message };
  };
  // One round notices that the node is missing, and the first after the quarantine acts.
  if (node !== undefined && !nodes.has(node))
    yield debt(`there was no node ${node}`, NODE_QUARANTINE + 2 * POD_COLLECTION);
  else if (deletionGrace === undefined) return;
  else if (node === undefined) yield debt('it was deleted before it had a node', POD_COLLECTION);
  else if (isOutOfService(nodes.get(node)) && promises(world.kubernetes, 'outOfServiceCollects'))
    yield debt(`it was terminating and ${node} was out of service`, POD_COLLECTION);
}
