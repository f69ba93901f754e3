import { UsageError } from '../errors.ts';

const DEFAULT_SECONDS = 30;
const MOST_SECONDS = 86_400;

/** How long a user's module may take to load. A timer or a socket of its own could keep it waiting for ever. */
export function loadLimit(): { ms: number; reason: string } {
  const typed = process.env.KUBE_TEARDOWN_LOAD_SECONDS;
  const seconds = Number(typed || DEFAULT_SECONDS);
  if (!(seconds > 0 && seconds <= MOST_SECONDS))
    throw new UsageError(`KUBE_TEARDOWN_LOAD_SECONDS must be above 0 and at most ${MOST_SECONDS}, got "${typed}"`);
  const reason = `a top-level await has not settled after ${seconds} s. If it needs longer, set KUBE_TEARDOWN_LOAD_SECONDS.`;
  return { ms: seconds * 1000, reason };
}
