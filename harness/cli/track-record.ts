import { writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { availableReleases } from '../cluster/releases.ts';
import { UsageError } from '../errors.ts';
import { compareVersions } from '../kubernetes/version.ts';
import { plainLine } from '../report/plain-text.ts';
import { attemptsAt, selectScenarios } from '../scenario/catalogue.ts';
import { runRelease, skipRelease } from '../scenario/run-release.ts';
import { claimsOf } from '../track-record/claims.ts';
import { exitCodeOfTrackRecord, outcomeOf } from '../track-record/outcome.ts';
import { trackRecordTable } from '../track-record/table.ts';
import { inShard, type RunFlags } from './flags.ts';
import { knownIssuesFor } from './known-issues.ts';
import { live } from './live.ts';
import { releasesIn } from './targets.ts';

/** Boots each release once. A shard is a share of the releases. */
export async function trackRecord(patterns: string[], flags: RunFlags): Promise<number> {
  const selected = await selectScenarios(patterns, { slow: true });
  const chosen = flags.k8s === undefined ? undefined : releasesIn(flags.k8s);
  const wanted = claimsOf(await knownIssuesFor(flags)).filter(
    ({ scenario, release }) =>
      selected.some((each) => each.scenario.id === scenario) && (chosen?.includes(release) ?? true),
  );
  const releases = inShard(
    [...new Set(wanted.map(({ release }) => release))].sort(compareVersions).reverse(),
    flags.shard,
  );
  const claims = wanted.filter(({ release }) => releases.includes(release));
  if (claims.length === 0)
    throw new UsageError('No proof of a known issue is among the chosen scenarios, releases and shard');

  return live(
    flags,
    async (setting) => {
      for (const kubernetes of releases) {
        if (setting.signal.aborted) return;
        const ids = claims.filter(({ release }) => release === kubernetes).map(({ scenario }) => scenario);
        const attempts = attemptsAt(
          selected.filter(({ scenario }) => ids.includes(scenario.id)),
          flags.repeat,
        );
        const target = { choices: { kubernetes }, flags: ['--k8s', kubernetes] };
        if (availableReleases().includes(kubernetes)) await runRelease(setting, target, attempts);
        else skipRelease(setting, target, attempts, () => `Kubernetes ${kubernetes} cannot be had on this host`);
      }
    },
    async ({ results }, out) => {
      const outcomes = claims.map((claim) => outcomeOf(claim, results));
      const table = trackRecordTable(outcomes);
      await writeFile(join(out, 'track-record.md'), `${table}\n`);
      console.log(`\n${table}`);
      for (const { scenario, release, colour, status, problem } of outcomes) {
        if (problem) console.log(plainLine(`${status}: ${scenario}, ${colour} on ${release}: ${problem}`));
      }
      return exitCodeOfTrackRecord(outcomes, results);
    },
  );
}
