// Turns obligations into findings. Time here is the history's alone, so a live run and a later check agree.
import { seconds, type Check, type Finding, type Obligation, type Subject } from '../invariants/invariant.ts';
import { suspension } from '../invariants/suspensions.ts';
import { SECOND } from '../kubernetes/timers.ts';
import type { World } from '../world/world.ts';
import { isUnobserved, nodesOf } from './subject.ts';

/** A contradiction has no deadline for Kubernetes to miss. Starvation only delays the observers, and only by so much. */
const LONGEST_OBSERVER_DELAY = 5 * SECOND;

export const ACROSS_A_GAP = 'across a gap in the record';
const STARVED = 'on a starved host';

export interface Open {
  subject: Subject;
  /** What is owed, and what holds it up. */
  reason: string;
  suspended: boolean;
  /** Observers contradict each other, which is a violation if it lasts a few seconds more. Otherwise it is a deadline. */
  contradiction: boolean;
}

interface Outcomes {
  violated(finding: Finding): void;
  /** It follows from what an earlier violation proved of the same object, so starvation does not explain it. */
  hasProvenCause(finding: Omit<Finding, 'message'>): boolean;
  undecided(subject: Subject, reason: string): void;
}

export class Deadlines {
  readonly #world: World;
  readonly #check: Check;
  readonly #outcomes: Outcomes;
  readonly #reported = new Set<string>();
  /** Past their deadline, but only by the time for which the host was starved, or while an observer is blind. */
  readonly #late = new Map<string, { subject: Subject; doubt: string; message: string }>();
  #nothingDueUntil = -Infinity;

  constructor(world: World, check: Check, outcomes: Outcomes) {
    this.#world = world;
    this.#check = check;
    this.#outcomes = outcomes;
  }

  review(): void {
    const standing = this.#reported.size + this.#late.size > 0 ? new Set<string>() : undefined;
    if (!standing && this.#world.now < this.#nothingDueUntil) return;
    this.#nothingDueUntil = this.#world.now + (this.#check.leastNotice ?? 0);
    for (const obligation of this.#check.obligations?.() ?? []) {
      standing?.add(obligation.key);
      this.#nothingDueUntil = Math.min(this.#nothingDueUntil, obligation.since + obligation.allowed);
      if (this.#world.now > obligation.since + obligation.allowed && !this.#reported.has(obligation.key))
        this.#judge(obligation);
    }
    if (!standing) return;
    for (const key of this.#reported) if (!standing.has(key)) this.#reported.delete(key);
    for (const [key, { subject, doubt, message }] of this.#late) {
      if (standing.has(key)) continue;
      this.#late.delete(key);
      this.#outcomes.undecided(subject, `${doubt}, ${message}`);
    }
  }

  /** What is neither met nor reported. */
  open(): Open[] {
    const owed = [...(this.#check.obligations?.() ?? [])].filter(({ key }) => !this.#reported.has(key));
    return owed.map((obligation) => {
      const { resumesAt, reason } = this.#suspension(obligation);
      const suspended = resumesAt === Infinity;
      const left = Math.max(obligation.since, resumesAt) + obligation.allowed - this.#world.now;
      const state = suspended
        ? `suspended because ${reason}`
        : left > 0
          ? `${seconds(left)} off`
          : `missed ${this.#late.get(obligation.key)?.doubt ?? 'just now'}`;
      return {
        subject: obligation.subject,
        suspended,
        contradiction: obligation.wait === undefined,
        reason: `${obligation.message()} (its deadline was ${state})`,
      };
    });
  }

  #judge(obligation: Obligation): void {
    const { key, subject, allowed, wait } = obligation;
    const start = Math.max(obligation.since, this.#suspension(obligation).resumesAt);
    const overdue = this.#world.now - start - allowed;
    if (overdue <= 0) return;
    const starved = this.#world.starvation.since(start);
    const blind = isUnobserved(this.#world, subject);
    const excusable = overdue <= (wait ? starved : Math.min(starved, LONGEST_OBSERVER_DELAY));
    if (blind || (excusable && !this.#outcomes.hasProvenCause(obligation))) {
      this.#late.set(key, { subject, doubt: blind ? ACROSS_A_GAP : STARVED, message: obligation.message() });
      return;
    }
    this.#late.delete(key);
    this.#reported.add(key);
    this.#outcomes.violated({ ...obligation, message: obligation.message() });
  }

  #suspension({ wait, subject }: Obligation): ReturnType<typeof suspension> {
    if (!wait) return { resumesAt: -Infinity };
    const { pods = [], volumes = [] } = subject;
    // A kubelet that has started a pod has heard of it, unless the pod is static.
    const heardOf = pods.filter(({ record, containers }) => record && !record.mirrorOf && containers.length > 0);
    const watchedAt = Math.max(...heardOf.map(({ firstSeenAt }) => firstSeenAt));
    return suspension(wait, [this.#world, ...nodesOf(subject), ...pods, ...volumes], watchedAt);
  }
}
