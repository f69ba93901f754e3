// What an administrator does to a Node object.
import type { V1Taint } from '@kubernetes/client-node';
import pRetry from 'p-retry';
import { OUT_OF_SERVICE } from '../../../judging/kubernetes/taints.ts';
import { SECOND } from '../../../judging/kubernetes/timers.ts';
import type { ClusterNode } from '../../cluster/types.ts';
import { driverPods, isOfDaemonSet } from '../script/driver.ts';
import { NeverSeen, PATIENCE, type RunningScript } from '../script/running-script.ts';
import { CONFLICT, send } from '../script/send.ts';
import { Pod } from '../workloads/pod.ts';
import { lasting, type Fault, type FaultDefinition } from './definition.ts';

const LABEL = 'kube-teardown.test/chosen';
/** Nothing in the history says when a budget has room again, so a drain asks again, as kubectl does. */
const EVICTION_RETRY = 1 * SECOND;

export interface Drain extends Fault {
  evicted: Pod[];
  /** A disruption budget turned at least one eviction down. */
  wasRefused(): Promise<void>;
}

export const cordon = lasting({
  summary: 'Marks a node unschedulable.',
  recordedAs: 'cordon',
  reach: 'node',
  parameters: ['node'],
  plan: (script, node: ClusterNode) => ({
    node,
    detail: `cordoned ${node.name}`,
    act: () => patchNode(script, node.name, { spec: { unschedulable: true } }),
    confirm: () => script.until(`${node.name} is cordoned`, () => script.world.node(node.name).record?.unschedulable),
  }),
  heal: (script, { node }) => patchNode(script, node, { spec: { unschedulable: null } }),
});

export const drain = lasting({
  ...cordon,
  summary: 'Cordons a node and evicts its pods. Healing uncordons it.',
  plan: (script, node: ClusterNode) => ({
    ...cordon.plan(script, node),
    handle: (fault) => evictAll(script, node, fault),
  }),
});

export const label = lasting({
  summary: 'Gives a node a label for a pod to select.',
  recordedAs: 'label',
  reach: 'node',
  parameters: ['node'],
  plan: (script, node: ClusterNode) => ({
    node,
    detail: `labelled ${node.name}`,
    act: () => patchNode(script, node.name, { metadata: { labels: { [LABEL]: node.name } } }),
    confirm: () =>
      script.send(`see the label of ${node.name}`, async () => {
        const { metadata } = await script.observed.api.core.readNode({ name: node.name });
        if (metadata?.labels?.[LABEL] !== node.name) throw new Error('it is not there');
      }),
    handle: (fault) => ({ ...fault, selector: { [LABEL]: node.name } }),
  }),
  heal: (script, { node }) => patchNode(script, node, { metadata: { labels: { [LABEL]: null } } }),
});

export const markOutOfService = tainting(
  { summary: 'Gives a node the out-of-service taint.', recordedAs: 'out-of-service' },
  { key: OUT_OF_SERVICE, value: 'nodeshutdown', effect: 'NoExecute' },
  'out of service',
);

export const taintNoExecute = tainting(
  { summary: 'Gives a node the NoExecute taint `kube-teardown.test/leave`.', recordedAs: 'taint' },
  { key: 'kube-teardown.test/leave', effect: 'NoExecute' },
  'NoExecute',
);

function tainting(names: Pick<FaultDefinition, 'summary' | 'recordedAs'>, taint: V1Taint, how: string) {
  return lasting({
    ...names,
    reach: 'node',
    parameters: ['node'],
    plan: (script, node: ClusterNode) => ({
      node,
      detail: `taint ${node.name} ${how}`,
      act: () => setTaint(script, node.name, taint, true),
      confirm: () =>
        script.until(`${node.name} has the taint`, () =>
          script.world.node(node.name).record?.taints.includes(taint.key),
        ),
    }),
    heal: (script, { node }) => setTaint(script, node, taint, false),
  });
}

async function evictAll(script: RunningScript, node: ClusterNode, cordoned: Fault): Promise<Drain> {
  // kubectl leaves a DaemonSet's pods. Without a CSI node plugin, however it is deployed, the others could not go.
  const plugins = driverPods(script.world, 'node');
  const evicted = [...script.world.pods.values()]
    .filter((pod) => !isOfDaemonSet(pod) && !plugins.includes(pod))
    .filter((pod) => pod.node?.name === node.name && pod.record && !pod.record.mirrorOf && pod.goneAt === undefined)
    .map((state) => new Pod(script, state));
  const givenUpAt = script.world.now + PATIENCE;
  let refusals = 0;
  const evict = async (pod: Pod) => {
    while (!(await pod.evict())) {
      refusals += 1;
      if (script.world.now > givenUpAt) throw new NeverSeen(`the eviction of pod ${pod.name} is allowed`);
      const retryAt = script.world.now + EVICTION_RETRY;
      await script.until(`the disruption budget allows for pod ${pod.name}`, () => script.world.now >= retryAt);
    }
  };
  await Promise.all(evicted.map(evict));
  const wasRefused = async () => {
    await script.witness('a disruption budget refused an eviction', () => refusals > 0, 0);
  };
  return { ...cordoned, evicted, wasRefused };
}

const patchNode = ({ observed: { api, broken } }: RunningScript, name: string, body: object, expected?: number[]) =>
  send(`change node ${name}`, () => api.core.patchNode({ name, body }, api.mergePatch), { signal: broken, expected });

/** Taints are one list that controllers write to as well, so this repeats until nobody came between. */
export async function setTaint(script: RunningScript, name: string, taint: V1Taint, on: boolean): Promise<void> {
  const { api, broken } = script.observed;
  const once = async () => {
    const { metadata, spec } = await api.core.readNode({ name });
    const taints = [...(spec?.taints ?? []).filter(({ key }) => key !== taint.key), ...(on ? [taint] : [])];
    const body = { metadata: { resourceVersion: metadata?.resourceVersion }, spec: { taints } };
    if ((await patchNode(script, name, body, [CONFLICT])) === CONFLICT)
      throw new Error(`the taints of ${name} keep changing`);
  };
  await pRetry(once, { retries: 10, minTimeout: 50, maxTimeout: 1000, signal: broken });
}
