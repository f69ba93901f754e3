// The step-by-fault grid, from results alone, so that `check` and `report` draw it as the sweep did.
import { VERDICTS, type Result, type Verdict } from '../judge/results.ts';
import { cellId, cellOf, FAULT_NAMES, LANDED, stepLabel, type Cell } from './cell.ts';
import { findingsIn, type Finding } from './findings.ts';
import { whyLeftOut } from './left-out.ts';
import { planOf } from './plan/plan.ts';
import { corpusOf } from './states.ts';
import { WORKLOAD_NAMES } from './workloads.ts';

/** How the ids of a sweep's own attempts begin. */
export const SWEEP_RUN = 'sweep-';

export type SquareState = Verdict | 'did-not-land' | 'not-run' | 'breaks-contract' | 'no-use';

export interface Square {
  id: string;
  state: SquareState;
  /** The attempt that decides the state. */
  result?: Result;
  /** Why it was left out. */
  reason?: string;
  /** The places in the grid's list of findings of those that it showed. */
  findings: number[];
}

export interface Grid {
  kubernetes: string;
  /** The squares of a row are in the order of `FAULT_NAMES`. */
  rows: { workload: string; step: string; squares: Square[] }[];
  findings: Finding[];
  /** Of a deep sweep, which has no rows: how many plans and abstract states it had, and how many plans reached a new one. */
  search?: { plans: number; states: number; corpus: number; verdicts: Partial<Record<Verdict, number>> };
}

/** One for each release that was swept. Cells and plans that were run by name alone make none. */
export function gridsOf(results: Result[]): Grid[] {
  return [...sweptReleases(results)].map((kubernetes) => {
    const own = results.filter((result) => result.kubernetes === kubernetes);
    const findings = findingsIn(own);
    const ids = [...own.flatMap(({ cells = [] }) => cells), ...own.map(({ scenario }) => scenario)];
    const cells = ids.flatMap((id) => cellOf(id) ?? []);
    const firstOfRows = new Map(cells.map((cell) => [cellId({ ...cell, fault: FAULT_NAMES[0]! }), cell]));
    const rows = [...firstOfRows.values()]
      .sort((a, b) => WORKLOAD_NAMES.indexOf(a.workload) - WORKLOAD_NAMES.indexOf(b.workload))
      .map((cell) => ({
        workload: `${cell.workload}${cell.successor === 'same-node' ? ', same node' : ''}`,
        step: stepLabel(cell.step),
        squares: FAULT_NAMES.map((fault) => squareOf({ ...cell, fault }, own, findings)),
      }));
    return { kubernetes, rows, findings, ...searchIn(own) };
  });
}

/** The results that no grid shows. */
export function outsideGrids(results: Result[]): Result[] {
  const swept = sweptReleases(results);
  return results.filter(
    ({ kubernetes, scenario }) => !swept.has(kubernetes) || !(cellOf(scenario) ?? planOf(scenario)),
  );
}

const sweptReleases = (results: Result[]) =>
  new Set(
    results
      .filter(({ cells, run, scenario }) => cells ?? (run.startsWith(SWEEP_RUN) && planOf(scenario)))
      .map(({ kubernetes }) => kubernetes),
  );

function searchIn(results: Result[]): Pick<Grid, 'search'> {
  const own = results.filter(({ scenario }) => planOf(scenario));
  if (own.length === 0) return {};
  const { corpus, visits } = corpusOf(own);
  const verdicts: Partial<Record<Verdict, number>> = {};
  for (const { verdict } of own) verdicts[verdict] = (verdicts[verdict] ?? 0) + 1;
  const plans = new Set(own.map(({ scenario }) => scenario)).size;
  return { search: { plans, states: visits.size, corpus: corpus.length, verdicts } };
}

function squareOf(cell: Cell, results: Result[], all: Finding[]): Square {
  const id = cellId(cell);
  const findings = all.flatMap(({ cells }, index) => (cells.includes(id) ? index + 1 : []));
  const [result] = results
    .filter(({ scenario }) => scenario === id)
    .sort((a, b) => VERDICTS.indexOf(a.verdict) - VERDICTS.indexOf(b.verdict));
  if (result) {
    const missed =
      result.verdict === 'inconclusive' && !result.witnesses.some(({ what, seen }) => what === LANDED && seen);
    return { id, state: missed ? 'did-not-land' : result.verdict, result, findings };
  }
  const omission = whyLeftOut(cell);
  if (!omission) return { id, state: 'not-run', findings };
  return { id, state: omission.breaksContract ? 'breaks-contract' : 'no-use', reason: omission.reason, findings };
}
