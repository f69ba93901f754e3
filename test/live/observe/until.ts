import { setTimeout as sleep } from 'node:timers/promises';

/** The test's own deadline ends the wait, through its signal. */
export async function until(signal: AbortSignal, condition: () => unknown): Promise<void> {
  while (!(await condition())) await sleep(5, undefined, { signal });
}
