// A Job stops its pods when it must, ends once they have and no sooner, and then lets them go.
// https://kubernetes.io/docs/concepts/workloads/controllers/job/#terminal-job-conditions
import type { JobRecord } from '../../history/objects.ts';
import { SECOND } from '../kubernetes/timers.ts';
import type { Change, Snapshot, StoredObject } from '../world/stored-objects.ts';
import type { World } from '../world/world.ts';
import { CACHE_LAG, controllerCheck, type Debt, type Suspicion } from './controller-check.ts';
import { seconds, type Invariant } from './invariant.ts';
import { countKept, uncounted } from './job-counts.ts';
import { among, backOff, endOf, limitsOf, outcomeOf, TRACKING } from './job-queries.ts';
import {
  about,
  controllerOf,
  hasListed,
  holds,
  isActive,
  isUnfinished,
  label,
  podsOf,
  writeBy,
} from './stored-queries.ts';

interface Times {
  /** Its activeDeadlineSeconds count from between these two. */
  earliestStart: number;
  latestStart: number;
  /** Since when it has had no use for another pod. */
  stoppedAt: number;
  limitsChangedAt: number;
  /** When a pod of it last changed while being deleted. */
  deletionSeenAt: number;
  /** By its controller's cache, a pod may have been terminating when it ended. */
  endedOverPod: boolean;
}

export const jobEndsAfterPods: Invariant = {
  promise: 'A Job stops its pods when it must, and ends once they have and no sooner.',
  needs: ['pod', 'object'],
  watch(world) {
    const times = new WeakMap<StoredObject, Times>();
    const adoptedAt = new WeakMap<StoredObject, number>();
    return controllerCheck(world, {
      judges: { pod: ({ record }) => record?.owner?.kind === 'Job' && hasListed(world, 'Job') },
      note(change) {
        const { t, object, before } = change;
        if (object.record.job) times.set(object, timesAfter(world, change, times.get(object)));
        if (!object.record.pod) return;
        if (before && controlling(before)?.uid !== controlling(object.record)?.uid) adoptedAt.set(object, t);
        const own = object.deletedAt !== undefined && times.get(controllerOf(world, object) ?? object);
        if (own) own.deletionSeenAt = t;
      },
      suspect(change) {
        const { object, before, gone } = change;
        if (object.record.pod && before) return releasedForAnother(world, change, adoptedAt.get(object));
        const job = object.record.pod && !before && !gone ? controllerOf(world, object) : object;
        if (!job?.record.job || job.record.job.foreign) return [];
        if (job !== object) return wrongPod(world, change, job, times.get(job)!);
        return [
          ...wrongEnd(world, change, job, times.get(job)!),
          ...(endOf(job.record.job) ? [] : uncounted(world, change)),
        ];
      },
      *owed() {
        if (!hasListed(world, 'Job', 'Pod')) return;
        for (const job of world.stored.ofKind('Job')) yield* owedBy(world, job, times.get(job)!);
        for (const pod of world.stored.ofKind('Pod')) if (holds(pod.record, TRACKING)) yield* release(world, pod);
      },
    });
  },
};

const controlling = ({ owners }: Snapshot) => owners?.find(({ controls }) => controls);

const whyStopped = ({ job, terminating }: Snapshot) =>
  outcomeOf(job!) ?? (job!.suspended && 'suspended') ?? (terminating && 'Terminating');

function timesAfter(world: World, { t, object, before, isInOrder }: Change, known: Times | undefined): Times {
  const [was, job] = [before?.job, object.record.job!];
  const isResumed = was?.suspended && !job.suspended;
  const startsAfresh = !known || (isResumed && among(was, 'Suspended'));
  const deletionSeenAt = known?.deletionSeenAt ?? -Infinity;
  const isOverPod = () =>
    !isInOrder ||
    t - deletionSeenAt <= CACHE_LAG ||
    podsOf(world, object).some((pod) => isUnfinished(pod) && !isActive(pod));
  return {
    deletionSeenAt,
    endedOverPod: known && endOf(was) ? known.endedOverPod : endOf(job) !== undefined && isOverPod(),
    earliestStart: startsAfresh ? (isInOrder ? t : -Infinity) : known.earliestStart,
    latestStart: !known || isResumed || was?.startTime !== job.startTime ? t : known.latestStart,
    stoppedAt: whyStopped(object.record) ? Math.min(known?.stoppedAt ?? t, t) : Infinity,
    limitsChangedAt: !known ? -Infinity : limitsOf(was) === limitsOf(job) ? known.limitsChangedAt : t,
  };
}

function* wrongEnd(world: World, { t, before }: Change, object: StoredObject, times: Times): Iterable<Suspicion> {
  const [was, job] = [before?.job, object.record.job!];
  if (!was) return;
  const end = endOf(job);
  if (endOf(was) && (end !== endOf(was) || among(job, 'Failed') !== among(was, 'Failed'))) {
    const message = `${label(object)} was ${endOf(was)}, and then [${Object.keys(job.conditions).join(', ')}]`;
    yield { clause: 'end-changed', subject: about(world, object), message };
  }

  const isOverdue = ({ conditions }: JobRecord) =>
    (conditions.FailureTarget ?? conditions.Failed) === 'DeadlineExceeded';
  const [ran, deadline] = [t - times.earliestStart, (job.activeDeadlineSeconds ?? 0) * SECOND];
  if (isOverdue(job) && !isOverdue(was) && ran < deadline - CACHE_LAG && t - times.limitsChangedAt > CACHE_LAG) {
    const message = `${label(object)} was failed for its deadline of ${seconds(deadline)} after ${seconds(ran)}`;
    yield { clause: 'deadline-early', subject: about(world, object), message };
  }

  if (!end || endOf(was)) return;
  const left = podsOf(world, object).filter(isUnfinished);
  const running = left.filter((pod) => isActive(pod) && t - pod.createdAt > CACHE_LAG);
  const terminating = left.filter((pod) => !isActive(pod));
  for (const [state, pods] of Object.entries({ running, terminating })) {
    if (pods.length === 0) continue;
    const message = `${label(object)} was ${end} while ${label(pods[0]!)} was still ${state}`;
    yield { clause: `ended-while-${state}`, subject: about(world, object, ...pods), message };
  }
}

function* wrongPod(world: World, { t, object: pod }: Change, owner: StoredObject, times: Times): Iterable<Suspicion> {
  if (t - times.stoppedAt > CACHE_LAG) {
    const message = `${label(pod)} was made ${seconds(t - times.stoppedAt)} after its Job was ${whyStopped(owner.record)}`;
    yield { clause: 'pod-after-end', subject: about(world, owner, pod), message };
  }

  const { replacesWhenFailed, parallelism, completions = Infinity } = owner.record.job!;
  if (!replacesWhenFailed || t - times.limitsChangedAt <= CACHE_LAG) return;
  const others = podsOf(world, owner).filter((each) => each !== pod && isUnfinished(each));
  const index = pod.record.pod!.completionIndex;
  const isFull = others.length >= Math.min(parallelism, completions);
  const replaced = others.find(
    ({ record }) => record.terminating && (isFull || (index !== undefined && record.pod!.completionIndex === index)),
  );
  if (!replaced) return;
  const message = `${label(pod)} was made while ${label(replaced)} was still terminating, under podReplacementPolicy Failed`;
  yield { clause: 'replaced-early', subject: about(world, owner, pod, replaced), message };
}

function* owedBy(world: World, object: StoredObject, { latestStart, endedOverPod }: Times): Iterable<Debt> {
  const { uid, terminating } = object.record;
  const job = object.record.job!;
  if (job.foreign || terminating) return;
  const deadline = job.startTime && !job.suspended ? (job.activeDeadlineSeconds ?? Infinity) * SECOND : Infinity;
  const outcome = outcomeOf(job) ?? (world.now > latestStart + deadline ? 'past its deadline' : undefined);
  const pods = podsOf(world, object);
  const timers = backOff(world, job, pods);

  yield* countKept(world, object, endedOverPod, timers);

  const active = pods.filter(isActive);
  const reason = outcome ?? (job.suspended && 'suspended');
  for (const pod of reason ? active : []) {
    const message = `${label(pod)} was not deleted, though ${label(object)} was ${reason}`;
    yield { clause: 'pod-not-stopped', uid: pod.record.uid, subject: about(world, object, pod), timers, message };
  }

  if (endOf(job) || job.suspended || pods.some(isUnfinished)) return;
  const succeeded = pods.filter(({ record }) => record.pod!.phase === 'Succeeded' && !record.terminating);
  const successes = new Set(succeeded.map(({ record }) => record.pod!.completionIndex ?? record.uid)).size;
  if (!outcome && successes < (job.completions ?? 1)) return;
  const message = `${label(object)} had no terminal condition, though it was ${outcome ?? 'done'} and its pods had ended`;
  yield { clause: 'not-ended', uid, subject: about(world, object), timers, message };
}

function* releasedForAnother(world: World, change: Change, adoptedAt = -Infinity): Iterable<Suspicion> {
  const { t, object: pod, before, gone } = change;
  const { kind = 'Job' } = controlling(pod.record) ?? {};
  if (kind === 'Job' || !holds(before, TRACKING) || t - adoptedAt <= CACHE_LAG) return;
  if (!gone && holds(pod.record, TRACKING)) return;
  yield {
    clause: 'finalizer-taken',
    subject: about(world, pod),
    by: writeBy('job-controller', ['patch'], pod),
    message: `the Job controller took the finalizer ${TRACKING} off ${label(pod)}, which a ${kind} controls`,
  };
}

function* release(world: World, pod: StoredObject): Iterable<Debt> {
  const reference = controlling(pod.record);
  const owner = controllerOf(world, pod);
  const job = owner?.record.job;
  if ((reference && reference.kind !== 'Job') || job?.foreign) return;
  // A failed pod carries its index's count of failures until it is replaced.
  if (job && !endOf(job) && (isUnfinished(pod) || (job.backoffPerIndex && pod.record.pod!.phase === 'Failed'))) return;
  const reason = job ? (endOf(job) ? `its Job was ${endOf(job)}` : 'it had ended') : 'it had no Job';
  yield {
    clause: 'finalizer-kept',
    uid: pod.record.uid,
    subject: about(world, pod),
    timers: backOff(world, job, [pod]),
    message: `${label(pod)} kept the finalizer ${TRACKING}, though ${reason}`,
  };
}
