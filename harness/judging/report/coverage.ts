import { cellOf } from '../grid/cell.ts';
import type { Grid, Square, SquareState } from '../grid/grid.ts';
import { WORKLOAD_NAMES } from '../grid/workloads.ts';
import type { Result } from '../judge/results.ts';
import { counted } from './wording.ts';

const LEFT_OUT: SquareState[] = ['breaks-contract', 'no-use'];
const COVERED: SquareState[] = ['violated', 'known', 'by-design', 'passed'];

export const squaresOf = (rows: Grid['rows']): Square[] => rows.flatMap(({ squares }) => squares);

/** The squares that a sweep can run. */
export const cellsAmong = (squares: Square[]): Square[] => squares.filter(({ state }) => !LEFT_OUT.includes(state));

/** A cell that was skipped or inconclusive has proved nothing, so it covers nothing. */
export function coverageOf(rows: Grid['rows']): { covered: number; cells: number } {
  const cells = cellsAmong(squaresOf(rows));
  return { covered: cells.filter(({ state }) => COVERED.includes(state)).length, cells: cells.length };
}

/** Such as `The sweep of v1.34.3 covered 2 of 31 cells (6%), with 29 not run. Its grid has 1 of the 7 workloads.` */
export function coverageLineOf({ kubernetes, rows }: Grid): string {
  const { covered, cells } = coverageOf(rows);
  const notRun = squaresOf(rows).filter(({ state }) => state === 'not-run').length;
  const rest = Object.entries({ 'not run': notRun, 'inconclusive or skipped': cells - covered - notRun })
    .filter(([, count]) => count > 0)
    .map(([state, count]) => `, with ${count} ${state}`)
    .join('');
  const share = Math.floor((100 * covered) / Math.max(cells, 1));
  const workloads = new Set(rows.map(({ workload }) => workload.split(',')[0])).size;
  const scope =
    workloads < WORKLOAD_NAMES.length ? ` Its grid has ${workloads} of the ${WORKLOAD_NAMES.length} workloads.` : '';
  return `The sweep of ${kubernetes} covered ${covered} of ${cells} cells (${share}%)${rest}.${scope}`;
}

/** A deep sweep has no grid to cover, so all that can be said is how much it tried. */
export function sampleLineOf({ kubernetes }: Grid, results: Result[]): string | undefined {
  const isPlan = (id: string) => id.startsWith('sweep/') && !id.endsWith('/undisturbed') && !cellOf(id);
  const tried = results.filter((result) => result.kubernetes === kubernetes && isPlan(result.scenario));
  if (tried.length === 0) return undefined;
  const plansAmong = (some: Result[]) => new Set(some.map(({ scenario }) => scenario)).size;
  const decided = plansAmong(tried.filter(({ verdict }) => COVERED.includes(verdict)));
  return `The deep sweep of ${kubernetes} tried ${counted(plansAmong(tried), 'plan')}, of which ${decided} reached a verdict. They are a sample, and say nothing of the plans that it did not try.`;
}
