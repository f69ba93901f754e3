// Why Kubernetes said something untrue of a pod, or could not finish with a namespace.
import type { ContainerRecord } from '../../history/records.ts';
import { isRefused } from '../invariants/pod-status.ts';
import { WATCH_RECOVERY } from '../kubernetes/timers.ts';
import { liveContainers } from '../world/queries.ts';
import type { Mechanism } from './mechanism.ts';

const REJECTED = /^(NodeAffinity|MatchNodeSelector|OutOf\w+)$/;

const isEmptyExit = ({ state, reason, finishedAt }: ContainerRecord): boolean =>
  state === 'terminated' && reason === undefined && finishedAt === undefined;

export const REPORTING: Mechanism[] = [
  {
    // The kubelet handles the object's removal by looking for containers that it has already stopped.
    id: 'stopped-pod-not-found',
    shownBy: ['clean-delete-is-quiet'],
    sees: ({ clause, subject: { pods = [] } }) =>
      clause === 'logged' && pods.every((pod) => liveContainers(pod).length === 0),
  },
  {
    // On deletion the kubelet fills in an empty terminated state, whose exit code is 0.
    id: 'deleted-unstarted-pod-exits-zero',
    shownBy: ['status-tells-truth'],
    sees: ({ clause, subject: { pods = [], container } }) =>
      pods.some(({ deletions, started, record }) => {
        if (deletions.length === 0 || record!.containers.some(({ exitCode }) => exitCode)) return false;
        if (clause === 'false-success') return !container && started.length === 0;
        // The same empty state replaces the true one of a container that ran.
        return ['wrong-exit', 'wrong-time'].includes(clause) && record!.containers.every(isEmptyExit);
      }),
  },
  {
    // A restarted kubelet puts finished pods through admission again.
    id: 'finished-pod-readmitted',
    shownBy: ['status-tells-truth'],
    sees: ({ clause, subject: { pods = [] } }, { now }) =>
      clause === 'terminal-phase-changed' &&
      pods.some(
        ({ record, previous, node, firstSeenAt }) =>
          // The pod's worker can overwrite the rejection in its turn, which changes the phase a second time.
          [record, previous].some((each) => each?.phase === 'Failed' && REJECTED.test(each.reason ?? '')) &&
          (node?.kubeletRestartedAt ?? -Infinity) > Math.max(firstSeenAt, now - WATCH_RECOVERY),
      ),
  },
  {
    // The status that the kubelet writes for a refusal has only a phase, a reason and a message.
    id: 'refusal-drops-qos-class',
    shownBy: ['status-tells-truth'],
    sees: ({ clause, subject: { pods = [] } }) => clause === 'erased' && pods.some(({ record }) => isRefused(record!)),
  },
  {
    // The controller cannot prove a namespace empty while it cannot list every kind of object.
    id: 'discovery-failure-blocks-namespace',
    shownBy: ['namespace-leaves-terminating'],
    sees: ({ clause, subject: { namespace } }) =>
      clause === 'empty' &&
      namespace?.record.conditions?.map(({ type }) => type).join() === 'NamespaceDeletionDiscoveryFailure',
  },
];
