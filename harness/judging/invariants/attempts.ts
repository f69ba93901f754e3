// What a workload's controller has tried: the pods that it has lost, and whether it has said why it cannot make one.
import type { Event } from '../../history/events.ts';
import { REQUEST_TIMEOUT } from '../kubernetes/timers.ts';
import type { Change, StoredObject } from '../world/stored-objects.ts';
import type { World } from '../world/world.ts';
import { CACHE_LAG } from './controller-check.ts';
import { beginsDeletion, controllerOf, isActive } from './stored-queries.ts';

const WORKLOAD = /^(deployment|replicaset|replicationcontroller|statefulset|daemonset|job|cronjob)\//;
/** These announce a replacement. */
const NO_EXCUSE = ['RecreatingFailedPod', 'FailedDaemonPod'];
/** client-go drops an object's Events after a burst of 25, and some of those are not seen. */
const EVENTS_HEARD = 20;

interface Account {
  events: number;
  losses: number;
  warnedAt?: number;
  failedToDelete?: boolean;
  madeAt: number;
}

/** One that a list showed may have been warned about before. */
const owesNothing = ({ createdAt, subject }: StoredObject): boolean =>
  createdAt === -Infinity || subject.namespace?.terminatingAt !== undefined;

export class Attempts {
  readonly #accounts = new Map<string, Account>();

  hear(event: Event): void {
    if (event.kind !== 'warning' || !event.uid || !WORKLOAD.test(event.object)) return;
    const account = this.#of(event.uid);
    account.events++;
    if (!NO_EXCUSE.includes(event.reason)) account.warnedAt = event.t;
    if (event.reason === 'FailedDelete') account.failedToDelete = true;
  }

  note(world: World, change: Change): void {
    const { t, object, before, gone } = change;
    if (gone && this.#accounts.delete(object.record.uid)) this.#forgetLateWarnings(world);
    const owner = controllerOf(world, object);
    if (!owner) return;
    const account = this.#of(owner.record.uid);
    if (!before) account.madeAt = t;
    if (!before || beginsDeletion(change)) account.events++;
    const wasActive = !before || isActive({ ...object, record: before });
    if (wasActive && (beginsDeletion(change) || object.record.pod?.phase === 'Failed')) account.losses++;
  }

  /** How many of its pods failed, or were deleted before they had finished. */
  lossesOf({ record }: StoredObject): number {
    return this.#of(record.uid).losses;
  }

  /** It has given a Warning, as for a quota or a webhook, and made nothing since. Or its next may go unheard. */
  isExcused(owner: StoredObject): boolean {
    if (owesNothing(owner)) return true;
    const { record } = owner;
    const { events, warnedAt, madeAt } = this.#of(record.uid);
    const mayBeUnheard = events >= EVENTS_HEARD;
    // The kinds without replicas spend their Events in ordinary use.
    if (warnedAt === undefined) return mayBeUnheard && record.replicas === undefined;
    return mayBeUnheard || madeAt - warnedAt <= CACHE_LAG;
  }

  /** What it cannot make is no reason to keep what it should delete. */
  mayNotDelete(owner: StoredObject): boolean {
    return owesNothing(owner) || this.#of(owner.record.uid).failedToDelete === true;
  }

  /** A Warning can come after its workload has gone. */
  #forgetLateWarnings({ now, stored }: World): void {
    for (const [uid, { warnedAt = -Infinity }] of this.#accounts)
      if (!stored.get(uid) && now - warnedAt > REQUEST_TIMEOUT) this.#accounts.delete(uid);
  }

  #of(uid: string): Account {
    if (!this.#accounts.has(uid)) this.#accounts.set(uid, { events: 0, losses: 0, madeAt: -Infinity });
    return this.#accounts.get(uid)!;
  }
}
