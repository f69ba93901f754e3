// Faults on the kubelet, the runtime and the controller manager.
import { previousMinor } from '../../cluster/kind/releases.ts';
import type { ClusterNode } from '../../cluster/types.ts';
import type { Daemon } from '../../../history/events.ts';
import { Skip } from '../scenario.ts';
import type { RunningScript } from '../running-script.ts';
import { inject, type Fault } from './inject.ts';
import { daemonRuns, restartDaemon } from './remedies.ts';

export type NodeDaemon = 'kubelet' | 'containerd';

export function daemonFaults(script: RunningScript) {
  const seen = (node: ClusterNode, daemon: Daemon) => script.world.node(node.name).daemons.get(daemon);
  const plan = (name: 'stop' | 'kill' | 'pause' | 'restart', node: ClusterNode, daemon: Daemon) => ({
    name,
    node,
    daemons: [daemon],
    outage: name === 'stop' || name === 'pause',
    detail: `${name} ${daemon} on ${node.name}`,
  });
  const signal = (node: ClusterNode, daemon: Daemon, name: string) =>
    script.exec(node, ['kill', `-${name}`, String(seen(node, daemon)?.pid)]);
  const becomes = (node: ClusterNode, daemon: Daemon, state: string) =>
    script.until(`${daemon} is ${state} on ${node.name}`, () => seen(node, daemon)?.state === state);

  const stop = (node: ClusterNode, daemon: NodeDaemon): Promise<Fault> =>
    inject(script, plan('stop', node, daemon), async () => {
      await script.exec(node, ['systemctl', 'stop', daemon]);
      await becomes(node, daemon, 'down');
    });

  const pause = (node: ClusterNode, daemon: NodeDaemon): Promise<Fault> =>
    inject(script, plan('pause', node, daemon), async () => {
      await signal(node, daemon, 'STOP');
      await becomes(node, daemon, 'paused');
    });

  async function restart(node: ClusterNode, daemon: NodeDaemon): Promise<void> {
    await (await inject(script, plan('restart', node, daemon), () => restartDaemon(script, node.name, daemon))).heal();
  }

  /** Returns when systemd, or for the control plane its kubelet, has started a new one. */
  async function kill(node: ClusterNode, daemon: Daemon): Promise<void> {
    const fault = await inject(script, plan('kill', node, daemon), async () => {
      const pid = seen(node, daemon)?.pid;
      await signal(node, daemon, 'KILL');
      await daemonRuns(script, node.name, daemon, pid);
    });
    await fault.heal();
  }

  /** Runs the kubelet of the minor release before. Healing it is an upgrade. Skips the scenario if that cannot be had. */
  async function useOlderKubelet(node: ClusterNode): Promise<Fault> {
    const { kubernetes } = script.observed.cluster;
    const older = previousMinor(kubernetes);
    if (!older) throw new Skip(`the minor release before ${kubernetes} cannot be had on this host`);
    const reported = () => script.world.kubeletOf(script.world.node(node.name));
    const own = reported();
    const detail = `run the kubelet of ${older} on ${node.name}`;
    const fault = await inject(script, { name: 'other-kubelet', node, daemons: ['kubelet'], detail }, async () => {
      await node.installKubelet(older);
      await restartDaemon(script, node.name, 'kubelet');
      await script.witness(`${node.name} reports the kubelet of ${older}`, () => reported() !== own);
    });
    async function heal() {
      await fault.heal();
      await script.witness(`${node.name} reports the kubelet of ${own}`, () => reported() === own);
    }
    return { ...fault, heal };
  }

  return {
    stopKubelet: (node: ClusterNode) => stop(node, 'kubelet'),
    pauseKubelet: (node: ClusterNode) => pause(node, 'kubelet'),
    restartKubelet: (node: ClusterNode) => restart(node, 'kubelet'),
    killKubelet: (node: ClusterNode) => kill(node, 'kubelet'),
    stopRuntime: (node: ClusterNode) => stop(node, 'containerd'),
    pauseRuntime: (node: ClusterNode) => pause(node, 'containerd'),
    restartRuntime: (node: ClusterNode) => restart(node, 'containerd'),
    killRuntime: (node: ClusterNode) => kill(node, 'containerd'),
    restartControllerManager: () => kill(script.observed.cluster.controlPlane, 'kube-controller-manager'),
    useOlderKubelet,
  };
}
