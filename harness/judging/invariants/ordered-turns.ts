// Whose turn it is in an ordered StatefulSet, which does nothing to a pod while one before it is missing or not Ready.
// https://kubernetes.io/docs/concepts/workloads/controllers/statefulset/#deployment-and-scaling-guarantees
import type { StoredObject } from '../world/stored-objects.ts';
import { isCondemned, isServing, ordinalOf } from './stored-queries.ts';

/** The lowest of the set's ordinals that has no pod, or Infinity. */
export function firstMissing({ record: { statefulSet, replicas = 0 } }: StoredObject, pods: StoredObject[]): number {
  const { firstOrdinal = 0 } = statefulSet ?? {};
  const present = new Set(pods.map(ordinalOf));
  let ordinal = firstOrdinal;
  while (present.has(ordinal)) ordinal++;
  return ordinal < firstOrdinal + replicas ? ordinal : Infinity;
}

export const allServeBefore = (ordinal: number, pods: StoredObject[]): boolean =>
  pods.every((each) => ordinalOf(each) >= ordinal || isServing(each.record));

/** A pod outside the set's ordinals waits for all the others, and the highest of those goes first. */
export function isItsTurn(pod: StoredObject, set: StoredObject, pods: StoredObject[]): boolean {
  const ordinal = ordinalOf(pod);
  const place = isCondemned(pod, set) ? Infinity : ordinal;
  const awaited = pods.filter((each) => each !== pod && ordinalOf(each) < place);
  return (
    firstMissing(set, pods) >= place &&
    allServeBefore(place, awaited) &&
    !awaited.some((each) => isCondemned(each, set) && ordinalOf(each) > ordinal)
  );
}
