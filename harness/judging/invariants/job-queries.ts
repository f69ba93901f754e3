// How to read a Job. Shared by the invariants that judge one.
import type { JobRecord } from '../../history/objects.ts';
import { promises } from '../kubernetes/promises.ts';
import { FIRST_POD_BACKOFF, JOB_BACKOFF, LONGEST_POD_BACKOFF } from '../kubernetes/timers.ts';
import type { StoredObject } from '../world/stored-objects.ts';
import type { World } from '../world/world.ts';

export const TRACKING = 'batch.kubernetes.io/job-tracking';

/** The first of these conditions that it has. */
export const among = (job: JobRecord | undefined, ...types: string[]): string | undefined =>
  types.find((type) => job?.conditions[type] !== undefined);

export const endOf = (job: JobRecord | undefined): string | undefined => among(job, 'Complete', 'Failed');

export const outcomeOf = (job: JobRecord): string | undefined =>
  endOf(job) ?? among(job, 'FailureTarget', 'SuccessCriteriaMet');

export const limitsOf = (job?: JobRecord): string =>
  [job?.parallelism, job?.completions, job?.activeDeadlineSeconds, job?.backoffLimit].join();

/** How long it puts off its next pod after this many failures in a row. */
export const podBackOff = (failures: number): number =>
  failures > 0 ? Math.min(FIRST_POD_BACKOFF * 2 ** (failures - 1), LONGEST_POD_BACKOFF) : 0;

export function backOff(world: World, job: JobRecord | undefined, pods: StoredObject[]): number {
  if (promises(world.kubernetes, 'jobSyncsDuringBackoff')) return 0;
  return job?.hasFailures || pods.some(({ record }) => record.pod!.phase === 'Failed') ? JOB_BACKOFF : 0;
}
