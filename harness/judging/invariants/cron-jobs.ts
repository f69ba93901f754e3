// A CronJob keeps the Jobs that its concurrency policy and history limits allow, and no others. Part of workloads-retire-pods.
// https://kubernetes.io/docs/concepts/workloads/controllers/cron-jobs/#concurrency-policy
import { CRON_JOB_POLL } from '../kubernetes/timers.ts';
import type { Change, StoredObject } from '../world/stored-objects.ts';
import type { World } from '../world/world.ts';
import { CACHE_LAG, type Debt, type Suspicion } from './controller-check.ts';
import { endOf } from './job-queries.ts';
import { about, beginsDeletion, controllerOf, label, mayHaveRestartedSince, writeBy } from './stored-queries.ts';

const jobsOf = (world: World, owner: StoredObject): StoredObject[] =>
  world.stored.dependentsOf(owner).filter((each) => each.record.job && controllerOf(world, each) === owner);

/** A Job that was made by hand is outside the concurrency policy. */
const isScheduled = ({ record }: StoredObject): boolean => record.job!.scheduled === true && !record.terminating;

/** `lastLossAt` is when another of its Jobs last went, which the controller may still have counted. */
export function* wrongJob(
  world: World,
  change: Change,
  owner: StoredObject,
  lastLossAt = -Infinity,
): Iterable<Suspicion> {
  const { t, object, before } = change;
  const { concurrency, keeps } = owner.record.cronJob!;
  if (owner.changedAt > owner.createdAt && t - owner.changedAt <= CRON_JOB_POLL + CACHE_LAG) return;
  const others = jobsOf(world, owner).filter((each) => each !== object);
  if (!before && concurrency !== 'Allow' && isScheduled(object)) {
    const isRunning = (each: StoredObject) => isScheduled(each) && !endOf(each.record.job);
    const old = others.find(
      (each) => isRunning(each) && each.createdAt >= owner.changedAt && t - each.createdAt > CACHE_LAG,
    );
    if (!old || mayHaveRestartedSince(world, old.createdAt)) return;
    const message = `${label(owner)} made ${label(object)} while ${label(old)} had not ended, under the policy ${concurrency}`;
    yield { clause: 'jobs-overlap', subject: about(world, owner, object, old), message };
  }

  // Under Replace a Job may end just as it is being replaced.
  if (!beginsDeletion(change) || concurrency === 'Replace') return;
  const end = endOf(object.record.job);
  const alike = others.filter(({ record }) => endOf(record.job) === end);
  if (end && (alike.length >= (keeps[end] ?? Infinity) || t - lastLossAt <= CACHE_LAG)) return;
  yield {
    clause: 'job-deleted-early',
    subject: about(world, owner, object),
    by: writeBy('cronjob-controller', ['delete'], object),
    message: `${label(owner)} deleted ${label(object)}, which ${end ? 'was within its history limit' : 'had not ended'}`,
  };
}

export function* owedByCronJob(world: World, owner: StoredObject): Iterable<Debt> {
  const jobs = jobsOf(world, owner).filter(({ record }) => !record.terminating);
  for (const [end, limit] of Object.entries(owner.record.cronJob?.keeps ?? {})) {
    const ended = jobs.filter(({ record }) => endOf(record.job) === end);
    if (ended.length <= limit) continue;
    const message = `${label(owner)} kept ${ended.length} ${end} Jobs, beyond its history limit of ${limit}`;
    yield {
      clause: 'history-kept',
      uid: ended[0]!.record.uid,
      subject: about(world, owner),
      timers: CRON_JOB_POLL,
      message,
    };
  }
}
