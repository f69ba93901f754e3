// What a runtime keeps although it has told the kubelet that all is removed. Part of nothing-outlives-pod.
// It does not matter whether the pod has gone.
import { isConmonLink, sharesShim } from '../kubernetes/runtime.ts';
import { SHIM_EXIT } from '../kubernetes/timers.ts';
import { podLabel } from '../world/queries.ts';
import type { HoldingState, NodeState } from '../world/state.ts';
import type { World } from '../world/world.ts';
import { heldByPod } from './held-by-pod.ts';
import { seconds, type Obligation } from './invariant.ts';

/**
 * A shim exits with the last container that it serves, and so does the helper of an exec. The kubelet knows nothing of
 * either, so no collection is waited for.
 */
export function* strayShims(world: World, node: NodeState): Iterable<Obligation> {
  for (const holding of node.holdings.values()) {
    const { what, id } = holding;
    const pod = what === 'shim' && world.pods.get(holding.pod ?? '');
    if (!pod) continue;
    const served = pod.containers.filter((each) =>
      sharesShim(world.runtime) ? each.name !== undefined && (each.sandboxId ?? id) === id : each.id === id,
    );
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
        `${node.name} still ran a shim or another helper of ${id} ${seconds(world.now - since)} after all that it served of ${podLabel(pod)} had ended`,
    };
  }
}

/** RemovePodSandbox removes a sandbox with its containers, so nothing of a pod's outlasts its last. */
export function* strayRemains(
  world: World,
  node: NodeState,
  clause: 'file' | 'firewall-rule',
  allowed: number,
): Iterable<Obligation> {
  const inWords = ({ id }: HoldingState) => (clause === 'file' ? id : ruleInWords(id));
  // What conmon leaves is apart, so that its known leak hides none of the runtime's.
  const apart = ({ id }: HoldingState) => (isConmonLink(id) ? '/conmon' : '');
  for (const { pod, left, owed } of heldByPod(world, node, clause, apart)) {
    yield {
      ...owed,
      allowed,
      message: () =>
        `${seconds(world.now - owed.since)} after the last sandbox of ${podLabel(pod)} was removed, ${node.name} still had ${left.map(inWords).join(', ')}`,
    };
  }
}

function ruleInWords(id: string): string {
  const [, chain = id, port] = /^[^/]*\/(.+?)(?::(\d+))?$/.exec(id) ?? [];
  return `a firewall rule in ${chain}${port ? ` for port ${port}` : ''}`;
}
