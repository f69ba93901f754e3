// Hands each of the kubelet's choices of a victim to its judge, at the first word of it.
import { isFull, podsOn } from '../world/queries.ts';
import type { Ending } from '../world/endings.ts';
import type { PodState } from '../world/state.ts';
import type { World } from '../world/world.ts';
import { evictedOutOfTurn } from './eviction-order.ts';
import type { Listeners, Reporter } from './invariant.ts';
import { kubeletPreemptions } from './kubelet-preemptions.ts';

const CHOICE = /pods ranked for eviction|Preempting pod/;

export function victimListeners(world: World, report: Reporter): Listeners {
  const preemptions = kubeletPreemptions(world, report);
  const judged = new WeakSet<Ending>();

  function review(pod: PodState | undefined): void {
    const ending = pod?.endings.at(-1);
    if (!pod?.node || !isFull(pod.record) || ending?.t !== world.now || ending.isLate || judged.has(ending)) return;
    judged.add(ending);
    if (ending.cause === 'preemption') preemptions.note(pod, ending);
    const finding = ending.cause === 'eviction' && evictedOutOfTurn(world, pod, ending);
    if (finding) report.violated(finding);
  }

  return {
    ...preemptions.listeners,
    warning: ({ uid = '' }) => review(world.pods.get(uid)),
    log({ node, line }) {
      if (CHOICE.test(line)) podsOn(world, world.node(node)).forEach(review);
    },
  };
}
