// Orderly shutdowns. cluster/kind/node/power.ts says why they cannot reach the host.
import { SECOND } from '../../../judging/kubernetes/timers.ts';
import type { ClusterNode } from '../../cluster/types.ts';
import { LOGIND_UNIT } from '../../cluster/units.ts';
import { LONG_PATIENCE, type RunningScript } from '../script/running-script.ts';
import { Skip } from '../script/skip.ts';
import { nodeNamed } from './daemons.ts';
import { standFor } from './stand-for.ts';
import { lasting, momentary } from './definition.ts';
import { killNode, nodeIsOff } from './kill-node.ts';
import { configureKubelet, restoreConfiguration, type KubeletSettings } from './kubelet-configuration.ts';

/** A boot empties /run. */
const SHUTTING_DOWN = '/run/kube-teardown-shutting-down';
const LOGIND_PARTS = ['/lib/systemd/systemd-logind', '/lib/systemd/system/dbus.socket'];
const LOOKS_FOR_LOCK = 60;

export const shutDownNode = lasting({
  summary: "Has a node's systemd stop its services and power it off. Healing boots it again.",
  recordedAs: 'shut-down-node',
  reach: 'node',
  outage: true,
  parameters: ['node'],
  plan: (script, node: ClusterNode) => ({
    node,
    daemons: ['kubelet', 'containerd'],
    detail: `shut ${node.name} down`,
    async requires() {
      if (!(await succeeds(script, node, ['systemd-detect-virt', '--container'])))
        throw new Skip(`the systemd of ${node.name} does not know that it is in a container`);
    },
    async act() {
      await script.exec(node, ['touch', SHUTTING_DOWN]);
      // This goes through logind if that runs, and so waits for a kubelet that holds a lock.
      await script.exec(node, ['systemctl', '--no-wall', 'poweroff']);
    },
    confirm: () => nodeIsOff(script, node, LONG_PATIENCE),
  }),
  async heal(script, record) {
    const node = nodeNamed(script, record.node);
    // A shutdown that is under way cannot be called off, and would end after its healing.
    await node.run(['test', '!', '-e', SHUTTING_DOWN]).catch(() => node.kill());
    await killNode.heal(script, record);
  },
});

export const rebootNode = momentary({
  ...shutDownNode,
  summary: 'Shuts a node down in the same way, and boots it at once.',
  plan: (script, node: ClusterNode) => ({ ...shutDownNode.plan(script, node), handle: undefined }),
});

export const enableGracefulShutdown = lasting({
  summary:
    "Starts logind, and gives the kubelet settings such as `shutdownGracePeriod`, for the node's next shutdown. Skips the scenario if the node has no logind.",
  recordedAs: 'graceful-shutdown',
  reach: 'node',
  parameters: ['node', 'settings'],
  plan(script, node: ClusterNode, settings: KubeletSettings) {
    const configuring = configureKubelet.plan(script, node, settings);
    return {
      ...configuring,
      detail: `start logind, and ${configuring.detail}`,
      async requires() {
        if (!(await succeeds(script, node, ['ls', ...LOGIND_PARTS])))
          throw new Skip('the node image has no systemd-logind or no D-Bus, which a graceful shutdown needs');
      },
      async act(id) {
        await script.exec(node, ['systemctl', 'start', LOGIND_UNIT]);
        await configuring.act(id);
      },
      async confirm(id) {
        await configuring.confirm?.(id);
        for (let look = 0; look < LOOKS_FOR_LOCK; look += 1) {
          if (await succeeds(script, node, ['grep', '-rqx', 'WHO=kubelet', '/run/systemd/inhibit', '--exclude=*.ref']))
            return;
          await standFor(script, "the kubelet's turn to take a lock", SECOND);
        }
        throw new Error('the kubelet took no lock that delays a shutdown');
      },
    };
  },
  async heal(script, record) {
    await restoreConfiguration(script, record);
    await script.exec({ name: record.node }, ['systemctl', 'stop', LOGIND_UNIT]);
  },
});

const succeeds = async ({ observed }: RunningScript, { name }: ClusterNode, argv: string[]): Promise<boolean> =>
  (await observed.recording.agent(name).run({ argv })).exitCode === 0;
