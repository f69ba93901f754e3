import { setTimeout as sleep } from 'node:timers/promises';
import type { V1Namespace, V1Pod } from '@kubernetes/client-node';
import { labelQuery, ownsNamespace, PRIORITY_CLASSES, type Installation } from './objects.ts';
import { itemsAt, remove, type Requester } from './requests.ts';

const TIMING = { pollMs: 500, podsMs: 20_000, namespaceMs: 60_000 };

const agentsOf = (api: Requester, { name, namespace }: Installation): Promise<V1Pod[]> =>
  itemsAt(api, 'the agents', `/api/v1/namespaces/${namespace}/pods?${labelQuery(name)}`);

/** Removes whatever there is of it, and waits until that has gone. */
export async function uninstall(
  api: Requester,
  installation: Installation,
  note: (line: string) => void,
  timing = TIMING,
): Promise<void> {
  const { name, namespace } = installation;
  async function leftAfter<Item>(ms: number, list: () => Promise<Item[]>): Promise<Item[]> {
    for (const until = performance.now() + ms; ; await sleep(timing.pollMs)) {
      const left = await list();
      if (left.length === 0 || performance.now() >= until) return left;
    }
  }

  const daemonSet = `/apis/apps/v1/namespaces/${namespace}/daemonsets/${name}`;
  await remove(api, `the DaemonSet ${name}`, daemonSet, { propagationPolicy: 'Background' });
  if (ownsNamespace(installation)) await remove(api, `the namespace ${name}`, `/api/v1/namespaces/${name}`);
  // A node that is down would keep its pod, and so the namespace, for ever.
  for (const { metadata } of await leftAfter(timing.podsMs, () => agentsOf(api, installation))) {
    const pod = `/api/v1/namespaces/${namespace}/pods/${metadata!.name}`;
    await remove(api, `the agent ${metadata!.name}`, pod, { gracePeriodSeconds: 0 });
  }
  await remove(api, `the PriorityClass ${name}`, `${PRIORITY_CLASSES}/${name}`);
  if (!ownsNamespace(installation)) return;
  const namespaces = () => itemsAt<V1Namespace>(api, 'namespaces', `/api/v1/namespaces?${labelQuery(name)}`);
  const [stuck] = await leftAfter(timing.namespaceMs, namespaces);
  const why = stuck?.status?.conditions?.find(({ status }) => status === 'True')?.message;
  if (stuck) note(`The agents are gone, and the namespace ${name} is still Terminating${why ? `: ${why}` : ''}`);
}
