import type { V1NodeList } from '@kubernetes/client-node';
import pRetry from 'p-retry';
import type { Cluster } from '../cluster/types.ts';
import { EnvironmentError, messageOf } from '../../errors.ts';
import type { Untimed } from '../../history/events.ts';
import { getJson, type ApiConnection } from '../cluster/api.ts';

const RETRY = { retries: 4, minTimeout: 250 };

export async function describeCluster(cluster: Cluster, api: ApiConnection, flags: string[]): Promise<Untimed> {
  const listNodes = () => getJson<V1NodeList>(api, '/api/v1/nodes');
  const { items } = await pRetry(listNodes, RETRY).catch((cause: unknown) => {
    throw new EnvironmentError(`Cannot list the nodes of ${cluster.name}: ${messageOf(cause)}`, { cause });
  });
  const { name, kubernetes, createdAt, settings } = cluster;
  const runtime = items.map(({ status }) => status?.nodeInfo?.containerRuntimeVersion).find(Boolean) ?? 'unknown';
  const nodes = [cluster.controlPlane, ...cluster.workers].map((node) => ({ name: node.name, role: node.role }));
  return { kind: 'cluster', name, kubernetes, runtime, createdAt, nodes, settings, flags };
}
