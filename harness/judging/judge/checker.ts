// Every invariant, over one cluster.
import type { Event, EventOf } from '../../history/events.ts';
import { INVARIANT_IDS, INVARIANTS } from '../invariants/all.ts';
import type { Check, Finding, Invariant, Subject } from '../invariants/invariant.ts';
import { SECOND } from '../kubernetes/timers.ts';
import { apply } from '../world/apply.ts';
import { forget } from '../world/forget.ts';
import { implied } from '../world/implied.ts';
import { holdingsOf, podLabel } from '../world/queries.ts';
import { World } from '../world/world.ts';
import { ACROSS_A_GAP, Deadlines, type Open } from './deadlines.ts';
import type { InvariantId } from './results.ts';
import { isUnobserved } from './subject.ts';

const FORGET_EVERY = 10 * SECOND;

export interface Outcomes {
  violated(invariant: InvariantId, finding: Finding): void;
  hasProvenCause(invariant: InvariantId, finding: Omit<Finding, 'message'>): boolean;
  undecided(subject: Subject, reason: string): void;
  unchecked(subject: Subject, clause: string): void;
}

export class Checker {
  readonly world: World;
  readonly #outcomes: Outcomes;
  readonly #checks: { id: InvariantId; check: Check; deadlines: Deadlines }[];
  /** Apart, since every event goes through them and few checks have one. */
  readonly #enders: { endedBy: (event: Event) => boolean; deadlines: Deadlines }[];
  readonly #listeners: ((event: Event) => void)[];
  #forgotAt = 0;

  constructor(kubernetes: string, outcomes: Outcomes) {
    this.world = new World(kubernetes);
    this.#outcomes = outcomes;
    this.#checks = INVARIANT_IDS.map((id) => {
      const invariant: Invariant = INVARIANTS[id];
      const violated = (finding: Finding) => this.#violated(id, invariant, finding);
      const check = invariant.watch(this.world, {
        violated,
        unchecked: (subject, clause) => outcomes.unchecked(subject, `${id}: ${clause}`),
      });
      const undecided = (subject: Subject, reason: string) => outcomes.undecided(subject, `${id}: ${reason}`);
      const hasProvenCause = (finding: Omit<Finding, 'message'>) => outcomes.hasProvenCause(id, finding);
      return { id, check, deadlines: new Deadlines(this.world, check, { violated, hasProvenCause, undecided }) };
    });
    this.#enders = this.#checks.flatMap(({ check, deadlines }) =>
      check.endedBy ? { endedBy: check.endedBy.bind(check), deadlines } : [],
    );
    this.#listeners = this.#checks.flatMap(({ check }) => check.on?.bind(check) ?? []);
  }

  take(event: Event): void {
    const { kind } = event;
    const { world } = this;
    world.now = event.t;
    for (const { endedBy, deadlines } of this.#enders) if (endedBy(event)) deadlines.review();
    apply(world, event);
    for (const listener of this.#listeners) listener(event);
    for (const each of implied(world, event)) this.take(each);
    if (kind === 'gap') this.#blind(event);
    if (kind !== 'tick' && kind !== 'close') return;

    for (const { deadlines } of this.#checks) deadlines.review();
    if (event.t - this.#forgotAt < FORGET_EVERY) return;
    this.#forgotAt = event.t;
    forget(world);
  }

  open(): (Open & { invariant: InvariantId })[] {
    return this.#checks.flatMap(({ id, deadlines }) => deadlines.open().map((open) => ({ ...open, invariant: id })));
  }

  #violated(id: InvariantId, { needsWholeLife }: Invariant, finding: Finding): void {
    const { subject } = finding;
    const blind = isUnobserved(this.world, subject) || (needsWholeLife && subject.pods?.some((pod) => pod.blind));
    const doubt = blind ? ACROSS_A_GAP : finding.doubt;
    if (doubt) this.#outcomes.undecided(subject, `${id}: ${doubt}, ${finding.message}`);
    else this.#outcomes.violated(id, finding);
  }

  /** A gap leaves undecided the pods that were alive across it, and no others. */
  #blind({ source, since, reason }: EventOf<'gap'>): void {
    for (const pod of this.world.pods.values()) {
      if (pod.blind || (source !== 'api' && pod.node?.name !== source)) continue;
      // The API has nothing more to say of a pod that has gone, though its node may have.
      if ((pod.goneAt ?? Infinity) < since && (source === 'api' || holdingsOf(pod).length === 0)) continue;
      pod.blind = true;
      this.#outcomes.undecided(
        { pods: [pod] },
        `${podLabel(pod)} was alive across a gap in the record of ${source}: ${reason}`,
      );
    }
  }
}
