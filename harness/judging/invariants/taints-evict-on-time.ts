// A NoExecute taint evicts a pod once its toleration has run out: no sooner, and never if it has no limit.
// https://kubernetes.io/docs/concepts/scheduling-eviction/taint-and-toleration/#taint-based-evictions
import type { NodeRecord, PodRecord } from '../../history/records.ts';
import { UNREADY_TAINTS } from '../kubernetes/taints.ts';
import { SECOND } from '../kubernetes/timers.ts';
import type { Change, StoredObject } from '../world/stored-objects.ts';
import type { World } from '../world/world.ts';
import { CACHE_LAG, controllerCheck, type Debt, type Suspicion } from './controller-check.ts';
import { seconds, type Invariant } from './invariant.ts';
import { about, beginsDeletion, byController, ifDeleted, label } from './stored-queries.ts';
import { unreadyTaints } from './unready-taints.ts';

interface Timer {
  /** How long the pod tolerates its node's present taints. */
  limit: number;
  changedAt: number;
  /** Since when it has had some limit, and when the first of them was to run out. */
  since: number;
  firstDue: number;
  /** The soonest that it could go just before the last change, of which the controller may not have heard. */
  formerDue: number;
}

const WHEN_UNREADY = { noExecute: UNREADY_TAINTS.map((key) => ({ key, value: '' })) };

export const taintsEvictOnTime: Invariant = {
  promise:
    'A node that is not Ready gets a NoExecute taint, which evicts a pod when its toleration runs out, and no sooner.',
  needs: ['pod', 'node', 'audit'],
  watch(world) {
    const nodes = new Map<string | undefined, NodeRecord>();
    const timers = new Map<StoredObject, Timer>();
    const judged = new WeakSet<object>();
    const unready = unreadyTaints(world, ({ record }) => limitOf(record.pod!, WHEN_UNREADY) < Infinity);

    function reconsider(pod: StoredObject, { t, isInOrder }: Change): void {
      const known = timers.get(pod);
      const limit = limitOf(pod.record.pod!, nodes.get(pod.record.pod!.node));
      if (limit === (known?.limit ?? Infinity)) return;
      judged.add(pod.subject.pods![0]!);
      const isRunning = known && known.limit < Infinity;
      const since = isRunning ? known.since : isInOrder ? t : -Infinity;
      const formerDue = Math.min(dueOf(known), known && t - known.changedAt <= CACHE_LAG ? known.formerDue : Infinity);
      timers.set(pod, { limit, changedAt: t, since, firstDue: isRunning ? known.firstDue : t + limit, formerDue });
    }

    return controllerCheck(world, {
      judges: { pod: (pod) => judged.has(pod) },
      note(change) {
        unready.note(change);
        const { object, before, gone } = change;
        const { pod, node } = object.record;
        if (pod && !gone) reconsider(object, change);
        if (!node) return;
        if (gone) nodes.delete(node.name);
        else nodes.set(node.name, node);
        if (!node.noExecute && !before?.node?.noExecute) return;
        for (const each of world.stored.ofKind('Pod'))
          if (each.record.pod!.node === node.name) reconsider(each, change);
      },
      suspect(change) {
        const { object } = change;
        // The timers of a deleted node's pods run on, and those pods are to go anyway.
        if (!object.record.pod || !beginsDeletion(change) || !nodes.has(object.record.pod.node)) return [];
        return ifDeleted(change, byController('node-controller'), () => early(world, change, timers.get(object)));
      },
      *owed() {
        yield* unready.owed();
        for (const [pod, timer] of timers) {
          if (pod.deletedAt === undefined) yield* late(world, pod, timer);
          else timers.delete(pod);
        }
      },
    });
  },
};

/** As in the controller, the first toleration that matches a taint counts. */
function limitOf({ tolerations }: PodRecord, node: Pick<NodeRecord, 'noExecute'> | undefined): number {
  const limits = (node?.noExecute ?? []).map((taint) => {
    const match = tolerations?.find(
      ({ key = taint.key, value = taint.value }) => key === taint.key && value === taint.value,
    );
    return match ? Math.max(0, match.seconds ?? Infinity) * SECOND : 0;
  });
  return Math.min(...limits);
}

const dueOf = (timer: Timer | undefined): number =>
  !timer || timer.limit === Infinity ? Infinity : timer.since + timer.limit;

function early(world: World, { t, object: pod }: Change, timer: Timer | undefined): Suspicion | undefined {
  const former = timer && t - timer.changedAt <= CACHE_LAG ? timer.formerDue : Infinity;
  if (t >= Math.min(dueOf(timer), former) - CACHE_LAG) return undefined;
  const subject = about(world, pod);
  if (!timer || timer.limit === Infinity) {
    const message = `${label(pod)} was evicted for a taint, though it tolerated all that its node had`;
    return { clause: 'tolerated', subject, message };
  }
  const message = `${label(pod)} was evicted after ${seconds(t - timer.since)} of a taint that it tolerated for ${seconds(timer.limit)}`;
  return { clause: t >= timer.firstDue - CACHE_LAG ? 'early-by-first-timer' : 'early', subject, message };
}

function* late(world: World, pod: StoredObject, { limit, changedAt, firstDue }: Timer): Iterable<Debt> {
  // The timers are kept in memory, so a new controller manager starts them again.
  const restartedAt = world.conditions.until('controllers-down');
  if (world.now < Math.max(changedAt, restartedAt) + limit) return;
  yield {
    clause: world.now < firstDue ? 'late-by-first-timer' : 'late',
    uid: pod.record.uid,
    subject: about(world, pod),
    message: `${label(pod)} was not evicted, though it tolerated its node's taints for only ${seconds(limit)}`,
  };
}
