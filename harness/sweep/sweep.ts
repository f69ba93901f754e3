// A sweep from its folder to its reports. Whatever stops it, short of SIGKILL, the reports are written.
import { attachCluster } from '../cluster/start.ts';
import { messageOf, UsageError } from '../errors.ts';
import type { KnownIssue } from '../judge/known-issue.ts';
import type { Results } from '../judge/results.ts';
import { writeReports } from '../report/files.ts';
import { historyFolder } from '../scenario/journal.ts';
import { openJournal } from '../scenario/reopen-journal.ts';
import { withStage, type Setting } from '../scenario/with-stage.ts';
import type { SweepFolder } from './folder.ts';
import { runGrid } from './run-grid.ts';

interface Options extends Pick<Setting, 'progress' | 'signal'> {
  knownIssues: readonly KnownIssue[];
  /** When the budget runs out, by `performance.now()`. */
  endsAt: number;
}

/** `failure` says why it stopped before its cells or its budget ran out. */
export async function runSweep(folder: SweepFolder, options: Options): Promise<{ results: Results; failure?: string }> {
  const { path, settings } = folder;
  const { progress, signal, endsAt } = options;
  progress.note(`Sweeping into ${path}, with --seed ${settings.seed}`);
  const { journal } = await openJournal(folder, options.knownIssues);
  const setting = { out: path, journal, progress, signal, keep: settings.keep };
  let failure: unknown;
  try {
    // The cells that a killed sweep had in hand prove nothing, and its nodes still have their faults.
    for (const name of await folder.earlierClusters())
      await (await attachCluster(name, { signal, progress: (line) => progress.note(line) }))?.remove();
    await withStage(setting, settings.target, settings.workers, async (stage) => {
      await stage.recording.caughtUp();
      await journal.history.flush();
      await folder.markBegun();
      await runGrid(stage, setting, settings, endsAt);
    });
  } catch (error) {
    failure = signal.aborted ? signal.reason : error;
  }
  progress.stop();
  await journal.close();
  const results = journal.results();
  await writeReports(path, results, { strict: settings.strict, histories: [historyFolder(path)] });
  if (failure instanceof UsageError) throw failure;
  return { results, failure: failure === undefined ? undefined : messageOf(failure) };
}
