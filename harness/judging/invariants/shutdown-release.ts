// A graceful shutdown with time to spare gives up the volumes of the pods that it stopped. One that the node still
// lists as in use stays attached until it is forced off, six minutes later.
// https://github.com/kubernetes/kubernetes/issues/115148
import { SECOND } from '../kubernetes/timers.ts';
import { podsDeclaring } from '../world/queries.ts';
import type { NodeState } from '../world/state.ts';
import { API_LAG } from '../world/tolerances.ts';
import type { World } from '../world/world.ts';
import { shutdownPeriodOf } from './grace-by-cause.ts';
import { seconds, type Finding } from './invariant.ts';
import { shutdownOf } from './shutdown-order.ts';

/** Asked when the node has gone off. */
export function* leftInUse(world: World, node: NodeState): Iterable<Finding> {
  // Otherwise its power was cut.
  if (node.conditions.until('kubelet-down') !== Infinity) return;
  const exitedAt = node.conditions.episode('kubelet-down')!.from;
  for (const volume of world.volumes.values()) {
    if (!node.record?.inUse.includes(volume.record?.uniqueName ?? '')) continue;
    const pods = podsDeclaring(world, [volume], node).filter((pod) => pod.goneAt === undefined || shutdownOf(pod));
    const spare = pods.map((pod) => {
      const ending = shutdownOf(pod);
      const period = ending?.kubelet === node.kubelet && shutdownPeriodOf(ending, pod.record!);
      return period ? ending.t + period.seconds * SECOND - exitedAt : -Infinity;
    });
    if (pods.length === 0 || Math.min(...spare) <= API_LAG) continue;
    yield {
      clause: 'left-in-use',
      subject: { pods, volumes: [volume], nodes: [node] },
      needs: ['node', 'daemon'],
      message: `${node.name} shut down with ${seconds(Math.min(...spare))} to spare, and pv/${volume.name} still in its volumesInUse`,
    };
  }
}
