// One output folder, from its making to its reports.
import { messageOf, UsageError } from '../../errors.ts';
import type { KnownIssue } from '../../judging/judge/known-issue.ts';
import type { Results } from '../../judging/judge/results.ts';
import { newClock } from '../observe/clock.ts';
import { writeReports } from '../../judging/report/files.ts';
import { historyFolder, Recorder } from '../observe/recorder.ts';
import { claimRunFolder } from './out-folder.ts';
import type { Session } from './with-cluster.ts';

export interface SessionOptions extends Pick<Session, 'progress' | 'signal' | 'keep'> {
  out?: string;
  strict: boolean;
  knownIssues: readonly KnownIssue[];
}

/** Whatever happens to the work, the history is closed and the reports are written. */
export async function inSession(
  options: SessionOptions,
  work: (session: Session) => Promise<void>,
): Promise<{ out: string; results: Results }> {
  const { progress, signal, keep, strict } = options;
  const out = await claimRunFolder(options.out);
  const recorder = new Recorder(out, newClock(), options.knownIssues);
  await recorder.begin();
  let failure: unknown;
  await work({ out, recorder, progress, signal, keep }).catch((error: unknown) => (failure = error));
  progress.stop();

  const cause: unknown = signal.aborted ? signal.reason : failure;
  await recorder.close(cause === undefined ? undefined : messageOf(cause));
  const results = recorder.results();
  await writeReports(out, results, { strict, histories: [historyFolder(out)] });
  if (failure instanceof UsageError) throw failure;
  return { out, results };
}
