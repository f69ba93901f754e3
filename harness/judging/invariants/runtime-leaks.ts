// What a runtime keeps although it has told the kubelet that all is removed. Part of nothing-outlives-pod.
// It does not matter whether the pod has gone.
import { sharesShim } from '../kubernetes/runtime.ts';
import { SHIM_EXIT } from '../kubernetes/timers.ts';
import { podLabel } from '../world/queries.ts';
import type { HoldingState, NodeState } from '../world/state.ts';
import type { World } from '../world/world.ts';
import { seconds, type Obligation } from './invariant.ts';

/** A shim exits with the last container that it serves. The kubelet knows nothing of shims, so no collection is waited for. */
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
        `${node.name} still ran the shim of ${id} ${seconds(world.now - since)} after all that it served of ${podLabel(pod)} had ended`,
    };
  }
}

/** RemovePodSandbox removes a sandbox with its containers, so nothing of a pod's outlasts its last. */
export function* strayRemains(
  world: World,
  node: NodeState,
  clause: 'file' | 'host-port',
  allowed: number,
): Iterable<Obligation> {
  const files = [...node.holdings.values()].filter(({ what }) => what === clause);
  const inWords = ({ id }: HoldingState) => (clause === 'file' ? id : `a rule for host port ${id.split('/')[1]}`);
  for (const uid of new Set(files.flatMap(({ pod }) => pod ?? []))) {
    const [pod, left] = [world.pod(uid), files.filter((each) => each.pod === uid)];
    const { since } = left[0]!;
    yield {
      key: `${node.name}/${clause}/${uid}`,
      clause,
      subject: { pods: [pod], nodes: [node], holding: left[0]! },
      since,
      allowed,
      wait: 'clean-up',
      message: () =>
        `${seconds(world.now - since)} after the last sandbox of ${podLabel(pod)} was removed, ${node.name} still had ${left.map(inWords).join(', ')}`,
    };
  }
}
