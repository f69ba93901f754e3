import type { Result, Verdict } from '../judge/results.ts';
import { byNumber, countsOf } from './wording.ts';

/** One verdict of a cell, such as `known` or, over several attempts, `known 2/3`. */
export interface Tally {
  verdict: Verdict;
  text: string;
  first: Result;
}

export interface Matrix {
  versions: string[];
  rows: { scenario: string; cells: Tally[][] }[];
  /** There are several versions or attempts, so it says more than a list of the results. */
  compares: boolean;
}

/** The scenario-by-version table. */
export function matrixOf(results: Result[]): Matrix {
  const versions = [...new Set(results.map(({ kubernetes }) => kubernetes))].sort(byNumber);
  const scenarios = [...new Set(results.map(({ scenario }) => scenario))].sort(byNumber);
  const rows = scenarios.map((scenario) => {
    const own = results.filter((result) => result.scenario === scenario);
    const cells = versions.map((version) => tally(own.filter(({ kubernetes }) => kubernetes === version)));
    return { scenario, cells };
  });
  return { versions, rows, compares: versions.length > 1 || results.length > scenarios.length };
}

function tally(attempts: Result[]): Tally[] {
  return countsOf(attempts).map(({ verdict, count }) => ({
    verdict,
    text: attempts.length > 1 ? `${verdict} ${count}/${attempts.length}` : verdict,
    first: attempts.find((result) => result.verdict === verdict)!,
  }));
}
