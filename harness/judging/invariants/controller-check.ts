// How a promise of the controller manager is checked: some changes must not happen, and some states must not last.
import type { EventOf } from '../../history/events.ts';
import { CONTROLLER_TIME_PER_POD, REQUEST_TIMEOUT, SECOND } from '../kubernetes/timers.ts';
import type { Change } from '../world/stored-objects.ts';
import type { Subject } from '../world/subject.ts';
import { API_LAG, LONGEST_OBSERVER_DELAY, NODE_LAG } from '../world/tolerances.ts';
import type { World } from '../world/world.ts';
import { ACROSS_A_GAP, type Check, type Listeners, type Obligation } from './invariant.ts';

/** A controller acts on its caches, so it is not held to a change that is newer than this. */
export const CACHE_LAG = 5 * SECOND;
/** For a controller that a watch wakes at once. It leaves room for a dozen retries, from 5 ms and doubling. */
export const REACTION = 20 * SECOND;
/** By then a watch that has kept a change back has a gap in the record. */
export const CONFIRMATION = 13 * SECOND;
const LOOK_EVERY = 2 * SECOND;

type Write = Pick<EventOf<'write'>, 'controller' | 'resource' | 'namespace' | 'name'>;

interface Accusation {
  clause: string;
  subject: Subject;
  message: string;
}

/** A change that breaks a promise if it was a controller's. A user may do the same. */
export interface Suspicion extends Accusation {
  /** With no `name`, a write to any object of the resource. */
  by?: Write & { verbs: string[] };
  isProved?: () => boolean;
}

export interface Debt extends Accusation, Pick<Obligation, 'wait' | 'needs' | 'driverFault'> {
  /** Of the object that is owed something. */
  uid: string;
  /** The controller's own timers, beyond its time to react. */
  timers?: number;
  /** Of those, what an ordinary wait takes, for which the end of a run must not wait in turn. */
  pause?: number;
}

interface Clauses extends Pick<Check, 'judges'> {
  on?: Listeners['any'];
  /** Sees every change, before `suspect` does. */
  note?(change: Change): void;
  /** Sees the changes whose order is certain. */
  suspect?(change: Change): Iterable<Suspicion>;
  /** Sees each deletion that the API server refused, once the objects have caught up with it. */
  suspectRefusal?(request: EventOf<'audit'>): Iterable<Suspicion>;
  owed?(): Iterable<Debt>;
}

export function controllerCheck(world: World, clauses: Clauses): Check {
  let suspicions: (Suspicion & { t: number; key: string })[] = [];
  let writes: EventOf<'write'>[] = [];
  const refusals: EventOf<'audit'>[] = [];
  let debts = new Map<string, Debt & { since: number }>();
  let lookedAt = -Infinity;
  let count = 0;
  let failure: Error | undefined;

  world.stored.listen((change) => {
    try {
      clauses.note?.(change);
      if (!change.isInOrder) return;
      for (const each of clauses.suspect?.(change) ?? []) suspicions.push({ ...each, t: change.t, key: `${++count}` });
    } catch (error) {
      failure = error as Error;
    }
  });

  function look(): void {
    while (refusals[0] && world.now - refusals[0].t > API_LAG) {
      const request = refusals.shift()!;
      for (const each of clauses.suspectRefusal!(request))
        suspicions.push({ ...each, t: request.t, key: `${++count}` });
    }
    const before = debts;
    debts = new Map();
    for (const debt of clauses.owed?.() ?? []) {
      const key = `${debt.clause}/${debt.uid}`;
      debts.set(key, { ...debt, since: before.get(key)?.since ?? world.now });
    }
    lookedAt = world.now;
    // The audit log has a request only once it has been answered.
    const isRecent = ({ t }: { t: number }) => world.now - t <= REQUEST_TIMEOUT;
    suspicions = suspicions.filter(isRecent);
    writes = writes
      .filter(({ t }) => suspicions.length > 0 || world.now - t <= 2 * LONGEST_OBSERVER_DELAY)
      .filter(isRecent);
  }

  const wasWritten = ({ controller, verbs, resource, namespace, name }: NonNullable<Suspicion['by']>, t: number) =>
    writes.some(
      (write) =>
        write.resource === resource &&
        (name === undefined || write.name === name) &&
        (namespace === undefined || write.namespace === namespace) &&
        write.controller === controller &&
        verbs.includes(write.verb) &&
        couldHaveCaused(write, t),
    );

  function doubtSince(t: number): string | undefined {
    if (world.conditions.until('observer-blind') >= t) return ACROSS_A_GAP;
    return world.stored.disorderedAt >= t ? 'with a watch running late' : undefined;
  }

  return {
    judges: clauses.judges,
    leastNotice: LOOK_EVERY,
    on: {
      any(event) {
        if (failure) throw failure;
        clauses.on?.(event);
        const { kind } = event;
        if (kind === 'write' && clauses.suspect) writes.push(event);
        else if (kind === 'audit' && event.code >= 400 && clauses.suspectRefusal) refusals.push(event);
        else if (kind === 'close' || (kind === 'tick' && event.t - lookedAt >= LOOK_EVERY)) look();
      },
    },
    *obligations() {
      for (const { t, by, isProved, message, ...suspicion } of suspicions) {
        if ((by && !wasWritten(by, t)) || isProved?.() === false) continue;
        yield { ...suspicion, since: t, allowed: CONFIRMATION, doubt: doubtSince(t), message: () => message };
      }
      const queued = world.pods.size * CONTROLLER_TIME_PER_POD;
      for (const [key, { message, timers = 0, pause = 0, ...debt }] of debts) {
        // Most are met at once, and would only leave a deadline open at the end of a history.
        if (lookedAt - debt.since <= pause + API_LAG) continue;
        yield { wait: 'finalization', ...debt, key, allowed: REACTION + queued + timers, message: () => message };
      }
    },
  };
}

/** The request was under way shortly before the change was received. */
export const couldHaveCaused = (request: { t: number; tookMs: number }, receivedAt: number): boolean =>
  request.t - request.tookMs <= receivedAt + NODE_LAG && request.t >= receivedAt - LONGEST_OBSERVER_DELAY;
