// Under pressure, pods that use more than they request go first, and then those of lower priority. For PIDs only priority counts.
// https://kubernetes.io/docs/concepts/scheduling-eviction/node-pressure-eviction/#pod-selection-for-kubelet-eviction
//
// What each pod uses is not recorded, so this judges only the orders that no usage could justify.
import { FIRST_STATISTICS } from '../kubernetes/timers.ts';
import { isCritical, isUndisturbed, type Ending } from '../world/endings.ts';
import { podLabel, podsOn, runsSince } from '../world/queries.ts';
import type { PodState } from '../world/state.ts';
import { LONGEST_OBSERVER_DELAY } from '../world/tolerances.ts';
import type { World } from '../world/world.ts';
import type { Finding } from './invariant.ts';

export function evictedOutOfTurn(world: World, victim: PodState, { t, resource }: Ending): Finding | undefined {
  if (resource !== 'memory' && resource !== 'pids') return undefined;
  const usesNothing = victim.containers.length === 0 && !victim.calls.has('RunPodSandbox') && !victim.blind;

  function whyFirst(other: PodState): string | undefined {
    const { priority = 0, requests } = other.record!;
    const isLower = priority < (victim.record!.priority ?? 0);
    if (resource === 'pids') return isLower ? 'has a lower priority' : undefined;
    const exceeds = !requests?.memory && t - runsSince(other) > FIRST_STATISTICS;
    if (isLower && exceeds) return 'has a lower priority and requests no memory';
    if (!usesNothing) return undefined;
    return isLower ? 'runs and has a lower priority' : exceeds ? 'runs and requests no memory' : undefined;
  }

  const first = podsOn(world, victim.node).find(
    (pod) =>
      isUndisturbed(pod) && !isCritical(pod.record!) && t - runsSince(pod) > LONGEST_OBSERVER_DELAY && whyFirst(pod),
  );
  return (
    first && {
      clause: 'evicted-out-of-turn',
      subject: { pods: [victim], ending: { cause: 'eviction', t, resource, graceMs: 0 } },
      message: `${podLabel(victim)}${usesNothing ? ', which had no process,' : ''} was evicted for ${resource} ahead of ${podLabel(first)}, which ${whyFirst(first)}`,
    }
  );
}
