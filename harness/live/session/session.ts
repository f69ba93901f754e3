// One process's use of one output folder, from the first event to the reports. A mode only supplies the work.
import { rm } from 'node:fs/promises';
import { messageOf, UsageError } from '../../errors.ts';
import type { Listed } from '../../judging/judge/waiver.ts';
import type { Results } from '../../judging/judge/results.ts';
import { type Exit, exitOfError } from '../../judging/report/exit-code.ts';
import { writeReports } from '../../judging/report/files.ts';
import { createProgress, type Progress } from '../../judging/report/progress.ts';
import { newClock } from '../observe/clock.ts';
import { historyFolder, Recorder } from '../observe/recorder.ts';
import { interruptions, type Interruption } from './interruption.ts';
import { claimRunFolder } from './out-folder.ts';
import { reopenRecorder, type Past } from './reopen-recorder.ts';
import type { ResumableFolder } from './resumable-folder.ts';

export interface SessionOptions {
  /** A new folder for the output, or else that of work which can be resumed. */
  out?: string;
  folder?: ResumableFolder<unknown>;
  strict?: boolean;
  keep?: boolean;
  knownIssues: readonly Listed[];
  progress?: Progress;
  interruption?: Interruption;
  /** For work whose exit code does not follow from the verdicts alone. */
  exitOf?: (results: Results) => Exit;
}

/** What a mode is given. */
export interface Session extends Pick<SessionOptions, 'folder' | 'keep'> {
  out: string;
  recorder: Recorder;
  progress: Progress;
  signal: AbortSignal;
  /** Where the history of the folder's earlier processes ends. */
  past?: Past;
}

/** Whatever stops the work, short of SIGKILL, the history is closed and the reports are written. */
export async function inSession(
  options: SessionOptions,
  work: (session: Session) => Promise<void>,
): Promise<{ out: string; results: Results; interruptedWith?: number }> {
  const { folder, keep, strict = false, knownIssues } = options;
  const { progress = createProgress(process.stdout), interruption = interruptions() } = options;
  const { signal } = interruption;
  const out = folder?.path ?? (await claimRunFolder(options.out));
  if (folder?.begun) progress.note(`Reading the history in ${out}`);
  else if (folder) await rm(historyFolder(out), { recursive: true, force: true });
  const { recorder, past } = folder?.begun
    ? await reopenRecorder(out, knownIssues)
    : { recorder: new Recorder(out, newClock(), knownIssues), past: undefined };
  let isClosed = past?.closed;
  recorder.listen(() => (isClosed = false));
  if (!past) await recorder.begin();

  let failure: unknown;
  await work({ out, folder, keep, recorder, progress, signal, past }).catch((error: unknown) => (failure = error));
  progress.stop();

  // This leaves the history in doubt for good, so work that can be resumed says how it stopped in its own result.
  const cause: unknown = signal.aborted ? signal.reason : failure;
  if (!isClosed) await recorder.close(folder || cause === undefined ? undefined : messageOf(cause));
  const results = recorder.results();
  const throws = failure instanceof UsageError || (folder && failure instanceof Error);
  const interrupted = signal.aborted ? { code: interruption.exitCode(), reasons: [messageOf(cause)] } : undefined;
  const exit = throws ? exitOfError(failure) : (interrupted ?? options.exitOf?.(results));
  await writeReports(out, results, { strict, histories: [historyFolder(out)], exit }).finally(interruption.release);
  if (throws) throw failure;
  return { out, results, interruptedWith: signal.aborted ? interruption.exitCode() : undefined };
}
