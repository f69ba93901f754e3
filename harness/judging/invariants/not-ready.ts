// Not being Ready suspends a node's deadlines, so when nothing explains it, it is itself a finding of daemons-stay-up.
import { UNREACHABLE } from '../kubernetes/taints.ts';
import type { NodeState } from '../world/state.ts';
import { nodesOf, type Subject } from '../world/subject.ts';
import type { World } from '../world/world.ts';
import { seconds, type Obligation } from './invariant.ts';
import { LONGEST_UNPROVOKED, suspension } from './suspensions.ts';

/**
 * The subject's node, if nothing explains why it last ceased to be Ready. The bug that holds a deadline up may be why.
 * A cluster that exists has causes that no history shows.
 */
export function unreadyWithoutCause(world: World, subject: Subject): NodeState | undefined {
  if (world.existing) return undefined;
  return nodesOf(subject).find((node) => {
    const { unreadyUnprovokedAt: at, conditions, isGone } = node;
    if (at === undefined || isGone || at !== conditions.episode('node-unready')?.from) return false;
    return suspension(world, { wait: 'stop', subject: { nodes: [node] } }, 'node-unready').resumesAt < at;
  });
}

/** Gives what is owed. A node that flaps, as one with a slow runtime does, has its time added up over the episode. */
export function unexplainedNotReady(world: World): () => Iterable<Obligation> {
  const tallies = new WeakMap<object, { from: number; earlierMs: number; ms: number }>();
  return function* () {
    const { now, starvation } = world;
    for (const node of world.nodes.values()) {
      if (node.isGone || node.daemons.size === 0 || node.conditions.until('node-unready') !== Infinity) continue;
      const episode = node.conditions.episode('node-unready')!;
      const subject = { nodes: [node] };
      const explainedUntil = suspension(world, { wait: 'stop', subject }, 'node-unready').resumesAt;
      if (explainedUntil === Infinity) {
        tallies.delete(episode);
        continue;
      }
      const last = tallies.get(episode);
      const earlierMs = last?.from === episode.from ? last.earlierMs : (last?.ms ?? 0);
      const from = Math.max(episode.from, explainedUntil);
      const ms = earlierMs + now - from - starvation.since(from, now);
      tallies.set(episode, { from: episode.from, earlierMs, ms: Math.max(0, ms) });
      yield {
        key: `${node.name}/ready`,
        clause: 'not-ready',
        subject,
        needs: ['node', 'daemon'],
        since: now - ms,
        allowed: LONGEST_UNPROVOKED,
        // The kubelet has said nothing, which a break in the network that no observer saw would explain.
        doubt: node.record?.taints.includes(UNREACHABLE) ? 'with no word from its kubelet' : undefined,
        weight: 'decisive',
        message: () => `${node.name} had been not Ready for ${seconds(ms)}, with no fault or outage to explain it`,
      };
    }
  };
}
