// A sweep from its folder to its reports. Whatever stops it, short of SIGKILL, the reports are written.
import { attachCluster } from '../../cluster/kind/start.ts';
import { messageOf, UsageError } from '../../../errors.ts';
import { cellOf } from '../../../judging/grid/cell.ts';
import type { KnownIssue } from '../../../judging/judge/known-issue.ts';
import type { Results } from '../../../judging/judge/results.ts';
import { writeReports } from '../../../judging/report/files.ts';
import { historyFolder, type Recorder } from '../../observe/recorder.ts';
import { openRecorder } from '../../session/reopen-recorder.ts';
import { noteNoCluster } from '../run/run-release.ts';
import { withCluster, type Session } from '../../session/with-cluster.ts';
import type { SweepFolder } from './folder.ts';
import { runGrid } from './run-grid.ts';

interface Options extends Pick<Session, 'progress' | 'signal'> {
  knownIssues: readonly KnownIssue[];
  /** When the budget runs out, by `performance.now()`. */
  endsAt: number;
}

/** The id of the result that says that a sweep stopped before its cells or its budget ran out. */
const RUN = 'sweep';

export async function runSweep(folder: SweepFolder, options: Options): Promise<Results> {
  const { path, settings } = folder;
  const { progress, signal, endsAt } = options;
  progress.note(`Sweeping into ${path}, with --seed ${settings.seed}`);
  const { recorder } = await openRecorder(folder, options.knownIssues);
  if (!folder.begun) await recorder.begin();
  const session = { out: path, recorder, progress, signal, keep: settings.keep };
  let booted = false;
  let misuse: UsageError | undefined;
  let failure: string | undefined;
  try {
    // The cells that a killed sweep had in hand prove nothing, and its nodes still have their faults.
    for (const name of await folder.earlierClusters())
      await (await attachCluster(name, { signal, progress: (line) => progress.note(line) }))?.remove();
    await withCluster(session, settings.target, settings.workers, async (observed) => {
      booted = true;
      await recorder.history.flush();
      await folder.markBegun();
      await runGrid(observed, session, settings, endsAt);
    });
    if (!recorder.judge.results().some(({ scenario }) => cellOf(scenario))) failure = 'no cell was run';
  } catch (error) {
    failure = messageOf(signal.aborted ? signal.reason : error);
    if (error instanceof UsageError) misuse = error;
    if (!booted) noteNoCluster(recorder, settings.target, failure);
  }
  progress.stop();
  noteEnd(recorder, failure);
  await recorder.close();
  const results = recorder.results();
  await writeReports(path, results, { strict: settings.strict, histories: [historyFolder(path)] });
  if (misuse) throw misuse;
  if (failure) progress.note(`Stopped early: ${failure}. Carry on with: kube-teardown sweep --resume ${path}`);
  return results;
}

/** In the history, so that `check` and `report` do not take a sweep that failed for one that ran out of budget. */
function noteEnd(recorder: Recorder, failure: string | undefined): void {
  if (recorder.judge.soFar(RUN)) recorder.write({ kind: 'resume', run: RUN });
  else if (!failure) return;
  else recorder.write({ kind: 'begin', run: RUN, scenario: RUN, attempt: 1, again: ['sweep'] });
  recorder.write({ kind: 'end', run: RUN, outcome: failure ? 'failed' : 'completed', reason: failure });
}
