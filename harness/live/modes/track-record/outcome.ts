import type { Result } from '../../../judging/judge/results.ts';
import { compareVersions } from '../../../judging/kubernetes/version.ts';
import type { Claim } from './claims.ts';

export interface ClaimOutcome extends Claim {
  /** `undecided` is an attempt that was inconclusive, where no other failed. */
  status: 'holds' | 'fails' | 'undecided' | 'skipped';
  /** The attempts that went as claimed, and those that ran. */
  hits: number;
  attempts: number;
  /** Why the first attempt that did not go as claimed did not. */
  problem?: string;
}

export function outcomeOf(claim: Claim, results: Result[]): ClaimOutcome {
  const all = results.filter(
    ({ scenario, kubernetes }) =>
      scenario === claim.scenario && kubernetes !== 'unknown' && compareVersions(kubernetes, claim.release) === 0,
  );
  const ran = all.filter(({ verdict }) => verdict !== 'skipped');
  const misses = ran.flatMap((result) => missOf(claim, result) ?? []);
  const counts = { hits: ran.length - misses.length, attempts: ran.length };
  if (ran.length === 0) return { ...claim, ...counts, status: 'skipped', problem: all[0]?.reason ?? 'it was not run' };
  const worst = misses.find(({ status }) => status === 'fails') ?? misses[0];
  return { ...claim, ...counts, status: 'holds', ...worst };
}

function missOf({ issue, colour }: Claim, result: Result): Pick<ClaimOutcome, 'status' | 'problem'> | undefined {
  const { verdict, reason, violations, witnesses } = result;
  const shown = violations.some(({ mechanism }) => mechanism === issue.mechanism);
  if (colour === 'green' && shown) return { status: 'fails', problem: `it still shows ${issue.mechanism}` };
  if (verdict === 'violated') return { status: 'fails', problem: reason };
  if (verdict === 'inconclusive' || witnesses.some(({ seen }) => !seen))
    return { status: 'undecided', problem: reason };
  if (colour === 'red' && !shown) return { status: 'fails', problem: `it no longer shows ${issue.mechanism}` };
  return undefined;
}

/** A violation or a doubt that belongs to no scenario counts too. */
export function exitCodeOfTrackRecord(outcomes: ClaimOutcome[], results: Result[]): number {
  const statuses = outcomes.map(({ status }) => status);
  const verdicts = results.map(({ verdict }) => verdict);
  if (statuses.includes('fails') || verdicts.includes('violated')) return 1;
  return statuses.includes('undecided') || verdicts.includes('inconclusive') || !statuses.includes('holds') ? 3 : 0;
}
