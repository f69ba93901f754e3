// Which stretches of a history a result shows, and how much of the page each may take.
import type { Result } from '../../judge/results.ts';
import { worstViolationsOf } from '../wording.ts';
import type { Plan } from './window.ts';

/** For all timelines together. The rest of 10 MB is for findings and charts. */
const PAGE_BYTES = 6_000_000;
const TIMELINE_BYTES = 600_000;
/** A timeline with a violation gets this many times the room of one without. */
const VIOLATION_WEIGHT = 4;
const MAX_WINDOWS = 20;
const MARGIN_MS = 15_000;
const LONGEST_LEAD_MS = 15 * 60_000;
/** A soak or watch without findings is drawn whole if it is no longer than this. */
const WHOLE_RUN_SECONDS = 600;

/** The bytes for each unit of weight. It allows for any result turning out to need a window for each violation. */
export function shareOf(results: Result[]): number {
  const weights = results.map(({ violations }) => Math.min(violations.length, MAX_WINDOWS) * VIOLATION_WEIGHT || 1);
  return PAGE_BYTES / weights.reduce((sum, weight) => sum + weight, 0);
}

/** A scenario is drawn from its beginning. Its `end` event sets `to`. */
export function planWhole(result: Result, origin: number, share: number): Plan {
  const marks = marksOf(result, origin);
  const bytes = Math.min(TIMELINE_BYTES, share * (marks.length * VIOLATION_WEIGHT || 1));
  return { run: result.run, origin, from: origin, to: Infinity, marks, bytes, ownOnly: true };
}

/** A run that may last for days is drawn only around its violations. */
export function planWindows(result: Result, origin: number, share: number): Plan[] {
  const marks = marksOf(result, origin);
  if (marks.length === 0 && result.seconds <= WHOLE_RUN_SECONDS)
    return [{ ...planWhole(result, origin, share), everything: true, ownOnly: false }];
  const bytes = Math.min(TIMELINE_BYTES, share * VIOLATION_WEIGHT);
  return marks.map((mark) => {
    const first = mark.violation.timeline.reduce(
      (least, { seconds }) => Math.min(least, origin + seconds * 1000),
      mark.t,
    );
    const from = Math.max(first - MARGIN_MS, mark.t - LONGEST_LEAD_MS, Math.min(origin, mark.t));
    return { run: result.run, origin, from, to: mark.t + MARGIN_MS, marks: [mark], bytes };
  });
}

/** Where there are too many, new bugs go before known ones. */
function marksOf(result: Result, origin: number) {
  return worstViolationsOf(result)
    .slice(0, MAX_WINDOWS)
    .map((violation) => ({ t: origin + Date.parse(violation.at) - Date.parse(result.startedAt), violation }))
    .sort((a, b) => a.t - b.t);
}
