// The one answer to "is it good?", which is the exit code in words. The text is raw.
import type { Grid } from '../grid/grid.ts';
import type { Result, Verdict } from '../judge/results.ts';
import { coverageLineOf, coverageOf, sampleLineOf } from './coverage.ts';
import { anythingRan, commandFailed, type Exit, exitCodeOf } from './exit-code.ts';
import { counted, NOTHING_RAN } from './wording.ts';

export const MEANINGS: Record<Verdict, string> = {
  violated: 'An invariant was broken, and no known issue or waiver explains it.',
  inconclusive: 'No proof either way: a state never came, or the environment failed.',
  known: 'An invariant was broken by a bug that is listed for this release, or is waived.',
  'by-design': 'An invariant was broken in a way that Kubernetes intends.',
  passed: 'It reached every state that it is about, and every invariant held.',
  skipped: 'It did not apply to this release, host or run, and proves nothing.',
};

/** Of the reasons that a command gives, as a track record does for each proof. */
const MAX_GIVEN = 3;

type Heading = { headline: string; tone: Verdict };

const FAILURES: Record<number, Heading> = {
  1: { headline: 'Failed', tone: 'violated' },
  2: { headline: 'Stopped by bad input', tone: 'violated' },
  3: { headline: 'Inconclusive', tone: 'inconclusive' },
};

export interface Outcome extends Exit, Heading {}

export function outcomeOf(
  results: Result[],
  grids: Grid[],
  { strict, exit }: { strict: boolean; exit?: Exit },
): Outcome {
  const code = exit?.code ?? exitCodeOf(results, { strict });
  const count = (...verdicts: Verdict[]) => results.filter(({ verdict }) => verdicts.includes(verdict)).length;
  const some = (amount: number, text: string) => (amount > 0 ? [`${counted(amount, 'result')} ${text}`] : []);
  const samples = grids.flatMap((grid) => sampleLineOf(grid, results) ?? []);
  const given = exit?.reasons ?? [];
  const listed = count('known', 'by-design');
  const underStrict = strict ? 'Under --strict that is a failure.' : 'Only --strict makes that a failure.';
  const reasons = [
    ...given.slice(0, MAX_GIVEN),
    ...(given.length > MAX_GIVEN ? [`The command's output has ${given.length - MAX_GIVEN} more like these.`] : []),
    ...(anythingRan(results) ? [] : [NOTHING_RAN]),
    ...some(count('violated'), 'broke an invariant in a way that no known issue or waiver explains.'),
    ...results.filter(commandFailed).map(({ kubernetes }) => `The watched command failed on ${kubernetes}.`),
    ...some(count('inconclusive'), 'proved nothing either way.'),
    ...grids.filter(({ rows }) => rows.length > 0).map(coverageLineOf),
    ...samples,
    ...some(listed, `broke an invariant in a way that is known, waived or by design. ${underStrict}`),
  ];
  if (code !== 0) return { code, reasons, ...(FAILURES[code] ?? { headline: 'Interrupted', tone: 'inconclusive' }) };
  const held =
    listed > 0 ? 'No new violation was found in what ran.' : 'In what ran, every invariant that could be checked held.';
  return { code, reasons: [held, ...reasons], ...success(grids, samples.length > 0, listed) };
}

/** A sweep exits 0 however little of its grid it ran, so it is not called a pass until it has run it all. */
function success(grids: Grid[], isSample: boolean, listed: number): Heading {
  const { covered, cells } = coverageOf(grids.flatMap(({ rows }) => rows));
  if (covered < cells) return { headline: `Partly swept: ${covered} of ${cells} cells`, tone: 'skipped' };
  if (isSample) return { headline: 'Nothing new in a sample of plans', tone: 'skipped' };
  return { headline: listed > 0 ? 'Passed, with known issues' : 'Passed', tone: 'passed' };
}
