import type { V1NodeList } from '@kubernetes/client-node';
import pRetry from 'p-retry';
import type { Cluster } from '../cluster/types.ts';
import { EnvironmentError, messageOf } from '../../errors.ts';
import type { Untimed } from '../../history/events.ts';
import { parseRuntime, RUNTIME_NAMES } from '../../judging/kubernetes/runtime.ts';
import { getJson, type ApiConnection } from '../cluster/api.ts';

const RETRY = { retries: 4, minTimeout: 250 };

export async function describeCluster(cluster: Cluster, api: ApiConnection, flags: string[]): Promise<Untimed> {
  const listNodes = () => getJson<V1NodeList>(api, '/api/v1/nodes');
  const { items } = await pRetry(listNodes, RETRY).catch((cause: unknown) => {
    throw new EnvironmentError(`Cannot list the nodes of ${cluster.name}: ${messageOf(cause)}`, { cause });
  });
  const { name, kubernetes, createdAt, settings } = cluster;
  const runtime = items.map(({ status }) => status?.nodeInfo?.containerRuntimeVersion).find(Boolean) ?? 'unknown';
  const other = items.find(({ status }) => !isObservable(status?.nodeInfo?.containerRuntimeVersion));
  if (other) {
    throw new EnvironmentError(
      `${other.metadata?.name} runs ${other.status?.nodeInfo?.containerRuntimeVersion}, and only ${RUNTIME_NAMES.join(' and ')} can be observed`,
    );
  }
  const nodes = [cluster.controlPlane, ...cluster.workers].map((node) => ({ name: node.name, role: node.role }));
  return { kind: 'cluster', name, kubernetes, runtime, createdAt, nodes, settings, flags };
}

/** A kubelet that cannot reach its runtime calls the version `Unknown`, and a node that has just registered has none. */
const isObservable = (reported: string | undefined) =>
  !reported || reported.startsWith('Unknown') || RUNTIME_NAMES.some((name) => name === parseRuntime(reported).name);
