// How to read a Job. Shared by the invariants that judge one.
import type { JobRecord } from '../../history/objects.ts';
import { promises } from '../kubernetes/promises.ts';
import { JOB_BACKOFF } from '../kubernetes/timers.ts';
import type { StoredObject } from '../world/stored-objects.ts';
import type { World } from '../world/world.ts';

/** The first of these conditions that it has. */
export const among = (job: JobRecord | undefined, ...types: string[]): string | undefined =>
  types.find((type) => job?.conditions[type] !== undefined);

export const endOf = (job: JobRecord | undefined): string | undefined => among(job, 'Complete', 'Failed');

export const outcomeOf = (job: JobRecord): string | undefined =>
  endOf(job) ?? among(job, 'FailureTarget', 'SuccessCriteriaMet');

export const limitsOf = (job?: JobRecord): string =>
  [job?.parallelism, job?.completions, job?.activeDeadlineSeconds, job?.backoffLimit].join();

export function backOff(world: World, job: JobRecord | undefined, pods: StoredObject[]): number {
  if (promises(world.kubernetes, 'jobSyncsDuringBackoff')) return 0;
  return job?.hasFailures || pods.some(({ record }) => record.pod!.phase === 'Failed') ? JOB_BACKOFF : 0;
}
