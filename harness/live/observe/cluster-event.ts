import type { V1NodeList } from '@kubernetes/client-node';
import pRetry from 'p-retry';
import type { Cluster } from '../cluster/types.ts';
import { EnvironmentError, messageOf } from '../../errors.ts';
import type { Untimed } from '../../history/events.ts';
import { getJson, type ApiConnection } from '../cluster/api.ts';
import { refuseOtherRuntimes } from '../cluster/other-runtimes.ts';

/** They come from the audit log, the kernel's log, the proxies, a ledger, the kubelets' own API, or the harness's own deeds. */
export const NOT_IN_EXISTING = [
  'audit',
  'write',
  'call',
  'plugin',
  'exit',
  'reaped',
  'oom',
  'probe',
  'ledger',
  'kubelet',
  'over-limit',
  'pressure',
  'fault',
  'disk',
];
const RETRY = { retries: 4, minTimeout: 250 };

export async function describeCluster(cluster: Cluster, api: ApiConnection, flags: string[]): Promise<Untimed> {
  const listNodes = () => getJson<V1NodeList>(api, '/api/v1/nodes');
  const { items } = await pRetry(listNodes, RETRY).catch((cause: unknown) => {
    throw new EnvironmentError(`Cannot list the nodes of ${cluster.name}: ${messageOf(cause)}`, { cause });
  });
  const { name, kubernetes, createdAt, settings } = cluster;
  const all = cluster.existing?.nodes ?? [cluster.controlPlane, ...cluster.workers];
  const nodes = all.map((node) => ({ name: node.name, role: node.role }));
  const observed = items.filter(({ metadata }) => nodes.some((node) => node.name === metadata?.name));
  const runtime = observed.map(({ status }) => status?.nodeInfo?.containerRuntimeVersion).find(Boolean) ?? 'unknown';
  refuseOtherRuntimes(observed);
  const existing = cluster.existing && { lacks: NOT_IN_EXISTING, namespaces: cluster.existing.namespaces };
  return {
    kind: 'cluster',
    name,
    kubernetes,
    runtime,
    createdAt,
    nodes,
    settings,
    flags,
    ...(existing && { existing }),
  };
}
