import type { V1Node, V1NodeList, V1ServiceAccount } from '@kubernetes/client-node';
import pRetry from 'p-retry';
import { EnvironmentError, messageOf } from '../../../../errors.ts';
import { UNREADY_TAINTS } from '../../../../judging/kubernetes/taints.ts';
import { atLeast } from '../../../../judging/kubernetes/version.ts';
import { type ClusterRecord, kubeconfigOf, nodeNames } from '../host/record.ts';
import { connect, getJson } from '../../api.ts';

const READY_TIMEOUT_MS = 300_000;
const POLL_MS = 250;

/** Until every node is Ready, and the default namespace can have a pod. Taints go at the controller's next pass. */
export function untilUsable(record: ClusterRecord, signal: AbortSignal, timeoutMs = READY_TIMEOUT_MS): Promise<void> {
  const kubeconfig = kubeconfigOf(record);
  return untilNoObstacle(signal, timeoutMs, async () => {
    const { items } = await read<V1NodeList>(kubeconfig, '/api/v1/nodes');
    for (const name of nodeNames(record)) {
      const node = items.find(({ metadata }) => metadata?.name === name);
      const obstacle = node ? whyNotReady(node) : `${name} has not registered`;
      if (obstacle) return obstacle;
    }
    const account = await read<V1ServiceAccount>(kubeconfig, '/api/v1/namespaces/default/serviceaccounts/default');
    const usable = atLeast(record.kubernetes, '1.24') || account.secrets?.length;
    return usable ? undefined : 'the default service account has no token';
  });
}

/** A node that was down only briefly never stopped being shown as Ready, so this waits for word from its new kubelet. */
export async function untilRejoined(kubeconfig: string, name: string, since: Date, signal: AbortSignal): Promise<void> {
  const waiting = untilNoObstacle(signal, READY_TIMEOUT_MS, async () => {
    const node = await read<V1Node>(kubeconfig, `/api/v1/nodes/${name}`);
    const heard = new Date(readyCondition(node)?.lastHeartbeatTime ?? 0) >= since;
    return heard ? (whyNotReady(node) ?? whyTainted(node)) : `${name} has not reported since it booted`;
  });
  // A run that is being cut short still heals its faults, but need not see them through.
  await waiting.catch((error: unknown) => {
    if (!signal.aborted) throw error;
  });
}

const readyCondition = (node: V1Node) => node.status?.conditions?.find(({ type }) => type === 'Ready');

function whyNotReady(node: V1Node) {
  const ready = readyCondition(node);
  return ready?.status === 'True' ? undefined : `${node.metadata?.name} is not Ready: ${ready?.message}`;
}

function whyTainted(node: V1Node) {
  const taint = node.spec?.taints?.find(({ key }) => UNREADY_TAINTS.includes(key));
  return taint && `${node.metadata?.name} has the taint ${taint.key}`;
}

async function untilNoObstacle(signal: AbortSignal, timeoutMs: number, look: () => Promise<string | undefined>) {
  const attempt = async () => {
    const obstacle = await look().catch(messageOf);
    if (obstacle !== undefined) throw new EnvironmentError(`After ${timeoutMs / 1000} s, ${obstacle}`);
  };
  await pRetry(attempt, { retries: Infinity, maxRetryTime: timeoutMs, minTimeout: POLL_MS, factor: 1, signal });
}

async function read<T>(kubeconfig: string, path: string): Promise<T> {
  const api = await connect(kubeconfig);
  return getJson<T>(api, path).finally(api.close);
}
