// A deleted namespace leaves Terminating within its deadline. The finding names what blocks it.
// The namespace controller deletes what is in it, and looks again after half of the longest grace period.
import { NAMESPACE_BACKOFF, NAMESPACE_DELAY, POD_COLLECTION, SECOND } from '../kubernetes/timers.ts';
import { podName } from '../world/queries.ts';
import type { NamespaceState } from '../world/state.ts';
import type { World } from '../world/world.ts';
import { blockerOf } from './blockers.ts';
import { KUBELETS_PROGRESS, seconds, type Invariant } from './invariant.ts';
import { removalTime } from './pod-leaves-terminating.ts';

export const namespaceLeavesTerminating: Invariant = {
  promise: 'The namespace goes once the fault has ended.',
  needs: ['namespace', ...KUBELETS_PROGRESS],
  watch: (world) => ({
    judges: { namespace: ({ terminatingAt }) => terminatingAt !== undefined },
    leastNotice: 10 * SECOND,
    *obligations() {
      for (const namespace of world.namespaces.values()) {
        const { terminatingAt, longestGraceMs, lastPodGoneAt, record } = namespace;
        if (terminatingAt === undefined) continue;
        const pods = [...namespace.pods];
        const emptying =
          pods.length > 0 ? longestGraceMs + pods.reduce((most, pod) => Math.max(most, removalTime(world, pod)), 0) : 0;
        const lookingAgain = pods.length > 0 ? 0 : longestGraceMs / 2 + SECOND + NAMESPACE_BACKOFF;
        yield {
          key: `${record.uid}/${pods.length > 0}`,
          clause: pods.length > 0 ? 'pods' : 'empty',
          subject: { namespace, pods },
          since: Math.max(terminatingAt, lastPodGoneAt),
          allowed: NAMESPACE_DELAY + POD_COLLECTION + emptying + lookingAgain,
          wait: 'finalization',
          message: () =>
            `namespace/${record.name} was still Terminating after ${seconds(world.now - terminatingAt)}: ${blocker(world, namespace)}`,
        };
      }
    },
  }),
};

function blocker(world: World, { pods, record }: NamespaceState): string {
  const [pod] = pods;
  if (pod)
    return `pod ${podName(pod)} remains: ${pod.deletions.length > 0 ? blockerOf(world, pod) : 'nobody has deleted it'}`;
  if (record.conditions?.length) return record.conditions.map(({ type, message }) => `${type}: ${message}`).join('; ');
  return `it has no pods, and the finalizers ${record.finalizers?.join(', ') ?? 'of its spec'} remain`;
}
