import type { ClusterNode } from '../../cluster/types.ts';
import type { RunningScript } from '../script/running-script.ts';
import { daemonRuns, nodeNamed } from './daemons.ts';
import { lasting } from './definition.ts';

export const killNode = lasting({
  summary: "Cuts a node's power. Healing boots it again.",
  recordedAs: 'kill-node',
  alsoCalled: ['power-cut'],
  reach: 'node',
  outage: true,
  parameters: ['node'],
  plan: (script, node: ClusterNode) => ({
    node,
    daemons: ['kubelet', 'containerd'],
    detail: `kill ${node.name}`,
    act: () => node.kill(),
    confirm: () => nodeIsOff(script, node),
  }),
  async heal(script, { node }) {
    const target = nodeNamed(script, node);
    if (!(await target.isRunning())) await target.start();
    await script.observed.recording.caughtUp();
    await daemonRuns(script, node, 'kubelet');
  },
});

export const nodeIsOff = (script: RunningScript, { name }: ClusterNode, withinMs?: number): Promise<unknown> =>
  script.until(`${name} is off`, () => script.world.node(name).conditions.until('node-off') === Infinity, withinMs);
