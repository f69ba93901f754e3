import { liveContainers } from '../../../judging/world/queries.ts';
import { Skip } from '../script/skip.ts';
import type { Pod } from '../workloads/pod.ts';
import { momentary } from './definition.ts';
import { NothingToActOn } from './nothing-to-act-on.ts';

export const killSandbox = momentary({
  summary: "Sends a pod's sandbox SIGKILL.",
  recordedAs: 'kill-sandbox',
  reach: 'pod',
  parameters: ['pod'],
  plan(script, pod: Pod) {
    const sandbox = pod.state.containers.find(({ name, diedAt }) => name === undefined && diedAt === undefined);
    const node = script.workers.find(({ name }) => name === sandbox?.node.name);
    if (!sandbox && script.world.runtime.name === 'cri-o' && liveContainers(pod.state).length > 0)
      throw new Skip('a sandbox of CRI-O has no process to kill, unless drop_infra_ctr is off');
    if (!sandbox) {
      const hasGone = pod.state.containers.some(({ name }) => name === undefined);
      throw new NothingToActOn(`Pod ${pod.name} has no live sandbox to kill`, { hasGone });
    }
    if (!node) throw new Error(`The sandbox of pod ${pod.name} is on none of the scenario's workers`);
    return {
      node,
      pod: pod.state.uid,
      detail: `kill the sandbox of ${pod.name}`,
      async act() {
        if (sandbox.diedAt !== undefined) throw new NothingToActOn('it had ended already', { hasGone: true });
        await script.exec(node, ['kill', '-KILL', String(sandbox.pid)]);
      },
      confirm: () => script.until(`the sandbox of ${pod.name} is dead`, () => sandbox.diedAt !== undefined),
    };
  },
});
