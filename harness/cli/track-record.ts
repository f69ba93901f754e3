import { UsageError } from '../errors.ts';
import { issuesAmong } from '../judging/judge/waiver.ts';
import { compareVersions } from '../judging/kubernetes/version.ts';
import { nearest } from '../judging/nearest.ts';
import type { Session } from '../live/session/session.ts';
import { selectScenarios } from '../input/catalogue.ts';
import { runRelease } from '../live/modes/run/run-release.ts';
import { claimsOf, type Claim } from '../live/modes/track-record/claims.ts';
import { inShard, type RunFlags } from './flags.ts';
import { knownIssuesFor } from '../input/known-issues.ts';
import { live } from './live.ts';
import { releasesIn, stockProvider } from './targets.ts';
import { concludeTrackRecord, exitOfClaims } from './track-record-files.ts';

/** Boots each release once. A shard is a share of the releases. */
export async function trackRecord(patterns: string[], flags: RunFlags): Promise<number> {
  const selected = await selectScenarios(patterns, { slow: true });
  const chosen = flags.k8s === undefined ? undefined : releasesIn(flags.k8s);
  const all = claimsOf(issuesAmong(await knownIssuesFor(flags))).map(onARelease);
  const ids = selected.map(({ scenario }) => scenario.id);
  if (patterns.length === 0) checkScenariosExist(all, ids);
  const wanted = all.filter(({ scenario, release }) => ids.includes(scenario) && (chosen?.includes(release) ?? true));
  const newestFirst = [...new Set(wanted.map(({ release }) => release))].sort(compareVersions).reverse();
  const releases = inShard(newestFirst, flags.shard);
  const claims = wanted.filter(({ release }) => releases.includes(release));
  if (claims.length === 0)
    throw new UsageError('No proof of a known issue is among the chosen scenarios, releases and shard');

  async function work(session: Session) {
    for (const release of releases) {
      const isClaimed = (id: string) => claims.some((claim) => claim.release === release && claim.scenario === id);
      const proving = selected.filter(({ scenario }) => isClaimed(scenario.id));
      await runRelease(session, stockProvider(release), proving, { repeat: flags.repeat });
    }
  }
  return live({ ...flags, exitOf: ({ results }) => exitOfClaims(claims, results) }, work, ({ results }, out) =>
    concludeTrackRecord(out, claims, results),
  );
}

/** A user's proof may say `v1.30.3` or `1.30`. */
const onARelease = (claim: Claim): Claim => ({ ...claim, release: stockProvider(claim.release).kubernetes });

function checkScenariosExist(claims: Claim[], ids: string[]): void {
  const lost = claims.find(({ scenario }) => !ids.includes(scenario));
  if (!lost) return;
  throw new UsageError(
    `A proof of ${lost.issue.mechanism} names the scenario "${lost.scenario}". ` +
      `The nearest are ${nearest(lost.scenario, ids).join(', ')}. For one of your own, give its file as an argument.`,
  );
}
