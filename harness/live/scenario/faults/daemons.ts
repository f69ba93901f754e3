// Faults on the kubelet, the runtime and the controller manager.
import type { Daemon } from '../../../history/events.ts';
import type { ClusterNode } from '../../cluster/types.ts';
import { LONG_PATIENCE, type RunningScript } from '../script/running-script.ts';
import { Skip } from '../script/skip.ts';
import { lasting, momentary, type FaultRecord } from './definition.ts';

type Unit = 'kubelet' | 'containerd';
type Verb = 'stop' | 'pause' | 'restart' | 'kill';

const TITLES = { kubelet: 'kubelet', containerd: "runtime's" };

export const stop = (unit: Unit) =>
  lasting({ ...onUnit('stop', unit), summary: `Stops the ${TITLES[unit]} service.`, outage: true });

export const pause = (unit: Unit) =>
  lasting({ ...onUnit('pause', unit), summary: `Freezes the ${TITLES[unit]} process with SIGSTOP.`, outage: true });

export const restart = (unit: Unit) =>
  momentary({ ...onUnit('restart', unit), summary: `Restarts the ${TITLES[unit]} service.` });

export const kill = (unit: Unit) =>
  momentary({
    ...onUnit('kill', unit),
    summary: `Sends the ${TITLES[unit]} process SIGKILL, and lets systemd start another.`,
  });

export const restartControllerManager = momentary({
  summary: 'Sends the controller manager SIGKILL, and lets its kubelet start another.',
  recordedAs: 'kill',
  reach: 'control-plane',
  parameters: [],
  plan: (script) => onDaemon(script, 'kill', script.observed.cluster.controlPlane, 'kube-controller-manager'),
  heal: startDaemons,
});

export const useOlderKubelet = lasting({
  summary:
    'Runs the kubelet of the minor release before, or skips the scenario if that cannot be had. Healing upgrades.',
  recordedAs: 'other-kubelet',
  reach: 'node',
  parameters: ['node'],
  plan(script, node: ClusterNode) {
    const { kubernetes, olderRelease: older } = script.observed.cluster;
    if (!older) throw new Skip(`the minor release before ${kubernetes} cannot be had on this host`);
    const reported = () => script.world.kubeletOf(script.world.node(node.name));
    const own = reported();
    return {
      node,
      daemons: ['kubelet'],
      detail: `run the kubelet of ${older} on ${node.name}`,
      act: () => replaceKubelet(script, node, older),
      confirm: () => script.witness(`${node.name} reports the kubelet of ${older}`, () => reported() !== own),
      handle: (fault) => ({
        ...fault,
        async heal() {
          await fault.heal();
          await script.witness(`${node.name} reports the kubelet of ${own}`, () => reported() === own);
        },
      }),
    };
  },
  heal: (script, { node }) => replaceKubelet(script, nodeNamed(script, node)),
});

function onUnit(verb: Verb, unit: Unit) {
  const plan = (script: RunningScript, node: ClusterNode) => onDaemon(script, verb, node, unit);
  return { recordedAs: verb, reach: 'node' as const, parameters: ['node'], plan, heal: startDaemons };
}

/** A history calls any runtime `containerd`. */
const unitOf = ({ observed }: RunningScript, daemon: Daemon): string =>
  (daemon === 'containerd' && observed.cluster.runtimeUnit) || daemon;

function onDaemon(script: RunningScript, verb: Verb, node: ClusterNode, daemon: Daemon) {
  const seen = () => script.world.node(node.name).daemons.get(daemon);
  let pid: number | undefined;
  function act() {
    pid = seen()?.pid;
    const signal = { pause: '-STOP', kill: '-KILL', stop: undefined, restart: undefined }[verb];
    return script.exec(node, signal ? ['kill', signal, String(pid)] : ['systemctl', verb, unitOf(script, daemon)]);
  }
  function confirm() {
    if (verb === 'restart' || verb === 'kill') return daemonRuns(script, node.name, daemon, pid);
    const state = verb === 'stop' ? 'down' : 'paused';
    return script.until(`${daemon} is ${state} on ${node.name}`, () => seen()?.state === state);
  }
  return { node, daemons: [daemon], detail: `${verb} ${unitOf(script, daemon)} on ${node.name}`, act, confirm };
}

async function replaceKubelet(script: RunningScript, node: ClusterNode, release?: string): Promise<void> {
  await node.installKubelet(release);
  await restartDaemon(script, node, 'kubelet');
}

export async function restartDaemon(script: RunningScript, node: ClusterNode, unit: Unit): Promise<void> {
  const { act, confirm } = onDaemon(script, 'restart', node, unit);
  await act().then(confirm);
}

export async function startDaemons(script: RunningScript, { name, node, daemons = [] }: FaultRecord): Promise<void> {
  for (const daemon of daemons) {
    const { state, pid } = script.world.node(node).daemons.get(daemon) ?? {};
    // The history trails the node, so it may not show yet a pause that was cut short.
    const mayBePaused = state === 'paused' || (name === 'pause' && state === 'running');
    if (mayBePaused) await script.exec({ name: node }, ['kill', '-CONT', String(pid)]);
    if (daemon === 'kubelet' || daemon === 'containerd')
      await script.exec({ name: node }, ['systemctl', 'start', unitOf(script, daemon)]);
    await daemonRuns(script, node, daemon);
  }
}

export function daemonRuns(script: RunningScript, node: string, daemon: Daemon, otherThan?: number): Promise<unknown> {
  const runs = () => {
    const { state, pid } = script.world.node(node).daemons.get(daemon) ?? {};
    return state === 'running' && pid !== otherThan;
  };
  return script.until(`${daemon} runs on ${node}`, runs, LONG_PATIENCE, script.observed.broken);
}

export const nodeNamed = ({ observed: { cluster } }: RunningScript, name: string): ClusterNode =>
  cluster.workers.find((worker) => worker.name === name) ?? cluster.controlPlane;
