// Which stretches of a history a result shows, and how much of each is gathered.
import type { Result } from '../../judge/results.ts';
import { worstFirst, worstViolationsOf } from '../wording.ts';
import type { Plan } from './window.ts';

/** These bound the memory. What fits on the page is decided once all is gathered. */
const ALL_BYTES = 300_000_000;
const TIMELINE_BYTES = 2_000_000;
/** More would not fit on the page. */
const MAX_DRAWN = 1000;
const MAX_WINDOWS = 20;
const MARGIN_MS = 15_000;
const LONGEST_LEAD_MS = 15 * 60_000;
/** A soak or watch without findings is drawn whole if it is no longer than this. */
const WHOLE_RUN_SECONDS = 600;

/** The results that get timelines, and the bytes for each, allowing for a window around each violation. */
export function shareOut(results: Result[]): { drawn: Set<Result>; bytes: number } {
  const drawn = worstFirst(results).slice(0, MAX_DRAWN);
  const windows = drawn.reduce((sum, { violations }) => sum + (Math.min(violations.length, MAX_WINDOWS) || 1), 0);
  return { drawn: new Set(drawn), bytes: Math.min(TIMELINE_BYTES, ALL_BYTES / windows) };
}

/** A scenario is drawn from its beginning. Its `end` event sets `to`. */
export function planWhole(result: Result, origin: number, bytes: number): Plan {
  const marks = marksOf(result, origin);
  return { run: result.run, origin, from: origin, to: Infinity, marks, bytes, ownOnly: true };
}

/** A run that may last for days is drawn only around its violations. */
export function planWindows(result: Result, origin: number, bytes: number): Plan[] {
  const marks = marksOf(result, origin);
  if (marks.length === 0 && result.seconds <= WHOLE_RUN_SECONDS)
    return [{ ...planWhole(result, origin, bytes), everything: true, ownOnly: false }];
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
