// How each fault is undone. Healing goes on through an interruption, so nothing here uses the script's signal.
import type { V1Node, V1Taint } from '@kubernetes/client-node';
import pRetry from 'p-retry';
import type { ClusterNode } from '../../cluster/types.ts';
import type { Daemon, EventOf } from '../../../history/events.ts';
import { OUT_OF_SERVICE } from '../../../judging/kubernetes/taints.ts';
import { LONG_PATIENCE, type RunningScript } from '../running-script.ts';
import { CONFLICT, NOT_FOUND, send } from '../workloads/api.ts';
import { NOT_CUT_OFF, RECONNECT } from './partition.ts';

export const LABEL = 'kube-teardown.test/chosen';
export const DEAD_API_GROUP = 'dead.kube-teardown.test';

export type FaultName = keyof typeof REMEDIES;
type Known = Omit<EventOf<'fault'>, 't' | 'kind' | 'stage' | 'node'> & { node: string };
export type FaultRecord = Known & { name: FaultName };
type Remedy = (script: RunningScript, fault: Known) => Promise<unknown>;

/** The path of a mount made behind Kubernetes' back. */
export const strayMountPath = (id: string): string => `/mnt/${id}`;

const nothingToUndo: Remedy = async () => {};

const startDaemons: Remedy = async (script, { name, node, daemons = [] }) => {
  for (const daemon of daemons) {
    const { state, pid } = script.world.node(node).daemons.get(daemon) ?? {};
    // The history trails the node, so it may not show yet a pause that was cut short.
    const mayBePaused = state === 'paused' || (name === 'pause' && state === 'running');
    if (mayBePaused) await script.exec({ name: node }, ['kill', '-CONT', String(pid)]);
    if (daemon === 'kubelet' || daemon === 'containerd')
      await script.exec({ name: node }, ['systemctl', 'start', daemon]);
    await daemonRuns(script, node, daemon);
  }
};

export const REMEDIES = {
  stop: startDaemons,
  kill: startDaemons,
  pause: startDaemons,
  restart: startDaemons,
  restore: startDaemons,
  'kill-sandbox': nothingToUndo,
  'corrupt-volume-data': nothingToUndo,
  'hold-mount': (script, { id, node }) => attempt(script, node, ['systemctl', 'stop', id], /not loaded/),
  'stray-mount': (script, { id, node }) =>
    attempt(script, node, ['umount', strayMountPath(id)], /not mounted|no mount point|No such/),
  'catch-calls': async (script, { id, node }) => {
    script.observed.attacher.disarm(id);
    await script.observed.recording.agent(node).disarm({ id });
  },
  'stop-driver': (script, { node }) => script.observed.recording.agent(node).setDriver({ running: true }),
  partition: async (script, { node }) => {
    await attempt(script, node, RECONNECT, NOT_CUT_OFF);
    const reconnected = async () => {
      if (!(await reachesApi(script, node))) throw new Error(`${node} still cannot reach the API server`);
    };
    await pRetry(reconnected, { retries: 20, maxTimeout: 1000, signal: script.observed.broken });
  },
  'kill-node': async (script, { node }) => {
    const target = nodeNamed(script, node);
    if (!(await target.isRunning())) await target.start();
    await script.observed.recording.caughtUp();
    await daemonRuns(script, node, 'kubelet');
  },
  'other-kubelet': async (script, { node }) => {
    await nodeNamed(script, node).installKubelet();
    await restartDaemon(script, node, 'kubelet');
  },
  'out-of-service': (script, { node }) =>
    editTaints(script, node, (taints) => taints.filter(({ key }) => key !== OUT_OF_SERVICE)),
  cordon: (script, { node }) => patchNode(script, node, { spec: { unschedulable: null } }),
  label: (script, { node }) => patchNode(script, node, { metadata: { labels: { [LABEL]: null } } }),
  'dead-apiservice': ({ observed: { api, broken } }) =>
    send('remove the APIService', () => api.registration.deleteAPIService({ name: `v1.${DEAD_API_GROUP}` }), {
      signal: broken,
      expected: [NOT_FOUND],
    }),
} satisfies Record<string, Remedy>;

export async function daemonRuns(
  script: RunningScript,
  node: string,
  daemon: Daemon,
  otherThan?: number,
): Promise<void> {
  const runs = () => {
    const { state, pid } = script.world.node(node).daemons.get(daemon) ?? {};
    return state === 'running' && pid !== otherThan;
  };
  await script.until(`${daemon} runs on ${node}`, runs, LONG_PATIENCE, script.observed.broken);
}

export async function restartDaemon(script: RunningScript, node: string, daemon: Daemon): Promise<void> {
  const before = script.world.node(node).daemons.get(daemon)?.pid;
  await script.exec({ name: node }, ['systemctl', 'restart', daemon]);
  await daemonRuns(script, node, daemon, before);
}

export async function reachesApi(script: RunningScript, node: string): Promise<boolean> {
  const argv = [
    'kubectl',
    '--kubeconfig=/etc/kubernetes/kubelet.conf',
    '--request-timeout=2s',
    'get',
    '--raw=/healthz',
  ];
  return (await script.observed.recording.agent(node).run({ argv: ['timeout', '4', ...argv] })).exitCode === 0;
}

export function patchNode(
  { observed: { api, broken } }: RunningScript,
  name: string,
  body: object,
  expected?: number[],
): Promise<V1Node | number> {
  return send(`change node ${name}`, () => api.core.patchNode({ name, body }, api.mergePatch), {
    signal: broken,
    expected,
  });
}

/** Taints are one list that controllers write to as well, so this repeats until nobody came between. */
export async function editTaints(
  script: RunningScript,
  name: string,
  edit: (taints: V1Taint[]) => V1Taint[],
): Promise<void> {
  const { api, broken } = script.observed;
  const once = async () => {
    const { metadata, spec } = await api.core.readNode({ name });
    const body = {
      metadata: { resourceVersion: metadata?.resourceVersion },
      spec: { taints: edit(spec?.taints ?? []) },
    };
    if ((await patchNode(script, name, body, [CONFLICT])) === CONFLICT)
      throw new Error(`the taints of ${name} keep changing`);
  };
  await pRetry(once, { retries: 10, minTimeout: 50, maxTimeout: 1000, signal: broken });
}

const nodeNamed = ({ observed: { cluster } }: RunningScript, name: string): ClusterNode =>
  cluster.workers.find((worker) => worker.name === name) ?? cluster.controlPlane;

/** Runs a command that fails, with this message, if there is nothing to undo. */
async function attempt(script: RunningScript, name: string, argv: string[], alreadyDone: RegExp): Promise<void> {
  await script.exec({ name }, argv).catch((error: Error) => {
    if (!alreadyDone.test(error.message)) throw error;
  });
}
