// Why a runtime leaves a pod's address allocated.
import { holdingsOf, liveContainers, mountsOf } from '../world/queries.ts';
import { nodesOf } from '../world/subject.ts';
import type { Mechanism, Sighting } from './mechanism.ts';

/** Nothing but addresses is left, and the CNI DEL of the very sandbox that has each one failed. */
const afterFailedDel =
  (during: 'undo' | 'teardown') =>
  ({ subject }: Sighting): boolean => {
    const { pods = [], holding } = subject;
    const [node] = nodesOf(subject);
    const left = holding ? [holding] : pods.flatMap(holdingsOf);
    return (
      left.length > 0 &&
      (holding !== undefined || pods.every((pod) => liveContainers(pod).length + mountsOf(pod).length === 0)) &&
      left.every(
        ({ what, sandbox = '' }) => what === 'address' && node?.failedTeardowns.get(sandbox)?.during === during,
      )
    );
  };

export const ADDRESSES: Mechanism[] = [
  {
    // CNI ADD fails after the address was given, the DEL that would undo it fails too, and the sandbox is dropped.
    id: 'failed-cni-undo-ignored',
    shownBy: ['nothing-outlives-pod'],
    sees: afterFailedDel('undo'),
  },
  {
    // The network is marked as stopped although DEL failed, so the kubelet's next StopPodSandbox sends no other.
    id: 'failed-cni-del-not-retried',
    shownBy: ['nothing-outlives-pod'],
    sees: afterFailedDel('teardown'),
  },
];
