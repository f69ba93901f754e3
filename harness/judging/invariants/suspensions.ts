// The one table of what suspends which deadline: the conditions under which no correct Kubernetes could go on.
// A deadline starts afresh once the last of them has ended and Kubernetes' back-off from it has run out.
// A failed call holds for an instant only, so a kubelet that never tries again does miss its deadline.
import {
  POD_WORKER_RETRY,
  RUNTIME_CHECK,
  STATUS_PERIOD,
  VOLUME_BACKOFF,
  WATCH_RECOVERY,
} from '../kubernetes/timers.ts';
import type { ConditionName, Conditions } from '../world/conditions.ts';

/** Stopping a container, reporting its status, removing a pod or a namespace, moving a volume, and cleaning a node. */
export type Wait = 'stop' | 'status' | 'removal' | 'move' | 'clean-up';

const EVERY: Wait[] = ['stop', 'status', 'removal', 'move', 'clean-up'];
const VOLUMES: Wait[] = ['removal', 'move', 'clean-up'];
const KUBELET_START = RUNTIME_CHECK + STATUS_PERIOD;

const SUSPENSIONS: Record<ConditionName, { reason: string; suspends: Wait[]; recovery: number }> = {
  'api-down': { reason: 'the API server is down', suspends: EVERY, recovery: WATCH_RECOVERY },
  'controllers-down': {
    reason: 'the controller manager is down',
    suspends: ['removal', 'move'],
    recovery: KUBELET_START,
  },
  'node-off': { reason: 'the node is off', suspends: EVERY, recovery: KUBELET_START },
  partition: { reason: 'the node is cut off', suspends: EVERY, recovery: WATCH_RECOVERY },
  'kubelet-down': { reason: 'the kubelet is down', suspends: EVERY, recovery: KUBELET_START },
  'runtime-down': { reason: 'the runtime is down', suspends: EVERY, recovery: RUNTIME_CHECK + POD_WORKER_RETRY },
  'node-unready': { reason: 'the node is not Ready', suspends: EVERY, recovery: KUBELET_START },
  'driver-down': { reason: 'the CSI driver is down', suspends: VOLUMES, recovery: VOLUME_BACKOFF },
  'observer-blind': { reason: 'an observer is blind', suspends: EVERY, recovery: 0 },
  'call-held': { reason: 'a call is being held', suspends: EVERY, recovery: POD_WORKER_RETRY },
  'stop-failing': { reason: 'a stop call fails', suspends: EVERY, recovery: POD_WORKER_RETRY },
  'status-failing': { reason: 'a status call fails', suspends: EVERY, recovery: POD_WORKER_RETRY },
  'unpublish-failing': { reason: "the pod's volume cannot be unmounted", suspends: VOLUMES, recovery: VOLUME_BACKOFF },
  'unstage-failing': {
    reason: 'the volume cannot be released',
    suspends: ['move', 'clean-up'],
    recovery: VOLUME_BACKOFF,
  },
  'set-up-failing': { reason: 'the volume cannot be set up', suspends: ['move'], recovery: VOLUME_BACKOFF },
  'volume-held': { reason: 'another pod holds the volume', suspends: ['move'], recovery: 0 },
};

const ROWS = Object.entries(SUSPENSIONS) as [ConditionName, (typeof SUSPENSIONS)[ConditionName]][];

/**
 * When the deadline may start again (Infinity while it is suspended), and the condition that decides that.
 * The kubelet's watch of pods is known to have worked at `watchedAt` or later, and a stop needs no other.
 */
export function suspension(
  wait: Wait,
  scopes: { conditions: Conditions }[],
  watchedAt = -Infinity,
): { resumesAt: number; reason?: string } {
  let latest: { resumesAt: number; reason?: string } = { resumesAt: -Infinity };
  for (const [name, { reason, suspends, recovery }] of ROWS) {
    if (!suspends.includes(wait)) continue;
    for (const { conditions } of scopes) {
      if (name === 'partition' && wait === 'stop' && watchedAt > conditions.until(name)) continue;
      const resumesAt = conditions.until(name) + recovery;
      if (resumesAt > latest.resumesAt) latest = { resumesAt, reason };
    }
  }
  return latest;
}
