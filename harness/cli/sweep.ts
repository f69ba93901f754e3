import { UsageError } from '../errors.ts';
import { parsePattern } from '../judging/grid/cell.ts';
import { claimFolder, reopenFolder, type SweepSettings } from '../live/modes/sweep/folder.ts';
import { knownIssuesFor } from '../input/known-issues.ts';
import { parseSearchPattern } from '../live/modes/sweep/search.ts';
import { runSweep } from '../live/modes/sweep/sweep.ts';
import type { ClusterFlags, JudgingFlags } from './flags.ts';
import { live } from './live.ts';
import { changesOnResume, checkWorkers, savedProvider, savedSettings } from './resume.ts';

const WORKERS = { wanted: 7, needed: 2 };
/** The boot and the undisturbed runs take three minutes, and as many are kept for winding down. */
const LEAST_BUDGET_MINUTES = 7;
/** A search never runs out of plans. */
const DEEP_BUDGET = 60 * 60_000;
/** These change neither the grid nor its order. */
const ON_RESUME = ['budget', 'workers', 'strict', 'keep', 'knownIssues'];

type SweepFlags = JudgingFlags & ClusterFlags & Partial<SweepSettings> & { budget?: number; resume?: string };

export async function sweep(patterns: string[], { resume, ...flags }: SweepFlags): Promise<number> {
  const { budget = Infinity } = flags;
  if (budget < LEAST_BUDGET_MINUTES * 60_000)
    throw new UsageError(`--budget must be at least ${LEAST_BUDGET_MINUTES}m, or no cell would have time to run`);
  await knownIssuesFor(flags);
  const folder = await (resume === undefined ? claim(patterns, flags) : reopen(resume, patterns, flags));
  const provider = savedProvider(folder.settings);
  const endsAt = flags.budget ?? ((folder.settings.depth ?? 1) > 1 ? DEEP_BUDGET : Infinity);
  return live({ ...folder.settings, folder }, (session) => runSweep(session, provider, folder.settings, endsAt));
}

function claim(typed: string[], flags: SweepFlags) {
  const { depth = 1, choice, shard } = flags;
  const patterns = typed.map((pattern) => (depth > 1 ? parseSearchPattern(pattern, depth) : parsePattern(pattern)));
  const settings = savedSettings('sweep', flags, (provider) => provider.workersThatFit(WORKERS, console.log));
  return claimFolder(flags.out, { ...settings, patterns, shard, ...(depth > 1 && { depth, choice }) });
}

function reopen(path: string, patterns: string[], flags: SweepFlags) {
  if (patterns.length > 0) throw new UsageError(`--resume takes its patterns from ${path}`);
  const { budget: _, ...changes } = changesOnResume(path, flags, ON_RESUME);
  checkWorkers('sweep', changes);
  return reopenFolder(path, changes);
}
