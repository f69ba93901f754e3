// The words and marks that every drawing of a sweep's grid shares.
import { cellOf } from '../grid/cell.ts';
import type { Finding } from '../grid/findings.ts';
import type { Grid, Square, SquareState } from '../grid/grid.ts';
import { counted } from './wording.ts';

const STATES: Record<SquareState, { mark: string; meaning: string }> = {
  violated: { mark: 'V', meaning: 'violated' },
  inconclusive: { mark: '?', meaning: 'inconclusive' },
  'did-not-land': { mark: 'o', meaning: 'whose fault did not land' },
  known: { mark: 'K', meaning: 'known' },
  'by-design': { mark: 'D', meaning: 'by design' },
  passed: { mark: '.', meaning: 'passed' },
  skipped: { mark: 's', meaning: 'skipped' },
  'not-run': { mark: '_', meaning: 'not run' },
  'breaks-contract': { mark: 'x', meaning: 'left out, as the answer would break a contract' },
  'no-use': { mark: '-', meaning: 'left out, as the fault has nothing to act on' },
};

/** Such as `K2`: known, with the second finding. */
export const markOf = ({ state, findings }: Square): string => STATES[state].mark + findings.join(',');

export const meaningOf = ({ state, reason }: Square): string =>
  `${STATES[state].meaning}${reason ? `: ${reason}` : ''}`;

/** The marks that the grid has, each with its count. */
export function legendOf({ rows }: Grid): { state: SquareState; mark: string; text: string }[] {
  const squares = rows.flatMap((row) => row.squares);
  return Object.entries(STATES).flatMap(([state, { mark, meaning }]) => {
    const count = squares.filter((square) => square.state === state).length;
    return count > 0 ? { state: state as SquareState, mark, text: `${count} ${meaning}` } : [];
  });
}

export const searchSummaryOf = ({ plans, states, corpus }: NonNullable<Grid['search']>): string =>
  `${counted(plans, 'plan')} reached ${counted(states, 'state')}. The corpus has the ${corpus} that reached a new one.`;

export function headlineOf({ id, sightings, cells, repeated }: Finding): string {
  const kind = cells.some((each) => cellOf(each)) ? 'cell' : 'plan';
  return `${id} (${sightings[0]!.violation.class}): ${counted(cells.length, kind)}, ${repeated ? 'repeated' : 'NOT repeated'}`;
}
