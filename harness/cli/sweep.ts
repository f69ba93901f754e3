import { workersThatFit } from '../live/cluster/kind/host/inotify.ts';
import { UsageError } from '../errors.ts';
import { parsePattern } from '../judging/grid/cell.ts';
import { exitCodeOf } from '../judging/report/exit-code.ts';
import { createProgress } from '../judging/report/progress.ts';
import { interruptions } from '../live/session/interruption.ts';
import { claimFolder, reopenFolder, type SweepFolder } from '../live/modes/sweep/folder.ts';
import { knownIssuesFor } from '../input/known-issues.ts';
import { printResults } from './print.ts';
import { changesOnResume, checkWorkers, savedSettings, withUserConfig } from './resume.ts';
import type { SweepFlags } from './sweep-flags.ts';

const WORKERS = { wanted: 7, needed: 2 };
/** The boot and the undisturbed runs take three minutes, and as many are kept for winding down. */
const LEAST_BUDGET_MINUTES = 7;
/** These change neither the grid nor its order. */
const ON_RESUME = ['budget', 'workers', 'strict', 'keep', 'knownIssues'];

export async function sweep(patterns: string[], { resume, ...flags }: SweepFlags): Promise<number> {
  const { budget = Infinity } = flags;
  if (budget < LEAST_BUDGET_MINUTES * 60_000)
    throw new UsageError(`--budget must be at least ${LEAST_BUDGET_MINUTES}m, or no cell would have time to run`);
  await knownIssuesFor(flags);
  const folder = await (resume === undefined ? claim(patterns, flags) : reopen(resume, patterns, flags));
  const knownIssues = await knownIssuesFor(folder.settings);
  const { runSweep } = await import('../live/modes/sweep/sweep.ts');
  const interruption = interruptions();
  const { signal } = interruption;
  const progress = createProgress(process.stdout);
  const results = await runSweep(withUserConfig(folder), { knownIssues, progress, signal, endsAt: budget });
  printResults(results, folder.path);
  return signal.aborted ? interruption.exitCode() : exitCodeOf(results.results, folder.settings);
}

function claim(typed: string[], flags: SweepFlags): Promise<SweepFolder> {
  const patterns = typed.map(parsePattern);
  const workers = flags.workers ?? workersThatFit(WORKERS, console.log);
  const settings = savedSettings('sweep', { ...flags, workers });
  return claimFolder(flags.out, { ...settings, patterns, shard: flags.shard });
}

function reopen(path: string, patterns: string[], flags: SweepFlags): Promise<SweepFolder> {
  if (patterns.length > 0) throw new UsageError(`--resume takes its patterns from ${path}`);
  const { budget: _, ...changes } = changesOnResume(path, flags, ON_RESUME);
  checkWorkers('sweep', changes);
  return reopenFolder(path, changes);
}
