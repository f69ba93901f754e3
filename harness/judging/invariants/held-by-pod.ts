import type { HoldingState, NodeState, PodState } from '../world/state.ts';
import type { World } from '../world/world.ts';
import type { Obligation } from './invariant.ts';

interface Group {
  pod: PodState;
  left: HoldingState[];
  /** As far as it is the same for anything that is left. It is timed from the first of them. */
  owed: Pick<Obligation, 'key' | 'clause' | 'subject' | 'since' | 'wait'>;
}

/** A node's holdings of one kind, as one group for each pod. Those to which `apart` gives a suffix make another. */
export function* heldByPod(
  world: World,
  node: NodeState,
  clause: HoldingState['what'],
  apart: (holding: HoldingState) => string = () => '',
): Iterable<Group> {
  const groups = new Map<string, HoldingState[]>();
  for (const holding of node.holdings.values()) {
    if (holding.what !== clause || holding.pod === undefined) continue;
    const key = `${node.name}/${clause}/${holding.pod}${apart(holding)}`;
    if (!groups.get(key)?.push(holding)) groups.set(key, [holding]);
  }
  for (const [key, left] of groups) {
    const holding = left[0]!;
    const pod = world.pod(holding.pod!);
    const subject = { pods: [pod], nodes: [node], holding };
    yield { pod, left, owed: { key, clause, subject, since: holding.since, wait: 'clean-up' } };
  }
}
