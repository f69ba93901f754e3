// No daemon or shim keeps open the files of a container or a pod that has gone. Part of nothing-outlives-pod.
// Go closes a forgotten file at a garbage collection, so only what outlasts those is leaked.
import { FORCED_GC, SECOND, SHIM_GC } from '../kubernetes/timers.ts';
import { podLabel } from '../world/queries.ts';
import type { NodeState } from '../world/state.ts';
import type { World } from '../world/world.ts';
import { heldByPod } from './held-by-pod.ts';
import { seconds, type Listeners, type Obligation } from './invariant.ts';

/** Twice what the agent may take to see that one was closed. */
const NOTICE = 10 * SECOND;

const CLAUSES = [
  // A file that is held by something with a finalizer of its own needs a second collection.
  { clause: 'descriptor', collection: FORCED_GC, allowed: 2 * FORCED_GC + NOTICE },
  { clause: 'terminal', collection: SHIM_GC, allowed: SHIM_GC + NOTICE },
] as const;

export function keptOpen(world: World) {
  /** A watch or a soak waits to see. Scenarios are not held up by what the next collection may close. */
  let isPatient = false;
  const on: Listeners = { begin: ({ catchAll = false }) => void (isPatient ||= catchAll) };

  function* owedBy(node: NodeState): Iterable<Obligation> {
    for (const { clause, collection, allowed } of CLAUSES) {
      for (const { pod, left, owed } of heldByPod(world, node, clause)) {
        const { since } = owed;
        if (!isPatient && world.now - since < collection) continue;
        const inWords = () =>
          clause === 'terminal'
            ? `the shim of ${podLabel(pod)} on ${node.name} has kept open the terminals of ended containers`
            : `${node.name} has kept open the files of what was removed of ${podLabel(pod)}`;
        yield {
          ...owed,
          allowed,
          message: () => `for ${seconds(world.now - since)} ${inWords()}: ${left.map(({ id }) => id).join(', ')}`,
        };
      }
    }
  }

  return { on, owedBy };
}
