// Turns obligations into findings. Time here is the history's alone, so a live run and a later check agree.
import { seconds, type Check, type Finding, type Obligation } from '../invariants/invariant.ts';
import { unreadyWithoutCause } from '../invariants/not-ready.ts';
import { LONGEST_EXCUSE, suspension, SUSPENSIONS } from '../invariants/suspensions.ts';
import type { Sighting } from '../mechanisms/mechanism.ts';
import { nodesOf, type Subject } from '../world/subject.ts';
import { LONGEST_OBSERVER_DELAY } from '../world/tolerances.ts';
import type { World } from '../world/world.ts';

export interface Open {
  subject: Subject;
  /** What is owed, and what holds it up. */
  reason: string;
  suspended: boolean;
  /** Observers contradict each other, which is a violation if it lasts a few seconds more. Otherwise it is a deadline. */
  contradiction: boolean;
}

export interface Excuse {
  subject: Subject;
  condition: string;
  overdueMs: number;
}

/** What the rest of the judge knows, and is told, about one invariant. */
export interface Verdicts {
  violated(finding: Finding): void;
  undecided(subject: Subject, reason: string, weight?: 'decisive'): void;
  excused(excuse: Excuse): void;
  /** A mechanism accounts for it at this moment. */
  isExplained(finding: Sighting): boolean;
  /** It follows from what an earlier violation proved of the same object, so starvation does not explain it. */
  hasProvenCause(finding: Sighting): boolean;
  gapUntil(finding: Sighting): number;
  blindness(finding: Sighting): string | undefined;
}

/** What has become of an obligation that is past its plain deadline. */
type Overdue =
  | { is: 'excused'; excuse: Excuse }
  | { is: 'beyond excuse' }
  | { is: 'in doubt'; finding: Finding; doubt: string }
  /** `explainedAt` is when a mechanism last accounted for it, if one ever has. */
  | { is: 'reported'; explainedAt?: number };

type Owed = Pick<Check, 'obligations' | 'leastNotice'>;

const STARVED = 'on a starved host';

export class Deadlines {
  readonly #world: World;
  readonly #check: Owed;
  readonly #verdicts: Verdicts;
  readonly #overdue = new Map<string, Overdue>();
  #nothingDueUntil = -Infinity;

  constructor(world: World, check: Owed, verdicts: Verdicts) {
    this.#world = world;
    this.#check = check;
    this.#verdicts = verdicts;
  }

  review(): void {
    const { now } = this.#world;
    const ended = this.#overdue.size > 0 ? new Map(this.#overdue) : undefined;
    if (!ended && now < this.#nothingDueUntil) return;
    this.#nothingDueUntil = now + (this.#check.leastNotice ?? 0);
    for (const obligation of this.#check.obligations?.() ?? []) {
      ended?.delete(obligation.key);
      this.#nothingDueUntil = Math.min(this.#nothingDueUntil, obligation.since + obligation.allowed);
      if (now > obligation.since + obligation.allowed) this.#judge(obligation);
    }
    for (const [key, state] of ended ?? []) {
      this.#overdue.delete(key);
      if (state.is === 'excused') this.#settle(state.excuse);
      if (state.is === 'in doubt') this.#verdicts.violated({ ...state.finding, doubt: state.doubt });
    }
  }

  /** What is neither met nor reported. */
  open(): Open[] {
    return [...(this.#check.obligations?.() ?? [])].flatMap((obligation) => {
      const known = this.#overdue.get(obligation.key);
      if (known?.is === 'reported') return [];
      const { start, condition } = this.#startOf(obligation, obligation.since);
      const left = start + obligation.allowed - this.#world.now;
      const doubt = known?.is === 'in doubt' ? known.doubt : undefined;
      const state =
        start === Infinity
          ? `suspended because ${condition}`
          : left > 0
            ? `${seconds(left)} off`
            : `missed ${doubt ?? 'just now'}`;
      return {
        subject: obligation.subject,
        suspended: start === Infinity || (doubt !== undefined && doubt !== STARVED),
        contradiction: obligation.wait === undefined,
        reason: `${obligation.message()} (its deadline was ${state})`,
      };
    });
  }

  #judge(obligation: Obligation): void {
    const { key, allowed, wait } = obligation;
    const { now, starvation } = this.#world;
    const known = this.#overdue.get(key);
    let { since } = obligation;
    if (known?.is === 'reported') {
      // A known bug must not hide a new one, so once its mechanism has ceased to act the deadline runs once more.
      if (known.explainedAt === undefined) return;
      if (this.#verdicts.isExplained(obligation)) known.explainedAt = now;
      since = Math.max(since, known.explainedAt);
    }
    const { start, condition } = this.#startOf(obligation, since);
    const overdue = now - start - allowed;
    if (overdue <= 0) return this.#excuse(obligation, condition);

    // A contradiction has no deadline for Kubernetes to miss. Starvation only delays the observers, and only by so much.
    const starved = Math.min(starvation.since(start, now), wait ? Infinity : LONGEST_OBSERVER_DELAY);
    const isExcusable = overdue <= starved && !obligation.isAskedFor && !this.#verdicts.hasProvenCause(obligation);
    const doubt = this.#verdicts.blindness(obligation) ?? (isExcusable ? STARVED : undefined);
    const finding = { ...obligation, message: obligation.message() };
    if (doubt) return void this.#overdue.set(key, { is: 'in doubt', finding, doubt });
    this.#verdicts.violated(finding);
    const explainedAt = wait && this.#verdicts.isExplained(obligation) ? now : undefined;
    this.#overdue.set(key, { is: 'reported', explainedAt });
  }

  #excuse(obligation: Obligation, condition: string | undefined): void {
    const { key, subject, since, allowed } = obligation;
    const overdueMs = this.#world.now - Math.max(since, this.#verdicts.gapUntil(obligation)) - allowed;
    const known = this.#overdue.get(key);
    // What a gap hid is undecided, not excused.
    if (overdueMs <= 0 || !condition || (known && known.is !== 'excused')) return;
    // The first is the cause: a node that is not Ready after a partition is so because of it.
    const excuse = { subject, condition: known?.excuse.condition ?? condition, overdueMs };
    if (overdueMs <= LONGEST_EXCUSE) return void this.#overdue.set(key, { is: 'excused', excuse });
    const where = nodesOf(subject)
      .map(({ name }) => ` on ${name}`)
      .join(' and');
    const limit = `${condition}${where}, which excuses no more than ${seconds(LONGEST_EXCUSE)}`;
    this.#verdicts.undecided(subject, `${obligation.message()} (${limit})`, 'decisive');
    this.#overdue.set(key, { is: 'beyond excuse' });
  }

  #settle(excuse: Excuse): void {
    const { subject, condition, overdueMs } = excuse;
    const node = condition === SUSPENSIONS['node-unready'].reason && unreadyWithoutCause(this.#world, subject);
    if (!node) return this.#verdicts.excused(excuse);
    const why = `${node.name} was not Ready, with no fault or outage to explain it`;
    this.#verdicts.undecided(subject, `a deadline was missed by ${seconds(overdueMs)} while ${why}`);
  }

  /** When its deadline starts to run, and the condition that put that off, if any did. */
  #startOf(obligation: Obligation, since: number): { start: number; condition?: string } {
    const { wait, subject, signalledAt, isAskedFor } = obligation;
    if (!wait) return { start: since };
    const { resumesAt, reason } = suspension(this.#world, { wait, subject, signalledAt, isAskedFor });
    const gapUntil = this.#verdicts.gapUntil(obligation);
    const condition = gapUntil > resumesAt ? 'an observer is blind' : reason;
    return { start: Math.max(since, resumesAt, gapUntil), condition };
  }
}
