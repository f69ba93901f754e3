// A runtime's shim exits with the last container that it serves. Part of nothing-outlives-pod.
// The kubelet knows nothing of shims, so no collection is waited for, and it does not matter whether the pod has gone.
import { SHIM_EXIT } from '../kubernetes/timers.ts';
import { podLabel } from '../world/queries.ts';
import type { NodeState } from '../world/state.ts';
import type { World } from '../world/world.ts';
import { seconds, type Obligation } from './invariant.ts';

export function* strayShims(world: World, node: NodeState): Iterable<Obligation> {
  for (const holding of node.holdings.values()) {
    const { what, id } = holding;
    const pod = what === 'shim' && world.pods.get(holding.pod ?? '');
    if (!pod) continue;
    // containerd's shim of a sandbox serves the containers in it too.
    const served = pod.containers.filter(({ name, sandbox }) => name !== undefined && (sandbox?.id ?? id) === id);
    const since = Math.max(holding.since, ...served.map(({ diedAt = Infinity }) => diedAt));
    if (since === Infinity) continue;
    yield {
      key: `${node.name}/shim/${id}`,
      clause: 'shim',
      subject: { pods: [pod], nodes: [node], holding },
      since,
      allowed: SHIM_EXIT,
      wait: 'clean-up',
      message: () =>
        `${node.name} still ran the shim of ${id} ${seconds(world.now - since)} after all that it served of ${podLabel(pod)} had ended`,
    };
  }
}
