import type { PodState } from './state.ts';
import type { World } from './world.ts';

/**
 * Gathers what each pod owes, and does not ask again of one that owed nothing until it has changed. Most pods are
 * running quietly, or have gone and wait for the collection of their sandbox.
 * Whether a pod owes anything must depend only on what `changedAt` covers, and so not on the time.
 */
export function owedByPods<Debt>(world: World, owedBy: (pod: PodState) => Iterable<Debt>): () => Debt[] {
  let askedAt = -Infinity;
  let owing = new Set<PodState>();
  return () => {
    const debts: Debt[] = [];
    const stillOwing = new Set<PodState>();
    for (const pod of world.pods.values()) {
      if (pod.changedAt < askedAt && (owing.size === 0 || !owing.has(pod))) continue;
      for (const debt of owedBy(pod)) {
        debts.push(debt);
        stillOwing.add(pod);
      }
    }
    askedAt = world.now;
    owing = stillOwing;
    return debts;
  };
}
