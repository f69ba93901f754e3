import type { NodeReport } from '../../history/events.ts';
import { AGENT_HOME, CRI_PROXY_SOCKET, KUBELET_ROOT, SOCKET_LINKS } from '../paths.ts';
import type { AgentClient } from '../protocol.ts';
import { installedRuntime } from '../runtimes/installed.ts';
import { lastingState } from '../state.ts';
import { CniFault } from './cni/fault.ts';
import { answerReporter } from './cri/answers.ts';
import { Directory } from './cri/directory.ts';
import { startProxy } from './cri/proxy.ts';
import { createDriver } from './csi/driver.ts';
import { systemMounter } from './csi/mounter.ts';
import { podNamer } from './csi/pod-names.ts';
import { Volumes } from './csi/volumes.ts';
import { createIntercept } from './intercept.ts';
import type { ForwardOptions } from './plugins/forward.ts';
import { launchInCreateContainer, sidecarOf } from './plugins/sidecar.ts';
import { type PluginsOptions, type Saved, watchPlugins } from './plugins/start.ts';
import { Rules } from './rules.ts';

const IN_A_NODE = {
  proxySocket: CRI_PROXY_SOCKET,
  runtimeSocket: installedRuntime().socket,
  kubeletRoot: KUBELET_ROOT,
  mounter: systemMounter,
  links: SOCKET_LINKS,
  pluginState: lastingState<Saved>('plugins'),
  cniPlugins: ['/usr/lib/cni/ptp', '/opt/cni/bin/ptp'],
  cniCommand: [`${AGENT_HOME}/bin/node`, `${AGENT_HOME}/agent.cjs`, 'cni'],
};

interface CallsOptions extends Pick<PluginsOptions, 'sidecars'>, Pick<ForwardOptions, 'conceal' | 'mountsAt'> {
  node: string;
  report: (event: NodeReport) => void;
  /** A CSI driver could not unmount this path because it is busy. */
  onBusy: (path: string) => void;
}

export type Calls = Pick<AgentClient, 'arm' | 'armCni' | 'disarm' | 'setDriver' | 'proxyDrivers'>;

/** Starts the CRI proxy, the CSI driver and the watch on other drivers. Neither the kubelet nor the runtime need be running yet. */
export async function startCalls(
  { node, report, onBusy, sidecars, conceal, mountsAt }: CallsOptions,
  surroundings = IN_A_NODE,
): Promise<Calls & { reportPlugins: () => void } & Record<'releasePlugins' | 'close', () => Promise<void>>> {
  const { proxySocket, runtimeSocket, kubeletRoot, mounter, links, pluginState, cniPlugins, cniCommand } = surroundings;
  const rules = new Rules();
  const directory = new Directory();
  const intercept = createIntercept(rules, report);
  const cni = new CniFault(cniPlugins, cniCommand);
  const onAnswer = answerReporter(report);
  const named = podNamer((uid) => directory.podWithUid(uid));
  const plugins = watchPlugins({
    kubeletRoot,
    links,
    report,
    sidecars,
    state: pluginState,
    proxy: { rules, intercept, named, conceal, mountsAt, onBusy },
  });
  const onCreate = (request: Buffer) => plugins.expect(() => sidecarOf(launchInCreateContainer(request))?.socket);
  const proxy = await startProxy({
    socket: proxySocket,
    runtimeSocket,
    directory,
    rules,
    intercept,
    onAnswer,
    onCreate,
  });
  const setRunning = createDriver(kubeletRoot, { node, intercept, volumes: new Volumes(mounter, onBusy), named });
  await setRunning(true);

  return {
    arm: async (rule) => rules.arm(rule),
    armCni: async (rule) => cni.arm(rule),
    async disarm({ id }) {
      rules.disarm(id);
      cni.disarm(id);
    },
    setDriver: ({ running }) => setRunning(running),
    proxyDrivers: plugins.proxyDrivers,
    reportPlugins: plugins.reportAgain,
    releasePlugins: plugins.close,
    async close() {
      await Promise.all([plugins.close(), proxy.close(), setRunning(false)]);
      cni.disarm();
    },
  };
}
