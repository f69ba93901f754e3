// Fetches the statistics that a kubelet evicts by, once a period for all that have a use for them.
import { json } from 'node:stream/consumers';
import type { Event } from '../../history/events.ts';
import { EVICTION_CHECK } from '../../judging/kubernetes/timers.ts';
import type { ApiConnection } from '../cluster/api.ts';

export interface SummaryUser {
  hear(event: Event): void;
  /** The nodes whose summary it wants now, each once, and what it will do with the answer. */
  wants(): { node: string; read: (answer: unknown) => void | Promise<void> }[];
}

/** Gives a listener for the history's events. */
export function summaryReader(api: ApiConnection, ending: AbortSignal, users: SummaryUser[]) {
  let askedAt = -Infinity;

  async function summaryOf(node: string): Promise<unknown> {
    const path = `/api/v1/nodes/${encodeURIComponent(node)}/proxy/stats/summary`;
    return json(await api.get(path, AbortSignal.any([ending, AbortSignal.timeout(EVICTION_CHECK)])));
  }

  return (event: Event): void => {
    for (const user of users) user.hear(event);
    if (event.kind !== 'tick' || event.t - askedAt < EVICTION_CHECK) return;
    const answers = new Map<string, Promise<unknown>>();
    for (const { node, read } of users.flatMap((user) => user.wants())) {
      askedAt = event.t;
      const answer = answers.get(node) ?? summaryOf(node);
      answers.set(node, answer);
      // Only what is seen again and again is judged, so a kubelet that does not answer is blamed for nothing.
      answer.then(read).catch(() => {});
    }
  };
}
