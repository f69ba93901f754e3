// A deletionTimestamp is the end of the grace, and is never unset or put off. Part of deletion-has-a-cause.
// https://kubernetes.io/docs/reference/kubernetes-api/common-definitions/object-meta/#System
import { SECOND, STATUS_PERIOD } from '../kubernetes/timers.ts';
import { podLabel } from '../world/queries.ts';
import type { PodState } from '../world/state.ts';
import { API_LAG, LONGEST_OBSERVER_DELAY } from '../world/tolerances.ts';
import { doubtIfLate, seconds, type Obligation } from './invariant.ts';

export function* wrongTimestamp(pod: PodState): Iterable<Obligation> {
  const [first, last] = [pod.deletions[0]!, pod.deletions.at(-1)!];
  if (first.timestamp === undefined || last.timestamp === undefined || pod.goneAt !== undefined) return;
  const broken = (clause: string, allowed: number, problem: string): Obligation => ({
    key: `${pod.uid}/${clause}`,
    clause,
    subject: { pods: [pod] },
    since: last.t,
    allowed,
    doubt: doubtIfLate(first, last),
    message: () => `the deletionTimestamp of ${podLabel(pod)} ${problem}`,
  });

  const { deletionTimestamp = Infinity, deletionGrace = Infinity } = pod.record!;
  if (deletionTimestamp > last.timestamp || deletionGrace * SECOND > last.graceMs)
    yield broken('deletion-put-off', API_LAG, 'was unset or put off, or its grace made longer');

  // Both count from the first delete. A shorter grace that has already passed becomes 1 s or none, and ends at once.
  const endsAfter = (last.timestamp - first.timestamp) * SECOND + first.graceMs;
  if (last.graceMs > SECOND && Math.abs(endsAfter - last.graceMs) > SECOND)
    yield broken('timestamp-off-grace', API_LAG, `was not at the end of its ${seconds(last.graceMs)} of grace`);
  // Before that was fixed every pod's last moment showed this, so only a pod that stays is held to it.
  const behind = last.t - first.t - endsAfter;
  if (last !== first && behind > LONGEST_OBSERVER_DELAY + API_LAG)
    yield broken('timestamp-backdated', STATUS_PERIOD, `was moved to ${seconds(behind)} in the past`);
}
