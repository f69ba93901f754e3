// What became of a container that the runtime was asked to stop. Part of grace-period-honoured.
import { HOUSEKEEPING, MINIMUM_GRACE, RELIST, RUNTIME_CHECK, SECOND } from '../kubernetes/timers.ts';
import { podLabel } from '../world/queries.ts';
import type { ContainerState, PodState } from '../world/state.ts';
import { API_LAG } from '../world/tolerances.ts';
import type { World } from '../world/world.ts';
import { seconds, type Obligation } from './invariant.ts';

/** The kubelet acts on a deletion at its next turn of the sync loop, with a status that is fresh from a relist. */
export const REACTION = RUNTIME_CHECK + HOUSEKEEPING + RELIST + API_LAG;

/** As runtimes report it: 128 and the signal's number. */
export const SIGKILLED = 137;
/** The pod's or the container's reason for an ending that owes it no grace, or whose exit code the kubelet made up. */
const OWED_NO_GRACE =
  /^(OOMKilled|ContainerStatusUnknown|Unknown|Evicted|DeadlineExceeded|Terminated|Shutdown|Preempting)$/;

export const wasSentSigkill = ({ exit, pod }: ContainerState): boolean =>
  exit?.exitCode === SIGKILLED && ![exit.reason, pod.record?.reason].some((reason) => OWED_NO_GRACE.test(reason ?? ''));

/** As after a failed probe, or for a static pod. The runtime owes the time that the kubelet allowed, whatever that was. */
export function* stopsWithNoDeletion(world: World, pod: PodState): Iterable<Obligation> {
  for (const container of pod.containers) {
    const { id, name, firstStop, lastStop, stopAnswer, diedAt, lost } = container;
    if (name === undefined || !firstStop || !lastStop || lost) continue;
    const label = `container ${name} of ${podLabel(pod)}`;
    const subject = { pods: [pod], container };
    const allowedMs = (lastStop.timeout ?? 0) * SECOND;
    if (diedAt === undefined) {
      // After a stop that failed, the kubelet may find that it no longer needs one.
      if ((stopAnswer?.code ?? 'OK') !== 'OK') continue;
      yield {
        key: `${id}/stop`,
        clause: 'overran',
        subject,
        since: firstStop.t,
        allowed: Math.max(allowedMs, (firstStop.timeout ?? 0) * SECOND) + MINIMUM_GRACE + REACTION,
        wait: 'stop',
        signalledAt: lastStop.t,
        message: () =>
          `${label} still ran ${seconds(world.now - firstStop.t)} into a stop that allowed ${seconds(allowedMs)}`,
      };
    } else if (wasSentSigkill(container) && diedAt < firstStop.t + allowedMs - API_LAG) {
      const message = () =>
        `${label} was killed ${seconds(diedAt - firstStop.t)} into a stop that allowed ${seconds(allowedMs)}`;
      yield { key: `${id}/early`, clause: 'killed-early', subject, since: diedAt, allowed: API_LAG, message };
    }
  }
}
