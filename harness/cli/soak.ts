import { UsageError } from '../errors.ts';
import { claimFolder, reopenFolder, type SoakSettings } from '../live/modes/soak/folder.ts';
import type { Address } from '../input/address.ts';
import { knownIssuesFor } from '../input/known-issues.ts';
import type { MetricsServer } from '../live/modes/soak/metrics.ts';
import { runSoak } from '../live/modes/soak/soak.ts';
import type { ClusterFlags, JudgingFlags } from './flags.ts';
import { live } from './live.ts';
import { changesOnResume, savedProvider, savedSettings } from './resume.ts';

/** Two for faults, and one whose daemons are left to age. */
const DEFAULT_WORKERS = 3;
const DEFAULT_MAX_DISK = 20 * 1024 ** 3;
/** These change neither the plan nor the cluster. */
const ON_RESUME = ['concurrency', 'maxDisk', 'failFast', 'strict', 'keep', 'knownIssues', 'metrics'];

type SoakFlags = JudgingFlags & ClusterFlags & Partial<SoakSettings> & { resume?: string; metrics?: Address };

/** The address is not saved, so a resumed soak listens only if it is told to again. */
export async function soak({ metrics: address, ...flags }: SoakFlags): Promise<number> {
  const metrics = address && (await (await import('../live/modes/soak/metrics.ts')).serveMetrics(address));
  return soakWith(flags, metrics).finally(() => metrics?.close());
}

async function soakWith({ resume, ...flags }: SoakFlags, metrics: MetricsServer | undefined): Promise<number> {
  // A bad list is refused before a folder is made for the soak, or told of the list.
  await knownIssuesFor(flags);
  const folder =
    resume === undefined
      ? await claimFolder(flags.out, settingsOf(flags))
      : await reopenFolder(resume, changesOnResume(resume, flags, ON_RESUME));
  const provider = savedProvider(folder.settings);
  return live({ ...folder.settings, folder }, (session) => {
    if (metrics) session.progress.note(`Serving metrics at ${metrics.url}`);
    metrics?.follow(session.recorder);
    return runSoak(session, provider, folder.settings);
  });
}

function settingsOf(flags: SoakFlags): SoakSettings {
  const { duration, faults = 'safe', from = 0, concurrency, maxDisk = DEFAULT_MAX_DISK, failFast = false } = flags;
  if (duration === undefined) throw new UsageError('soak needs --duration, such as 90m or 7d, or --resume DIR');
  const common = savedSettings('soak', flags, () => DEFAULT_WORKERS);
  return { ...common, duration, faults, from, concurrency, maxDisk, failFast, extras: true };
}
