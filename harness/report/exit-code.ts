import type { Result, Verdict } from '../judge/results.ts';

const SUCCESS = 0;
const VIOLATED = 1;
const NO_PROOF = 3;

export function exitCodeOf(results: Result[], { strict }: { strict: boolean }): number {
  if (results.some(({ verdict }) => fails(verdict, strict))) return VIOLATED;
  if (results.some(({ verdict }) => verdict === 'inconclusive') || !anythingRan(results)) return NO_PROOF;
  return SUCCESS;
}

export const fails = (verdict: Verdict, strict: boolean): boolean =>
  verdict === 'violated' || (strict && (verdict === 'known' || verdict === 'by-design'));

/** The `cluster` result only collects what belongs to no scenario, so it proves no work. */
export const anythingRan = (results: Result[]): boolean =>
  results.some(({ scenario, verdict }) => verdict !== 'skipped' && scenario !== 'cluster');
