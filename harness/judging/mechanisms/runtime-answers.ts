// A kubelet that makes too much of what the runtime answers.
import { POD_WORKER_RETRY } from '../kubernetes/timers.ts';
import { holdingsOf, liveContainers, mountsOf } from '../world/queries.ts';
import type { PodState } from '../world/state.ts';
import type { Mechanism } from './mechanism.ts';

/** The pod's containers are dead, and the latest call of this method failed, by default since its deletion. */
function stillFailing(pod: PodState, method: string, since = pod.deletions[0]?.t ?? Infinity): string | undefined {
  const call = pod.calls.get(method)?.ended;
  const applies = call && call.code !== 'OK' && call.t >= since && liveContainers(pod).length === 0;
  return applies ? call.code : undefined;
}

const awaitsOnlyCollection = (pod: PodState): boolean =>
  mountsOf(pod).length === 0 &&
  pod.containers.every(({ diedAt }) => diedAt !== undefined) &&
  holdingsOf(pod).every(({ what }) => what === 'sandbox' || what === 'logs');

export const RUNTIME_ANSWERS: Mechanism[] = [
  {
    // The pod's worker also goes on believing that it has yet to stop the pod, which keeps the sandbox from collection.
    id: 'stop-not-found-taken-as-failure',
    shownBy: ['clean-delete-is-quiet', 'nothing-outlives-pod'],
    sees: ({ clause, subject: { pods = [] } }) =>
      pods.some((pod) => {
        if (clause === 'event') return pod.calls.get('StopContainer')?.failed?.code === 'NotFound';
        return clause === 'pod' && stillFailing(pod, 'StopContainer') === 'NotFound' && awaitsOnlyCollection(pod);
      }),
  },
  {
    id: 'status-not-found-blocks-removal',
    shownBy: ['pod-leaves-terminating', 'status-tells-truth'],
    // The kubelet also asks once after each container that it has removed. It is held up only if it keeps asking.
    sees: ({ clause, subject: { pods = [] } }, { now }) =>
      ['stopped', 'shown-running'].includes(clause) &&
      pods.some((pod) => stillFailing(pod, 'ContainerStatus', now - POD_WORKER_RETRY) === 'NotFound'),
    leadsTo: ['namespace-leaves-terminating'],
  },
  {
    id: 'sandbox-removal-blocks-removal',
    shownBy: ['pod-leaves-terminating'],
    sees: ({ subject: { pods = [] } }) => pods.some((pod) => stillFailing(pod, 'RemovePodSandbox') !== undefined),
    leadsTo: ['namespace-leaves-terminating'],
  },
];
