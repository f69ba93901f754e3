import { randomInt } from 'node:crypto';
import { resolve } from 'node:path';
import { UsageError } from '../errors.ts';
import { exitCodeOf } from '../report/exit-code.ts';
import { createProgress } from '../report/progress.ts';
import { formatResult } from '../report/terminal.ts';
import { interruptions } from '../scenario/interruption.ts';
import { claimFolder, reopenFolder, type Settings, type SoakFolder } from '../soak/folder.ts';
import { knownIssuesFor } from './known-issues.ts';
import { printResults } from './print.ts';
import type { SoakFlags } from './soak-flags.ts';
import { targetsOf } from './targets.ts';

/** Two for faults, and one whose daemons are left to age. */
const DEFAULT_WORKERS = 3;
const DEFAULT_MAX_DISK = 20 * 1024 ** 3;
const RANDOM_SEEDS = 1_000_000;
/** These change neither the plan nor the cluster. */
const ON_RESUME = ['concurrency', 'maxDisk', 'failFast', 'strict', 'keep', 'knownIssues'];

export async function soak({ resume, ...flags }: SoakFlags): Promise<number> {
  // A bad list is refused before a folder is made for the soak, or told of the list.
  await knownIssuesFor(flags);
  const folder = resume === undefined ? await claimFolder(flags.out, settingsOf(flags)) : await reopen(resume, flags);
  const knownIssues = await knownIssuesFor(folder.settings);
  const { runSoak } = await import('../soak/soak.ts');
  const interruption = interruptions();
  const { signal } = interruption;
  const results = await runSoak(folder, { knownIssues, progress: createProgress(process.stdout), signal });
  // A pass is not printed with the findings, and a soak's says how much it covered.
  for (const result of results.results) if (result.verdict === 'passed') console.log(`\n${formatResult(result)}`);
  printResults(results, folder.path);
  return signal.aborted ? interruption.exitCode() : exitCodeOf(results.results, folder.settings);
}

function settingsOf(flags: SoakFlags): Settings {
  const { duration, seed = randomInt(RANDOM_SEEDS), faults = 'safe', from = 0, workers = DEFAULT_WORKERS } = flags;
  const { concurrency, maxDisk = DEFAULT_MAX_DISK, failFast = false, strict = false, keep = false } = flags;
  if (duration === undefined) throw new UsageError('soak needs --duration, such as 90m or 7d, or --resume DIR');
  if (workers < 2) throw new UsageError('A soak moves volumes between nodes, so --workers must be at least 2');
  const [target, another] = targetsOf(flags);
  if (!target || another) throw new UsageError(`A soak runs on one release, and --k8s is "${flags.k8s}"`);
  const knownIssues = flags.knownIssues?.map((file) => resolve(file));
  return { target, workers, duration, seed, faults, from, concurrency, maxDisk, failFast, strict, keep, knownIssues };
}

function reopen(path: string, flags: SoakFlags): Promise<SoakFolder> {
  const fixed = Object.keys(flags).filter((name) => !ON_RESUME.includes(name));
  if (fixed.length > 0)
    throw new UsageError(`--resume takes ${spelled(fixed)} from ${path}. It accepts only ${spelled(ON_RESUME)}.`);
  const knownIssues = flags.knownIssues?.map((file) => resolve(file));
  return reopenFolder(path, { ...flags, ...(knownIssues && { knownIssues }) });
}

const spelled = (names: string[]): string =>
  names.map((name) => `--${name.replace(/[A-Z]/g, (capital) => `-${capital.toLowerCase()}`)}`).join(', ');
