import { UsageError } from '../errors.ts';
import { claimFolder, reopenFolder, type SoakSettings } from '../live/modes/soak/folder.ts';
import { knownIssuesFor } from '../input/known-issues.ts';
import { runSoak } from '../live/modes/soak/soak.ts';
import type { ClusterFlags, JudgingFlags } from './flags.ts';
import { live } from './live.ts';
import { changesOnResume, savedProvider, savedSettings } from './resume.ts';

/** Two for faults, and one whose daemons are left to age. */
const DEFAULT_WORKERS = 3;
const DEFAULT_MAX_DISK = 20 * 1024 ** 3;
/** These change neither the plan nor the cluster. */
const ON_RESUME = ['concurrency', 'maxDisk', 'failFast', 'strict', 'keep', 'knownIssues'];

type SoakFlags = JudgingFlags & ClusterFlags & Partial<SoakSettings> & { resume?: string };

export async function soak({ resume, ...flags }: SoakFlags): Promise<number> {
  // A bad list is refused before a folder is made for the soak, or told of the list.
  await knownIssuesFor(flags);
  const folder =
    resume === undefined
      ? await claimFolder(flags.out, settingsOf(flags))
      : await reopenFolder(resume, changesOnResume(resume, flags, ON_RESUME));
  const provider = savedProvider(folder.settings);
  return live({ ...folder.settings, folder }, (session) => runSoak(session, provider, folder.settings));
}

function settingsOf(flags: SoakFlags): SoakSettings {
  const { duration, faults = 'safe', from = 0, concurrency, maxDisk = DEFAULT_MAX_DISK, failFast = false } = flags;
  if (duration === undefined) throw new UsageError('soak needs --duration, such as 90m or 7d, or --resume DIR');
  const common = savedSettings('soak', flags, () => DEFAULT_WORKERS);
  return { ...common, duration, faults, from, concurrency, maxDisk, failFast };
}
