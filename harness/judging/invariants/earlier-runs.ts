// What a pod that still exists keeps of a container or a sandbox that it no longer has. Part of nothing-outlives-pod.
// A pod that restarts for weeks would otherwise fill its node with them.
import { ownerOf } from '../world/queries.ts';
import type { HoldingState, NodeState, PodState } from '../world/state.ts';
import type { World } from '../world/world.ts';

interface Remnant {
  pod: PodState;
  holding: HoldingState;
  /** When nothing had a use for it any longer. */
  since: number;
}

export function* ofEarlierRuns(world: World, node: NodeState): Iterable<Remnant> {
  const addresses = new Map<PodState, HoldingState[]>();
  for (const holding of node.holdings.values()) {
    const { what, since } = holding;
    if (what !== 'address' && what !== 'rotated-logs' && what !== 'container-cgroup') continue;
    const pod = world.pods.get(ownerOf(node, holding) ?? '');
    if (!pod?.record || pod.goneAt !== undefined) continue;
    if (what === 'address') addresses.set(pod, [...(addresses.get(pod) ?? []), holding]);
    else yield { pod, holding, since };
  }
  // A sandbox may have an address of each family. The kubelet stops it before it makes the next.
  for (const [pod, all] of addresses) {
    for (const holding of all) {
      const later = all.filter(({ sandbox, since }) => sandbox !== holding.sandbox && since > holding.since);
      if (later.length > 0) yield { pod, holding, since: Math.min(...later.map(({ since }) => since)) };
    }
  }
}
