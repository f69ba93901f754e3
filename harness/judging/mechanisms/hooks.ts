// A pod has one worker in the kubelet, and nothing interrupts that while it runs a lifecycle hook.
import { REACTION } from '../invariants/stops.ts';
import { SECOND } from '../kubernetes/timers.ts';
import { deletedAt, liveContainers } from '../world/queries.ts';
import type { ContainerState } from '../world/state.ts';
import { API_LAG } from '../world/tolerances.ts';
import type { Mechanism } from './mechanism.ts';

/** The kubelet that started it has not been heard to end its hook, and has neither reported on it nor stopped anything. */
function isInPostStart({ id, spec, pod, node, startedAt }: ContainerState): boolean {
  return (
    spec?.postStart === true &&
    spec.id !== id &&
    startedAt > node.kubeletRestartedAt &&
    pod.calls.get('ExecSync')?.ended?.container !== id &&
    (pod.calls.get('StopContainer')?.begun?.t ?? -Infinity) < startedAt
  );
}

/** It died by itself after the deletion, and the sleep that began then has not run out. */
function diedInSleep({ spec, pod, diedAt = -Infinity, firstStop }: ContainerState, now: number): boolean {
  const [deletion] = pod.deletions;
  if (typeof spec?.preStopAction !== 'number' || !deletion || firstStop) return false;
  const endsAt = deletion.t + Math.min(spec.preStopAction * SECOND, deletion.graceMs) + REACTION;
  const sandboxStoppedAt = pod.calls.get('StopPodSandbox')?.begun?.t ?? -Infinity;
  return diedAt >= deletedAt(pod) - API_LAG && now <= endsAt && sandboxStoppedAt < deletedAt(pod);
}

export const HOOKS: Mechanism[] = [
  {
    id: 'stop-waits-for-poststart',
    shownBy: ['grace-period-honoured', 'pod-leaves-terminating'],
    sees: ({ clause, subject: { pods = [] } }) =>
      ['unsignalled', 'overran', 'stopping'].includes(clause) &&
      pods.some((pod) => pod.deletions.length > 0 && liveContainers(pod).some(isInPostStart)),
    leadsTo: ['namespace-leaves-terminating'],
  },
  {
    // The kubelet asks the runtime for the pod's address, and a sandbox in the node's network has none.
    id: 'hook-lacks-address',
    shownBy: ['grace-period-honoured'],
    sees: ({ clause, subject: { container } }) =>
      clause === 'hook-unsent' && container?.pod.record?.hostNetwork === true,
  },
  {
    // The kubelet makes the hook's URL from its host, port and path alone.
    id: 'hook-scheme-ignored',
    shownBy: ['grace-period-honoured'],
    sees: ({ clause }) => clause === 'hook-unencrypted',
  },
  {
    id: 'prestop-sleep-outlasts-container',
    shownBy: ['pod-leaves-terminating', 'status-tells-truth'],
    sees: ({ clause, subject: { pods = [] } }, { now }) =>
      ['stopped', 'shown-running'].includes(clause) &&
      pods.some((pod) => pod.containers.some((container) => diedInSleep(container, now))),
    leadsTo: ['namespace-leaves-terminating'],
  },
];
