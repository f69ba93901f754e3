import { setTimeout as sleep } from 'node:timers/promises';

/** A longer timer would fire at once. */
const LONGEST_TIMER_MS = 2 ** 31 - 1;

/** Aborts once that much time has passed, and with no limit never. */
export function timeLimit(ms = Infinity): AbortSignal {
  const limit = new AbortController();
  void (async () => {
    for (let left = ms; left > 0; left -= LONGEST_TIMER_MS)
      await sleep(Math.min(left, LONGEST_TIMER_MS), undefined, { ref: false });
    limit.abort();
  })();
  return limit.signal;
}
