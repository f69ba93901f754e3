// A Job waits before it replaces a failed pod, and twice as long each time. Part of job-counts-outcomes.
// https://kubernetes.io/docs/concepts/workloads/controllers/job/#pod-backoff-failure-policy
import { promises } from '../kubernetes/promises.ts';
import { FIRST_POD_BACKOFF, JOB_BACKOFF } from '../kubernetes/timers.ts';
import type { Change, StoredObject } from '../world/stored-objects.ts';
import type { World } from '../world/world.ts';
import { CACHE_LAG, type Suspicion } from './controller-check.ts';
import { seconds } from './invariant.ts';
import { podBackOff, TRACKING } from './job-queries.ts';
import { about, holds, label, mayHaveRestartedSince } from './stored-queries.ts';

/** A queue's back-off spares the first failure, and other news may cut one more short. */
const HASTY_BY_CHANCE = 2;

/** Follows a Job that runs one pod at a time, so that each pod replaces the one before. */
export class BackOff {
  #last?: StoredObject;
  #failures = 0;
  #hasty = 0;

  /** Sees each pod that the Job makes. */
  *judge(world: World, { t, object: pod }: Change, owner: StoredObject): Iterable<Suspicion> {
    const { parallelism, completions = Infinity, backoffPerIndex, failureRules } = owner.record.job!;
    const last = this.#last;
    this.#last = pod;
    if (Math.min(parallelism, completions) !== 1 || backoffPerIndex || failureRules) return;
    const failedAt = last && failureOf(last);
    if (failedAt === undefined || mayHaveRestartedSince(world, owner.createdAt)) {
      this.#failures = this.#hasty = 0;
      return;
    }
    const isTimed = promises(world.kubernetes, 'jobTimesBackoff');
    const least = isTimed ? Math.min(podBackOff(++this.#failures), JOB_BACKOFF) : FIRST_POD_BACKOFF;
    this.#hasty = t - failedAt < least - CACHE_LAG ? this.#hasty + 1 : 0;
    if (this.#hasty <= (isTimed ? 0 : HASTY_BY_CHANCE)) return;
    yield {
      clause: holds(pod.record, TRACKING) ? 'back-off-reset' : 'no-back-off',
      subject: about(world, owner, pod),
      message: `${label(owner)} made ${label(pod)} ${seconds(t - failedAt)} after its last pod had failed, within its back-off of ${seconds(least)}`,
    };
  }
}

/** When its first container ended, if it failed by itself and each has run. For others the controller takes an earlier time. */
function failureOf(object: StoredObject): number | undefined {
  const { phase, restartPolicy, containers } = object.record.pod!;
  if (phase !== 'Failed' || restartPolicy !== 'Never' || object.deletedAt !== undefined) return undefined;
  const { containers: seen, blind } = object.subject.pods![0]!;
  if (blind) return undefined;
  const ends = containers
    .filter(({ role }) => role !== 'init')
    .map(({ id, finishedAt }) => (finishedAt ? seen.find((each) => each.id === id)?.diedAt : undefined));
  return ends.every((end) => end !== undefined) ? Math.min(...ends) : undefined;
}
