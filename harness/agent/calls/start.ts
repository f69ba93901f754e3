import type { NodeReport } from '../../history/events.ts';
import { AGENT_HOME, CRI_PROXY_SOCKET, KUBELET_ROOT } from '../paths.ts';
import type { AgentClient } from '../protocol.ts';
import { installedRuntime } from '../runtimes/installed.ts';
import { CniFault } from './cni/fault.ts';
import { answerReporter } from './cri/answers.ts';
import { Directory } from './cri/directory.ts';
import { startProxy } from './cri/proxy.ts';
import { createDriver } from './csi/driver.ts';
import { systemMounter } from './csi/mounter.ts';
import { Volumes } from './csi/volumes.ts';
import { createIntercept } from './intercept.ts';
import { Rules } from './rules.ts';

const IN_A_NODE = {
  proxySocket: CRI_PROXY_SOCKET,
  runtimeSocket: installedRuntime().socket,
  kubeletRoot: KUBELET_ROOT,
  mounter: systemMounter,
  cniPlugins: ['/usr/lib/cni/ptp', '/opt/cni/bin/ptp'],
  cniCommand: [`${AGENT_HOME}/bin/node`, `${AGENT_HOME}/agent.cjs`, 'cni'],
};

interface CallsOptions {
  node: string;
  report: (event: NodeReport) => void;
  /** The CSI driver could not unmount this path because it is busy. */
  onBusy: (path: string) => void;
}

export type Calls = Pick<AgentClient, 'arm' | 'armCni' | 'disarm' | 'setDriver'>;

/** Starts the CRI proxy and the CSI driver. Neither the kubelet nor the runtime need be running yet. */
export async function startCalls(
  { node, report, onBusy }: CallsOptions,
  surroundings = IN_A_NODE,
): Promise<Calls & { close: () => Promise<void> }> {
  const { proxySocket, runtimeSocket, kubeletRoot, mounter, cniPlugins, cniCommand } = surroundings;
  const rules = new Rules();
  const directory = new Directory();
  const intercept = createIntercept(rules, report);
  const cni = new CniFault(cniPlugins, cniCommand);
  const onAnswer = answerReporter(report);
  const proxy = await startProxy({ socket: proxySocket, runtimeSocket, directory, rules, intercept, onAnswer });
  const setRunning = createDriver(kubeletRoot, {
    node,
    intercept,
    volumes: new Volumes(mounter, onBusy),
    podWithUid: (uid) => directory.podWithUid(uid),
  });
  await setRunning(true);

  return {
    arm: async (rule) => rules.arm(rule),
    armCni: async (rule) => cni.arm(rule),
    async disarm({ id }) {
      rules.disarm(id);
      cni.disarm(id);
    },
    setDriver: ({ running }) => setRunning(running),
    async close() {
      await Promise.all([proxy.close(), setRunning(false)]);
      cni.disarm();
    },
  };
}
