// How the harness writes to a cluster. It reads from the history.
import type { ApiException } from '@kubernetes/client-node';
import pRetry from 'p-retry';
import { EnvironmentError, messageOf } from '../../../errors.ts';
import { LONGEST_RESTART_DELAY } from '../../../judging/kubernetes/timers.ts';
import type { World } from '../../../judging/world/world.ts';

const RETRY_FOR_MS = 90_000;
/** A kubelet that is backing off starts an API server every five minutes, and this gives it three tries. */
export const LONGEST_API_OUTAGE = 3 * LONGEST_RESTART_DELAY;
/** A new namespace refuses pods until the controllers have given it a service account and, before 1.24, its token. */
const NOT_READY_YET = /No API token found|error looking up service account|serviceaccount .* not found/;
/** An API server that has just restarted refuses even its administrator, until it has read the roles again. */
const ROLES_NOT_READ_YET = /^403 .* is forbidden: User .* cannot /;

export const [NOT_FOUND, CONFLICT, TOO_MANY_REQUESTS] = [404, 409, 429];

/** The history has an open gap in its watches. */
export const isApiAway = ({ conditions }: World): boolean => conditions.until('observer-blind') === Infinity;

interface SendOptions {
  signal: AbortSignal;
  expected?: number[];
  /** The time for which this shows the API server to be away does not count against the request. */
  world?: World;
  retryForMs?: number;
}

/**
 * Sends a request, again if it did not get through. Gives the status code in place of an answer if it is one of
 * `expected`. A create whose answer was lost meets its own object when repeated, and that is no failure.
 */
export async function send<Answer>(
  what: string,
  request: () => Promise<Answer>,
  { signal, expected = [], world, retryForMs = RETRY_FOR_MS }: SendOptions,
): Promise<Answer | number> {
  const attempt = (attemptNumber: number) =>
    request().catch((error: unknown) => {
      const code = isRefusal(error) ? error.code : 0;
      if (expected.includes(code) || (code === CONFLICT && attemptNumber > 1)) return code;
      throw error;
    });
  let countedFrom = performance.now();
  function shouldRetry({ error }: { error: Error }): boolean {
    if (world && isApiAway(world)) countedFrom = performance.now();
    return isPassing(error) && performance.now() - countedFrom < retryForMs;
  }
  try {
    const timing = {
      retries: Infinity,
      maxRetryTime: LONGEST_API_OUTAGE + retryForMs,
      minTimeout: 100,
      maxTimeout: 2000,
    };
    return await pRetry(attempt, { ...timing, signal, shouldRetry });
  } catch (error) {
    signal.throwIfAborted();
    throw new EnvironmentError(`Could not ${what}: ${explain(error)}`, { cause: error });
  }
}

/** The library's `ApiException`, known without loading the library. Node's own errors have words for codes. */
const isRefusal = (error: unknown): error is ApiException<unknown> =>
  error instanceof Error && 'body' in error && 'code' in error && typeof error.code === 'number';

const isPassing = (error: Error): boolean =>
  !isRefusal(error) ||
  error.code >= 500 ||
  error.code === TOO_MANY_REQUESTS ||
  [NOT_READY_YET, ROLES_NOT_READ_YET].some((pattern) => pattern.test(explain(error)));

function explain(error: unknown): string {
  if (!isRefusal(error)) return messageOf(error);
  const body = typeof error.body === 'string' ? error.body : JSON.stringify(error.body);
  try {
    return `${error.code} ${(JSON.parse(body) as { message?: string }).message ?? body}`;
  } catch {
    // A proxy answers in plain text.
    return `${error.code} ${body}`;
  }
}
