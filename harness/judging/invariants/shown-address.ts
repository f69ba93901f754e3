// A pod's address does not leave its status only to come back. Part of status-tells-truth.
// Controllers that route to a pod, or clean up after it, know it by that address.
// https://github.com/kubernetes/kubernetes/issues/125370
import type { PodRecord } from '../../history/records.ts';
import { isTerminal } from '../world/queries.ts';
import type { PodState } from '../world/state.ts';
import type { Untruth } from './shown-phase.ts';

export function followAddresses(): (pod: PodState, now: PodRecord) => Untruth[] {
  const shownAt = new WeakMap<PodState, number>();
  return (pod, now) => {
    const lastShownAt = shownAt.get(pod);
    if (!now.hasAddress) return [];
    shownAt.set(pod, pod.updatedAt);
    if (lastShownAt === undefined || !pod.previous || pod.previous.hasAddress) return [];
    // Nothing is routed to a deleted pod, and one that has not finished may have a new sandbox.
    if (pod.deletions.length > 0 || !isTerminal(now.phase) || pod.progress.attemptedAt > lastShownAt) return [];
    return [
      {
        clause: 'address-dropped',
        text: 'showed no address as it finished, and then showed it again',
        needs: ['pod', 'call'],
      },
    ];
  };
}
