// How a Job's pods have ended. Where the controller may count one either way, there is a least and a most.
// https://kubernetes.io/docs/concepts/workloads/controllers/job/#handling-pod-and-container-failures
import type { FailureRule, JobRecord } from '../../history/objects.ts';
import type { PodRecord } from '../../history/records.ts';
import { isTerminal } from '../world/queries.ts';
import type { Change } from '../world/stored-objects.ts';
import { TRACKING } from './job-queries.ts';
import { beginsDeletion, byController, holds } from './stored-queries.ts';

export class Tally {
  /** By index or uid, with when each succeeded. */
  readonly successes = new Map<number | string, number>();
  /** Also those that succeeded after their deletion, which may have been counted as failures by then. */
  readonly possibleSuccesses = new Set<number | string>();
  failures = 0;
  readonly possibleFailures = new Set<string>();
  /** A failure has, or may have, met a rule that fails the whole Job. */
  failsJob: boolean | 'perhaps' = false;
  /** Of all its pods' containers. */
  restarts = 0;
  /** The pods that succeeded and have gone, and never had the tracking finalizer. */
  untrackedSuccesses = 0;
  readonly #tracked = new WeakSet<object>();

  note(change: Change, job: JobRecord): void {
    const { t, object, before, gone } = change;
    const pod = object.record.pod!;
    this.restarts += Math.max(0, restartsOf(pod) - (before ? restartsOf(before.pod!) : 0));
    if (holds(pod, TRACKING)) this.#tracked.add(object);
    if (gone && pod.phase === 'Succeeded' && !this.#tracked.has(object)) this.untrackedSuccesses++;
    if (isTerminal(before?.pod!.phase)) return;
    const { causes } = object.subject.pods![0]!;
    if (beginsDeletion(change) && !(job.suspended && causes.length > 0 && causes.every(byController('job-controller'))))
      this.possibleFailures.add(pod.uid);

    const isCertain = !object.record.terminating && !gone && !job.suspended;
    if (pod.phase === 'Succeeded') {
      const work = pod.completionIndex ?? pod.uid;
      this.possibleSuccesses.add(work);
      if (isCertain && !this.successes.has(work)) this.successes.set(work, t);
    }
    if (pod.phase !== 'Failed') return;
    if (!before?.terminating) this.possibleFailures.add(pod.uid);
    const action = actionFor(job, pod);
    if (action === 'Ignore') this.possibleFailures.delete(pod.uid);
    else if (action === 'FailJob' && isCertain) this.failsJob = true;
    else if (action === 'FailJob' || action === undefined) this.failsJob ||= 'perhaps';
    else if (isCertain) this.failures++;
  }
}

export const restartsOf = ({ restartPolicy, containers }: PodRecord): number =>
  restartPolicy === 'OnFailure' ? containers.reduce((sum, { restartCount = 0 }) => sum + restartCount, 0) : 0;

/** That of the first rule to match. Nothing if a rule asks about a condition that is not recorded. */
function actionFor({ failureRules = [] }: JobRecord, pod: PodRecord): string | undefined {
  for (const rule of failureRules) {
    if (matches(rule, pod)) return rule.action;
    if (rule.conditions?.some((type) => type !== 'DisruptionTarget')) return undefined;
  }
  return 'Count';
}

function matches({ container, exitCodes, not, conditions }: FailureRule, pod: PodRecord): boolean {
  if (!exitCodes) return pod.disruption !== undefined && conditions?.includes('DisruptionTarget') === true;
  return pod.containers.some(
    ({ name, exitCode }) => (container ?? name) === name && !!exitCode && exitCodes.includes(exitCode) !== !!not,
  );
}
