// A Job counts each pod's end once, completes or fails as those counts and its policy say, and stays for its TTL.
// https://kubernetes.io/docs/concepts/workloads/controllers/job/#handling-pod-and-container-failures
// https://kubernetes.io/docs/concepts/workloads/controllers/ttlafterfinished/
import { promises } from '../kubernetes/promises.ts';
import { SECOND } from '../kubernetes/timers.ts';
import type { Change, StoredObject } from '../world/stored-objects.ts';
import type { World } from '../world/world.ts';
import { CACHE_LAG, controllerCheck, type Debt, type Suspicion } from './controller-check.ts';
import { seconds, type Invariant } from './invariant.ts';
import { BackOff } from './job-back-off.ts';
import { backOff, endOf, limitsOf, outcomeOf, TRACKING } from './job-queries.ts';
import { restartsOf, Tally } from './job-tally.ts';
import {
  about,
  beginsDeletion,
  byController,
  controllerOf,
  holds,
  ifDeleted,
  isActive,
  label,
  podsOf,
  writeBy,
} from './stored-queries.ts';

/** A Job that has been seen from its creation, with no gap and no change to its limits or its pods' owners. */
interface Followed {
  object: StoredObject;
  tally: Tally;
  waits: BackOff;
  suspendedAt: number;
  endedAt?: number;
}

export const jobCountsOutcomes: Invariant = {
  promise: "A Job counts each pod's end once, and completes, fails and expires when its spec says.",
  needs: ['pod', 'object', 'audit'],
  watch(world) {
    const followed = new Map<StoredObject | undefined, Followed>();
    const judged = new WeakSet<object>();
    return controllerCheck(world, {
      judges: { pod: (pod) => judged.has(pod) },
      note(change) {
        const { t, object, before, isInOrder } = change;
        const { job, pod } = object.record;
        if (!isInOrder && (job ?? pod)) return followed.clear();
        if (job && !before && job.ended && !job.foreign)
          followed.set(object, { object, tally: new Tally(), waits: new BackOff(), suspendedAt: -Infinity });
        const owner = before?.owners?.find(({ controls }) => controls)?.uid;
        if (pod && before && world.stored.get(owner) !== controllerOf(world, object))
          for (const each of [world.stored.get(owner), controllerOf(world, object)]) followed.delete(each);
        if (job && before && limitsOf(job) !== limitsOf(before.job)) followed.delete(object);

        const own = followed.get(job ? object : controllerOf(world, object));
        if (!own || !(job ?? pod)) return;
        if (job?.suspended ?? before?.job?.suspended) own.suspendedAt = t;
        if (endOf(job)) own.endedAt ??= t;
        if (!pod) return;
        own.tally.note(change, own.object.record.job!);
        if (!isActive(object)) judged.add(object.subject.pods![0]!);
      },
      suspect(change) {
        const { object, before } = change;
        const own = followed.get(object.record.pod ? controllerOf(world, object) : object);
        if (!own) return [];
        if (object === own.object)
          return before ? [...wrongOutcome(world, change, own), ...expired(world, change, own)] : [];
        if (!before) return [...notNeeded(world, change, own), ...own.waits.judge(world, change, own.object)];
        if (!beginsDeletion(change) || !isActive({ ...object, record: before })) return [];
        return ifDeleted(change, byController('job-controller'), () => stillNeeded(world, change, own));
      },
      *owed() {
        for (const own of followed.values()) {
          if (!world.stored.get(own.object.record.uid)) followed.delete(own.object);
          else if (!own.object.record.terminating) yield* owedBy(world, own);
        }
      },
    });
  },
};

function* wrongOutcome(world: World, { before }: Change, { object, tally }: Followed): Iterable<Suspicion> {
  const [was, job] = [before!.job!, object.record.job!];
  const accuse = (clause: string, text: string) => ({
    clause,
    subject: about(world, object, ...podsOf(world, object)),
    message: `${label(object)} ${text}`,
  });
  const [succeeded, failed] = [tally.possibleSuccesses.size, tally.possibleFailures.size];
  if (job.ended!.succeeded > Math.max(was.ended!.succeeded, succeeded))
    yield accuse('overcounted', `counted ${job.ended!.succeeded} pods as succeeded, where ${succeeded} had`);
  if (job.ended!.succeeded < was.ended!.succeeded)
    yield accuse(
      was.ended!.succeeded - job.ended!.succeeded <= tally.untrackedSuccesses ? 'success-forgotten' : 'count-fell',
      `had counted ${was.ended!.succeeded} successes, and then ${job.ended!.succeeded}`,
    );
  // A Job that ends counts whatever is left as failed.
  if (job.ended!.failed > Math.max(was.ended!.failed, failed) && !outcomeOf(job))
    yield accuse('overcounted', `counted ${job.ended!.failed} pods as failed, where at most ${failed} count`);

  if (outcomeOf(was) || !outcomeOf(job)) return;
  const { conditions, completions = 1, backoffLimit = 0 } = job;
  const reason = conditions.FailureTarget ?? conditions.Failed;
  if (reason === 'BackoffLimitExceeded' && failed <= backoffLimit && tally.restarts < Math.max(backoffLimit, 1))
    yield accuse('failed-early', `failed for its backoffLimit of ${backoffLimit} after ${failed} failures`);
  if (reason === 'PodFailurePolicy' && !tally.failsJob)
    yield accuse('failed-early', 'failed by its podFailurePolicy, though no pod had met a FailJob rule');
  if (reason === undefined && succeeded < completions && !job.hasSuccessPolicy)
    yield accuse('completed-early', `completed after ${succeeded} of its ${completions} completions`);
}

function* expired(world: World, change: Change, { object, endedAt = Infinity }: Followed): Iterable<Suspicion> {
  const ttl = (object.record.job!.ttlSecondsAfterFinished ?? Infinity) * SECOND;
  if (!beginsDeletion(change) || change.t - endedAt >= ttl - CACHE_LAG) return;
  const when = endedAt === Infinity ? 'before it had ended' : `${seconds(change.t - endedAt)} after it ended`;
  yield {
    clause: 'expired-early',
    subject: about(world, object),
    by: writeBy('ttl-after-finished-controller', ['delete'], object),
    message: `${label(object)} was deleted for its TTL of ${seconds(ttl)} ${when}`,
  };
}

/** The most pods that it can have a use for, given this many successes. */
function wanted({ record }: StoredObject, successes: number): number {
  const { parallelism, completions = Infinity } = record.job!;
  return Math.min(parallelism, completions - successes);
}

function* notNeeded(world: World, { t, object: pod }: Change, { object, tally }: Followed): Iterable<Suspicion> {
  if (!promises(world.kubernetes, 'jobsTrackPods')) return;
  const others = podsOf(world, object).filter((each) => each !== pod && isActive(each)).length;
  const isDone = t - (tally.successes.get(pod.record.pod!.completionIndex ?? '') ?? t) > CACHE_LAG;
  if (!isDone && others < wanted(object, tally.successes.size)) return;
  const why = isDone ? 'its index had succeeded' : `${others} were active and ${tally.successes.size} had succeeded`;
  const message = `${label(object)} made ${label(pod)}, though ${why}`;
  yield { clause: 'pod-not-needed', subject: about(world, object, pod), message };
}

function stillNeeded(world: World, { t, object: pod }: Change, own: Followed): Suspicion | undefined {
  const { object, tally } = own;
  const index = pod.record.pod!.completionIndex;
  // Its cache may not have the end of another pod yet.
  const others = podsOf(world, object).filter(
    (each) => each !== pod && (isActive(each) || t - each.changedAt <= CACHE_LAG),
  );
  const isTwin = index !== undefined && others.some(({ record }) => record.pod!.completionIndex === index);
  const isSurplus = others.length >= wanted(object, tally.possibleSuccesses.size);
  if (isTwin || isSurplus || tally.possibleSuccesses.has(index ?? '')) return undefined;
  return {
    clause: 'stopped-unasked',
    subject: about(world, object, pod),
    // Before 1.31 the pods are deleted first, and the reason is written afterwards.
    isProved: () => !outcomeOf(object.record.job!) && own.suspendedAt < t - CACHE_LAG && object.deletedAt === undefined,
    message: `${label(object)} deleted ${label(pod)}, though it had not ended and had no pod too many`,
  };
}

function* owedBy(world: World, { object, tally, endedAt = Infinity }: Followed): Iterable<Debt> {
  const job = object.record.job!;
  const pods = podsOf(world, object);
  const owe = (clause: string, text: string, timers = backOff(world, job, pods)): Debt => {
    const subject = about(world, object, ...pods);
    return { clause, uid: object.record.uid, subject, timers, message: `${label(object)} ${text}` };
  };
  const { ended, backoffLimit = Infinity, ttlSecondsAfterFinished: ttl = Infinity } = job;
  if (world.now > endedAt + ttl * SECOND) yield owe('not-expired', `was not deleted after its TTL of ${ttl} s`, 0);
  if (outcomeOf(job) || job.suspended) return;
  // With no finalizers to remove first, the controller writes the count and the verdict together.
  const isUntracked = pods.some(isActive) && !pods.some(({ record }) => holds(record, TRACKING));
  if (isUntracked && ended!.failed > backoffLimit)
    return yield owe(
      'limit-passed',
      `ran on, though it counted ${ended!.failed} failures with a backoffLimit of ${backoffLimit}`,
      0,
    );
  if (!promises(world.kubernetes, 'jobsTrackPods')) return;

  // With a limit for each index, a failure is counted only once its pod has been replaced.
  const failures = job.backoffPerIndex ? 0 : tally.failures;
  if (ended!.succeeded < tally.successes.size || ended!.failed < failures) {
    const had = `${tally.successes.size} and ${failures} had`;
    const debt = owe('undercounted', `counted ${ended!.succeeded} succeeded and ${ended!.failed} failed, where ${had}`);
    // A busy Job is always a little behind.
    yield { ...debt, uid: `${debt.uid}/${ended!.succeeded}/${ended!.failed}` };
  }
  const restarts = pods.filter(isActive).reduce((sum, { record }) => sum + restartsOf(record.pod!), 0);
  if (tally.failsJob === true) yield owe('not-failed', 'did not fail, though a pod had met a FailJob rule');
  else if (failures > backoffLimit || restarts > backoffLimit)
    yield owe('not-failed', `did not fail, though it was past its backoffLimit of ${backoffLimit}`);
}
