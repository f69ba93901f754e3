// A kubelet that makes too much of what the runtime answers.
import { CONTAINER_COLLECTION, POD_WORKER_RETRY, STATUS_PERIOD } from '../kubernetes/timers.ts';
import { holdingsOf, liveContainers, mountsOf } from '../world/queries.ts';
import type { PodState } from '../world/state.ts';
import type { Mechanism } from './mechanism.ts';

/** The pod's containers are dead, the kubelet is not done with it, and the latest call of this method failed since then. */
function stillFailing(pod: PodState, method: string, since: number): string | undefined {
  const call = pod.calls.get(method)?.ended;
  const awaitsFinalizer = pod.record?.deletionGrace === 0 && pod.record.finalizers !== undefined;
  const applies = call && call.code !== 'OK' && call.t >= since && liveContainers(pod).length === 0 && !awaitsFinalizer;
  return applies ? call.code : undefined;
}

const awaitsOnlyCollection = (pod: PodState): boolean =>
  mountsOf(pod).length === 0 &&
  pod.containers.every(({ diedAt }) => diedAt !== undefined) &&
  holdingsOf(pod).every(({ what }) => what === 'sandbox' || what === 'logs');

export const RUNTIME_ANSWERS: Mechanism[] = [
  {
    // The shim hears of an OOM kill apart from the exit, and only once the container has started. The kubelet was never told.
    id: 'runtime-misses-oom-kill',
    shownBy: ['status-tells-truth'],
    sees: ({ clause, subject: { pods: [pod] = [] } }) =>
      clause === 'oom-unreported' &&
      [...pod!.progress.runs.values()].some(
        ({ oomKilledAt, exits }) => oomKilledAt !== undefined && exits.some(({ reason }) => reason !== 'OOMKilled'),
      ),
  },
  {
    // The pod's worker also goes on believing that it has yet to stop the pod, which keeps the sandbox from collection.
    id: 'stop-not-found-taken-as-failure',
    shownBy: ['clean-delete-is-quiet', 'nothing-outlives-pod'],
    sees: ({ clause, subject: { pods = [] } }, { now }) =>
      pods.some((pod) => {
        const failed = pod.calls.get('StopContainer')?.failed;
        if (clause === 'event') return failed?.code === 'NotFound' && now - failed.t <= POD_WORKER_RETRY;
        const since = Math.max(pod.deletions[0]?.t ?? Infinity, pod.node?.kubeletRestartedAt ?? -Infinity);
        return (
          clause === 'pod' && stillFailing(pod, 'StopContainer', since) === 'NotFound' && awaitsOnlyCollection(pod)
        );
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
    // Each collection tries again.
    id: 'sandbox-removal-blocks-removal',
    shownBy: ['pod-leaves-terminating'],
    sees: ({ subject: { pods = [] } }, { now }) =>
      pods.some(
        (pod) => stillFailing(pod, 'RemovePodSandbox', now - CONTAINER_COLLECTION - STATUS_PERIOD) !== undefined,
      ),
    leadsTo: ['namespace-leaves-terminating'],
  },
];
