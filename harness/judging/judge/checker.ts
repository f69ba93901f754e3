// Every invariant, over one cluster.
import { messageOf } from '../../errors.ts';
import type { Event } from '../../history/events.ts';
import { INVARIANT_IDS, INVARIANTS, type InvariantId } from '../invariants/all.ts';
import type { Check, Finding, Invariant, Source } from '../invariants/invariant.ts';
import { SECOND } from '../kubernetes/timers.ts';
import type { Sighting } from '../mechanisms/mechanism.ts';
import { apply } from '../world/apply.ts';
import { forget } from '../world/forget.ts';
import { implied } from '../world/implied.ts';
import type { Subject } from '../world/subject.ts';
import { World } from '../world/world.ts';
import { BlindSpots, type Doubts } from './blind-spots.ts';
import { Classifier, type Classification } from './classify.ts';
import { Counter } from './counter.ts';
import { Coverage } from './coverage.ts';
import { Deadlines, type Excuse, type Open } from './deadlines.ts';
import type { KnownIssue } from './known-issue.ts';

const FORGET_EVERY = 10 * SECOND;
/** Deadlines are reviewed at each tick, and this often if ticks stop coming. */
const LONGEST_BETWEEN_REVIEWS = 2 * SECOND;

export interface Outcomes extends Doubts {
  violated(invariant: InvariantId, finding: Finding, classification: Classification): void;
  /** A decisive doubt leaves its result inconclusive whatever share of pods that may leave undecided. */
  undecided(subject: Subject, reason: string, weight?: 'decisive'): void;
  unchecked(subject: Subject, clause: string): void;
  excused(invariant: InvariantId, excuse: Excuse): void;
  checked(invariant: InvariantId, subject: Subject): void;
}

interface Running {
  id: InvariantId;
  check: Check;
  deadlines: Deadlines;
  counter: Counter;
}

interface Listener {
  id: InvariantId;
  hear: (event: Event) => void;
}

export class Checker {
  readonly world: World;
  readonly #outcomes: Outcomes;
  readonly #coverage: Coverage;
  readonly #blindSpots: BlindSpots;
  readonly #classifier: Classifier;
  readonly #running: Running[];
  readonly #listeners = new Map<Source, Listener[]>();
  /** Apart, since every event goes through them and few checks have one. */
  readonly #ending: Running[];
  #reviewedAt = Infinity;
  #forgotAt = 0;

  constructor(kubernetes: string, knownIssues: readonly KnownIssue[], outcomes: Outcomes, runtime?: string) {
    this.world = new World(kubernetes, runtime);
    this.#outcomes = outcomes;
    this.#coverage = new Coverage(this.world, (subject, clause) => outcomes.unchecked(subject, clause));
    this.#blindSpots = new BlindSpots(this.world, this.#coverage, outcomes);
    this.#classifier = new Classifier(this.world, knownIssues);
    this.#running = INVARIANT_IDS.map((id) => this.#start(id, INVARIANTS[id]));
    this.#ending = this.#running.filter(({ check }) => 'endedBy' in check);
  }

  take(event: Event): void {
    const { kind, t } = event;
    const { world } = this;
    // The history is closed only after the cluster or the agents have gone, and observing ended within a tick.
    world.now = kind === 'close' ? Math.min(t, world.now + SECOND) : t;
    if (kind === 'cluster') this.#reviewedAt = t;
    // A tick or a gap accounts for the silence before it.
    if (t - this.#reviewedAt > LONGEST_BETWEEN_REVIEWS && kind !== 'tick' && kind !== 'gap') this.#review();
    if (kind === 'end') this.#count();
    if (kind === 'namespace' && event.gone) this.#each(this.#running, countNamespace, event.namespace.name);
    this.#each(this.#ending, reviewIfEndedBy, event);
    apply(world, event);
    this.#coverage.take(event);
    this.#blindSpots.take(event);
    this.#each(this.#listenersTo(kind), tell, event);
    for (const each of implied(world, event)) this.take(each);
    if (kind === 'tick' || kind === 'close') this.#review();
    if (kind === 'close') this.#count();
  }

  open(): (Open & { invariant: InvariantId })[] {
    const all: (Open & { invariant: InvariantId })[] = [];
    this.#each(
      this.#running,
      ({ id, deadlines }) => {
        for (const open of deadlines.open()) all.push({ ...open, invariant: id });
      },
      undefined,
    );
    return all;
  }

  #start(id: InvariantId, invariant: Invariant): Running {
    const outcomes = this.#outcomes;
    const coverage = this.#coverage;
    const blindness = ({ subject, needs = invariant.needs }: Sighting, since?: number) =>
      this.#blindSpots.doubtAbout(needs, subject, since);
    const undecided: Outcomes['undecided'] = (subject, reason, weight) =>
      outcomes.undecided(subject, `${id}: ${reason}`, weight);
    const violated = (finding: Finding) => {
      const { subject, message, weight } = finding;
      const since = Math.min(...(subject.pods ?? []).map((pod) => invariant.needsSince?.(pod) ?? Infinity));
      const doubt = finding.doubt ?? blindness(finding, finding.isOfThePresent ? Infinity : since);
      if (doubt) undecided(subject, `${doubt}, ${message}`, weight);
      else outcomes.violated(id, finding, this.#classifier.classify(id, finding));
    };
    const check = invariant.watch(this.world, {
      violated(finding) {
        const judged = coverage.finding(id, finding);
        if (judged) violated(judged);
      },
      unchecked: (subject, clause) => outcomes.unchecked(subject, `${id}: ${clause}`),
    });
    const obligations = () => coverage.obligations(id, check.obligations?.() ?? []);
    const deadlines = new Deadlines(
      this.world,
      { obligations, leastNotice: check.leastNotice },
      {
        violated,
        undecided,
        blindness,
        excused: (excuse) => outcomes.excused(id, excuse),
        isExplained: (finding) => this.#classifier.isExplained(id, finding),
        hasProvenCause: (finding) => this.#classifier.hasProvenCause(id, finding),
        gapUntil: ({ subject, needs = invariant.needs }) => this.#blindSpots.gapUntil(needs, subject),
      },
    );
    const counter = new Counter(this.world, check.judges, (subject) => {
      if (coverage.counts(id, subject)) outcomes.checked(id, subject);
    });
    return { id, check, deadlines, counter };
  }

  #listenersTo(kind: Source): Listener[] {
    const known = this.#listeners.get(kind);
    if (known) return known;
    const listeners = this.#running.flatMap(({ id, check: { on } }) =>
      [on?.any, on?.[kind] as Listener['hear'] | undefined].flatMap((hear) => (hear ? { id, hear } : [])),
    );
    this.#listeners.set(kind, listeners);
    return listeners;
  }

  /** An invariant that throws has proved nothing, and the others go on. */
  #each<Part extends { id: InvariantId }, Argument>(
    among: Part[],
    act: (part: Part, argument: Argument) => void,
    argument: Argument,
  ): void {
    for (const part of among) {
      try {
        act(part, argument);
      } catch (error) {
        this.#outcomes.allUndecided(`${part.id}: the check itself failed: ${messageOf(error)}`);
      }
    }
  }

  #review(): void {
    const { now } = this.world;
    this.#reviewedAt = now;
    this.#blindSpots.review();
    this.#each(this.#running, ({ deadlines }) => deadlines.review(), undefined);
    if (now - this.#forgotAt < FORGET_EVERY) return;
    this.#forgotAt = now;
    this.#count();
    forget(this.world);
  }

  #count(): void {
    this.#each(this.#running, ({ counter }) => counter.countAll(), undefined);
  }
}

function reviewIfEndedBy({ check, deadlines }: Running, event: Event): void {
  if (check.endedBy?.(event)) deadlines.review();
}

const tell = ({ hear }: Listener, event: Event): void => hear(event);

const countNamespace = ({ counter }: Running, name: string): void => counter.countNamespace(name);
