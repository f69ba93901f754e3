// The phrases that every kind of report shares. They return raw text, which each report escapes in its own way.
import prettyMs from 'pretty-ms';
import { type Grid, outsideGrids } from '../grid/grid.ts';
import { type Result, VERDICTS, verdictOf, type Violation } from '../judge/results.ts';

const SHOWN_AS_SECONDS = 1000;

export const byNumber = new Intl.Collator('en', { numeric: true }).compare;

export const counted = (count: number, noun: string): string => `${count} ${noun}${count === 1 ? '' : 's'}`;

export function titleOf({ scenario, kubernetes, attempt }: Result): string {
  return `${scenario}${kubernetes ? ` on ${kubernetes}` : ''}${attempt > 1 ? `, attempt ${attempt}` : ''}`;
}

export function duration(seconds: number): string {
  if (seconds < SHOWN_AS_SECONDS) return `${Math.round(seconds)} s`;
  return prettyMs(seconds * 1000, { unitCount: 2, secondsDecimalDigits: 0 });
}

/** How long it took and, since even a soak that passed may leave a few, how many pods were left undecided. */
export function extentOf({ seconds, pods, soak }: Result): string {
  return `${duration(seconds)}${soak ? soakExtent(soak) : ''}${pods?.undecided ? `, ${pods.undecided} of ${pods.seen} pods undecided` : ''}`;
}

function soakExtent(soak: NonNullable<Result['soak']>): string {
  const resumed = soak.resumes > 0 ? `, ${duration(soak.observedSeconds)} observed, resumed ${soak.resumes} ×` : '';
  const age = `cluster age ${duration(soak.clusterAgeSeconds)}${soak.clusters > 1 ? ` (the last of ${soak.clusters})` : ''}`;
  return ` in all${resumed}, ${age}, ${soak.lifecycles} pod lifecycles, ${soak.faults} faults`;
}

/** A moment since a result began, such as `+12.1s` or `+2d3h4m5.6s`. */
export function offset(seconds: number, digits = 1): string {
  const size = Math.abs(seconds);
  const text =
    size < SHOWN_AS_SECONDS
      ? `${size.toFixed(digits)}s`
      : prettyMs(size * 1000, { keepDecimalsOnWholeSeconds: true, secondsDecimalDigits: digits }).replaceAll(' ', '');
  return `${seconds < 0 ? '-' : '+'}${text}`;
}

export function findingOf({ invariant, message, count }: Violation): string {
  return `${invariant}: ${message}${count > 1 ? ` (${count} times)` : ''}`;
}

export function blameLine({ blame }: Violation): string | undefined {
  if (!blame) return undefined;
  const side = blame.side === 'driver' ? `the driver ${blame.driver}` : `Kubernetes, not the driver ${blame.driver},`;
  return `${side} broke its side of the CSI specification`;
}

/** What the findings do not already say: why there is no proof, why it was skipped, or how its command failed. */
export function reasonsOf({ verdict, reason, undecided, violations }: Result): string[] {
  if (verdict === 'passed') return [];
  const saidBelow =
    undecided.some((doubt) => reason.includes(doubt)) || (violations.length > 0 && verdict !== 'inconclusive');
  return [...new Set(saidBelow ? undecided : [reason, ...undecided])].filter(Boolean);
}

/** `kt-3f9a-worker2` is `worker2`. */
export const shortNode = (name: string): string => name.replace(/^.+-(?=(?:worker|control-plane)\d*$)/, '');

export const countsOf = (results: Result[]) =>
  VERDICTS.map((verdict) => ({ verdict, count: results.filter((result) => result.verdict === verdict).length })).filter(
    ({ count }) => count > 0,
  );

/** Such as `1 known, 3 passed`. */
export const tallyOf = (results: Result[]): string =>
  countsOf(results)
    .map(({ verdict, count }) => `${count} ${verdict}`)
    .join(', ') || 'no results';

/** The results worth reading in full: those that did not pass, with one cell standing for each finding of a sweep. */
export function notableOf(results: Result[], grids: Grid[]): Result[] {
  const examples = grids.flatMap(({ findings }) => findings.map(({ sightings }) => sightings[0]!.result));
  const shown = new Set([...outsideGrids(results), ...examples]);
  return results.filter((each) => each.verdict === 'inconclusive' || (each.verdict !== 'passed' && shown.has(each)));
}

export const worstFirst = (results: Result[]): Result[] =>
  results.toSorted((a, b) => VERDICTS.indexOf(a.verdict) - VERDICTS.indexOf(b.verdict));

export const worstViolationsOf = ({ violations }: Result): Violation[] =>
  violations.toSorted((a, b) => VERDICTS.indexOf(verdictOf(a)) - VERDICTS.indexOf(verdictOf(b)));

export const NOTHING_RAN = 'Nothing ran, which is not a success.';
