import { json } from 'node:stream/consumers';
import { EVICTION_CHECK } from '../../judging/kubernetes/timers.ts';
import type { ApiConnection } from '../cluster/api.ts';

/** The statistics that a kubelet evicts by. */
export async function summaryOf(api: ApiConnection, node: string, ending: AbortSignal): Promise<unknown> {
  const path = `/api/v1/nodes/${encodeURIComponent(node)}/proxy/stats/summary`;
  return json(await api.get(path, AbortSignal.any([ending, AbortSignal.timeout(EVICTION_CHECK)])));
}
