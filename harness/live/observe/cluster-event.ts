import { json } from 'node:stream/consumers';
import type { V1NodeList } from '@kubernetes/client-node';
import pRetry from 'p-retry';
import type { Cluster } from '../cluster/types.ts';
import { EnvironmentError, messageOf } from '../../errors.ts';
import type { Untimed } from '../../history/events.ts';
import type { ApiConnection } from '../cluster/api.ts';

const DEADLINE_MS = 10_000;
const RETRY = { retries: 4, minTimeout: 250 };

export async function describeCluster(cluster: Cluster, api: ApiConnection, flags: string[]): Promise<Untimed> {
  const listNodes = async () =>
    (await json(await api.get('/api/v1/nodes', AbortSignal.timeout(DEADLINE_MS)))) as V1NodeList;
  const { items } = await pRetry(listNodes, RETRY).catch((cause: unknown) => {
    throw new EnvironmentError(`Cannot list the nodes of ${cluster.name}: ${messageOf(cause)}`, { cause });
  });
  const { name, kubernetes, createdAt, settings } = cluster;
  const runtime = items.map(({ status }) => status?.nodeInfo?.containerRuntimeVersion).find(Boolean) ?? 'unknown';
  const nodes = [cluster.controlPlane, ...cluster.workers].map((node) => ({ name: node.name, role: node.role }));
  return { kind: 'cluster', name, kubernetes, runtime, createdAt, nodes, settings, flags };
}
