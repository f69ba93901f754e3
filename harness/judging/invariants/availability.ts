// Which of a workload's pods its controller may take for available: Ready for minReadySeconds, as far as it knows.
import { SECOND, STATUS_PERIOD, WATCH_RECOVERY } from '../kubernetes/timers.ts';
import { apiLostUntil } from '../world/queries.ts';
import type { Change, StoredObject } from '../world/stored-objects.ts';
import type { World } from '../world/world.ts';
import { CACHE_LAG, REACTION } from './controller-check.ts';
import { beginsDeletion, controllerOf, isServing, podsOf } from './stored-queries.ts';

export class Availability {
  readonly #readyAt = new WeakMap<StoredObject, number>();
  readonly #restored = new WeakMap<StoredObject, boolean>();
  readonly #lostAt = new WeakMap<StoredObject, number>();
  /** By owner, when each of its pods lately ceased to serve or began to go. */
  readonly #departures = new WeakMap<StoredObject, { t: number; pod: StoredObject }[]>();

  note(world: World, change: Change): void {
    const { t, object: pod, before, gone, isInOrder } = change;
    if (!pod.record.pod) return;
    const [served, serves] = [before !== undefined && isServing(before), !gone && isServing(pod.record)];
    if (serves && !served) {
      this.#readyAt.set(pod, isInOrder ? t : -Infinity);
      this.#restored.set(pod, mayBeRestored(world, change));
    }
    if (served && !serves) this.#lostAt.set(pod, t);
    const owner = world.stored.get(before?.owners?.find(({ controls }) => controls)?.uid);
    if (!owner || !(beginsDeletion(change) || (served && controllerOf(world, pod) !== owner))) return;
    if (served) this.#lostAt.set(pod, t);
    const recent = (this.#departures.get(owner) ?? []).filter((each) => t - each.t <= REACTION);
    this.#departures.set(owner, [...recent, { t, pod }]);
  }

  /** With those that it had a moment ago. */
  podsOf(world: World, owner: StoredObject, now: number): StoredObject[] {
    const departed = (this.#departures.get(owner) ?? []).filter(({ t }) => now - t <= REACTION);
    return [...new Set([...podsOf(world, owner), ...departed.map(({ pod }) => pod)])];
  }

  /** It served until so lately that a controller may have decided without knowing. */
  wasJustLost(pod: StoredObject, now: number): boolean {
    return now - (this.#lostAt.get(pod) ?? -Infinity) <= REACTION;
  }

  /** A controller counts from the kubelet's own time, which is before the API has heard. */
  mayHaveMatured(pod: StoredObject, minReadySeconds: number, now: number): boolean {
    if (this.#restored.get(pod)) return true;
    return this.#readyFor(pod, now) >= minReadySeconds * SECOND - STATUS_PERIOD;
  }

  hasMatured(pod: StoredObject, minReadySeconds: number, now: number): boolean {
    return this.#readyFor(pod, now) > minReadySeconds * SECOND + CACHE_LAG;
  }

  #readyFor(pod: StoredObject, now: number): number {
    return now - (this.#readyAt.get(pod) ?? Infinity);
  }
}

/** A kubelet that was out of touch undoes the node controller's Ready=False with its own, earlier lastTransitionTime. */
function mayBeRestored(world: World, { t, object: pod }: Change): boolean {
  const node = world.nodes.get(pod.record.pod!.node ?? '');
  if (!node) return false;
  const backAt = Math.max(apiLostUntil(world, node), node.conditions.until('node-unready'));
  return pod.createdAt <= backAt && t - backAt <= WATCH_RECOVERY + STATUS_PERIOD;
}
