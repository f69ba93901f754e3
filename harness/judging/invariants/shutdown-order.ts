// A node that shuts down stops its pods by priority, lowest first, and gives each range its period.
// https://kubernetes.io/docs/concepts/cluster-administration/node-shutdown/#pod-priority-graceful-node-shutdown
import { SECOND } from '../kubernetes/timers.ts';
import { podLabel } from '../world/queries.ts';
import type { PodState } from '../world/state.ts';
import { API_LAG } from '../world/tolerances.ts';
import { shutdownPeriodOf } from './grace-by-cause.ts';
import type { Obligation } from './invariant.ts';

export const shutdownOf = ({ endings }: PodState) =>
  endings.findLast(({ cause, isLate }) => cause === 'shutdown' && !isLate);

export function* inShutdownOrder(pod: PodState): Iterable<Obligation> {
  const ending = shutdownOf(pod);
  const own = ending && shutdownPeriodOf(ending, pod.record!);
  if (!own || ending.kubelet !== pod.node?.kubelet) return;
  for (const { pod: other, name, startedAt } of pod.node!.containers.values()) {
    const period = other.record && shutdownPeriodOf(ending, other.record);
    if (!period || period.priority >= own.priority || name === undefined || startedAt > ending.t - API_LAG) continue;
    if ((shutdownOf(other)?.t ?? Infinity) + period.seconds * SECOND <= ending.t + API_LAG) continue;
    return yield {
      key: `${pod.uid}/shutdown`,
      clause: 'out-of-turn',
      subject: { pods: [pod, other] },
      since: ending.t,
      allowed: API_LAG,
      message: () =>
        `the shutdown stopped ${podLabel(pod)} while ${podLabel(other)}, of lower priority, still had time`,
    };
  }
}
