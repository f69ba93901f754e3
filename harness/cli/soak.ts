import { UsageError } from '../errors.ts';
import { exitCodeOf } from '../judging/report/exit-code.ts';
import { createProgress } from '../judging/report/progress.ts';
import { formatResult } from '../judging/report/terminal.ts';
import { interruptions } from '../live/session/interruption.ts';
import { claimFolder, reopenFolder, type SoakSettings } from '../live/modes/soak/folder.ts';
import { knownIssuesFor } from '../input/known-issues.ts';
import { printResults } from './print.ts';
import { changesOnResume, savedSettings, withUserConfig } from './resume.ts';
import type { SoakFlags } from './soak-flags.ts';

/** Two for faults, and one whose daemons are left to age. */
const DEFAULT_WORKERS = 3;
const DEFAULT_MAX_DISK = 20 * 1024 ** 3;
/** These change neither the plan nor the cluster. */
const ON_RESUME = ['concurrency', 'maxDisk', 'failFast', 'strict', 'keep', 'knownIssues'];

export async function soak({ resume, ...flags }: SoakFlags): Promise<number> {
  // A bad list is refused before a folder is made for the soak, or told of the list.
  await knownIssuesFor(flags);
  const folder =
    resume === undefined
      ? await claimFolder(flags.out, settingsOf(flags))
      : await reopenFolder(resume, changesOnResume(resume, flags, ON_RESUME));
  const knownIssues = await knownIssuesFor(folder.settings);
  const { runSoak } = await import('../live/modes/soak/soak.ts');
  const interruption = interruptions();
  const { signal } = interruption;
  const results = await runSoak(withUserConfig(folder), {
    knownIssues,
    progress: createProgress(process.stdout),
    signal,
  });
  // A pass is not printed with the findings, and a soak's says how much it covered.
  for (const result of results.results) if (result.verdict === 'passed') console.log(`\n${formatResult(result)}`);
  printResults(results, folder.path);
  return signal.aborted ? interruption.exitCode() : exitCodeOf(results.results, folder.settings);
}

function settingsOf(flags: SoakFlags): SoakSettings {
  const { duration, faults = 'safe', from = 0, concurrency, maxDisk = DEFAULT_MAX_DISK, failFast = false } = flags;
  if (duration === undefined) throw new UsageError('soak needs --duration, such as 90m or 7d, or --resume DIR');
  const common = savedSettings('soak', { workers: DEFAULT_WORKERS, ...flags });
  return { ...common, duration, faults, from, concurrency, maxDisk, failFast };
}
