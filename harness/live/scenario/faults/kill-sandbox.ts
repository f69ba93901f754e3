import { liveContainers } from '../../../judging/world/queries.ts';
import { Skip } from '../script/skip.ts';
import type { Pod } from '../workloads/pod.ts';
import { momentary } from './definition.ts';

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
    if (!sandbox || !node) throw new Error(`Pod ${pod.name} has no live sandbox to kill`);
    return {
      node,
      pod: pod.state.uid,
      detail: `kill the sandbox of ${pod.name}`,
      async act() {
        if (sandbox.diedAt !== undefined) throw new Error('it had ended already');
        await script.exec(node, ['kill', '-KILL', String(sandbox.pid)]);
      },
      confirm: () => script.until(`the sandbox of ${pod.name} is dead`, () => sandbox.diedAt !== undefined),
    };
  },
});
