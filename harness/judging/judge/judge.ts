import type { Event } from '../../history/events.ts';
import { INVARIANTS } from '../invariants/all.ts';
import type { Finding } from '../invariants/invariant.ts';
import { objectsOf, type Subject } from '../world/subject.ts';
import type { World } from '../world/world.ts';
import type { Classification } from './classify.ts';
import { Checker, type Outcomes } from './checker.ts';
import type { InvariantId, Result, Violation } from './results.ts';
import type { Run } from './run.ts';
import { Runs } from './runs.ts';
import { Span } from './span.ts';
import { timelineOf } from './timeline.ts';
import { issuesAmong, type Listed } from './waiver.ts';
import { Waivers } from './waivers.ts';

export const CUT_SHORT = 'the history was cut short';

export interface Breach {
  violation: Violation;
  /** The part of the promise that was broken. */
  clause: string;
  subject: Subject;
  /** The id of the run that it belongs to. */
  run: string;
  /** Its run had none of this invariant, clause and mechanism before. */
  isFirstOfGroup: boolean;
}

export interface JudgeOptions {
  /** The wall-clock time of `t` = 0. */
  startedAt: string;
  knownIssues: readonly Listed[];
  onBreach?: (breach: Breach) => void;
}

/** Folds a history into results. A live run and `check` both feed one of these, event by event. */
export class Judge {
  readonly span = new Span();
  readonly waivers: Waivers;
  readonly #options: JudgeOptions;
  readonly #runs = new Runs();
  #checker!: Checker;
  #closed = false;

  constructor(options: JudgeOptions) {
    this.#options = options;
    this.waivers = new Waivers(options.knownIssues);
    this.#open('1.0');
  }

  get world(): World {
    return this.#checker.world;
  }

  take(event: Event): void {
    // Events come in dozens of shapes, which makes each read of a field slow.
    const { kind } = event;
    if (kind === 'cluster' || kind === 'no-cluster') {
      for (const { subject, invariant, reason } of this.#checker.open())
        this.#doubt(subject, `${invariant}: ${reason}`);
      if (kind === 'cluster') this.#open(event.kubernetes, event.runtime);
      else this.#open('1.0');
    }
    const isNewPod = kind === 'pod' && !this.world.pods.get(event.pod.mirrorOf ?? event.pod.uid)?.record;
    this.span.take(event);
    // A run gives up its nodes at its end, and what was checked on them is counted first.
    if (kind !== 'end') this.#runs.take(event);
    this.#checker.take(event);
    if (kind === 'end') this.#runs.take(event);
    if (kind === 'pod') this.waivers.notePod(this.world, event.pod.mirrorOf ?? event.pod.uid);
    if (isNewPod) {
      const pod = this.world.pod(event.pod.mirrorOf ?? event.pod.uid);
      this.#runs.ownerOf({ pods: [pod] }).addPod(pod);
    }
    this.#closed = kind === 'close';
    if (kind === 'close' && event.interrupted) this.#doubt({}, event.interrupted);
  }

  /** The deadlines that are neither met nor missed yet. */
  open() {
    return this.#checker.open();
  }

  /** The verdict on one run as far as it has got. Its open deadlines do not count against it yet. */
  soFar(id: string): Result | undefined {
    const run = this.#runs.get(id);
    return run && this.#resultOf(run, []);
  }

  /** The verdicts if the history ends here. */
  results(): Result[] {
    const open = new Map<Run, string[]>();
    const add = (run: Run, reason: string) => open.get(run)?.push(reason) ?? open.set(run, [reason]);
    for (const run of this.#runs.begun()) if (!run.end) add(run, 'the history ends before this did');
    if (!this.#closed) add(this.#runs.ownerOf({}), CUT_SHORT);
    for (const { subject, invariant, reason } of this.open())
      add(this.#runs.ownerOf(subject), `${invariant}: ${reason}`);
    const replaced = new Set(this.#runs.begun().map(({ begin }) => begin.replaces));
    const resultOf = (run: Run) => this.#resultOf(run, open.get(run) ?? []);
    return [
      ...this.#runs
        .begun()
        .map(resultOf)
        .filter(({ run, verdict }) => verdict !== 'inconclusive' || !replaced.has(run)),
      ...this.#runs
        .remainders()
        .map(resultOf)
        .filter(({ verdict }) => verdict !== 'passed'),
    ];
  }

  #resultOf(run: Run, open: string[]): Result {
    const result = run.result(this.world.now, this.#wallClock, open);
    return run.begin.plan ? { ...result, soak: this.span.summary(this.#wallClock) } : result;
  }

  #open(kubernetes: string, runtime?: string): void {
    const runs = this.#runs;
    const outcomes: Outcomes = {
      violated: (invariant, finding, classification) => this.#violated(invariant, finding, classification),
      undecided: (subject, reason, weight) => this.#doubt(subject, reason, weight),
      allUndecided: (reason, since) => runs.underWay(since).forEach((run) => run.addDoubt(reason, [])),
      unchecked: (subject, clause) => void runs.ownerOf(subject).unchecked.add(clause),
      excused: (invariant, excuse) => runs.ownerOf(excuse.subject).proof.addExcuse(invariant, excuse),
      checked: (invariant, subject) => runs.ownerOf(subject).proof.addChecked(invariant, subject),
    };
    this.#checker = new Checker(kubernetes, issuesAmong(this.#options.knownIssues), outcomes, runtime);
  }

  #violated(invariant: InvariantId, finding: Finding, classification: Classification): void {
    const { subject, clause, message, amends = false } = finding;
    const run = this.#runs.ownerOf(subject);
    const waiver = this.waivers.match(this.world, invariant, clause, subject);
    const violation: Violation = {
      invariant,
      clause,
      ...classification,
      ...(waiver && classification.class === 'violated' && { class: 'waived', reason: waiver.reason }),
      objects: objectsOf(subject),
      at: this.#wallClock(this.world.now),
      message,
      timeline: timelineOf(this.world, subject, run.begin.t),
      count: 1,
    };
    const stretch = INVARIANTS[invariant].needsWholeRun ? undefined : this.span.stretch(run.begin);
    if (stretch) violation.again = run.command(stretch);
    const group = [
      invariant,
      clause,
      violation.class,
      violation.mechanism,
      violation.reason,
      violation.blame?.side,
    ].join('/');
    const isFirstOfGroup = !run.violations.has(group);
    run.addViolation(group, violation, amends);
    this.#options.onBreach?.({ violation, clause, subject, run: run.begin.run, isFirstOfGroup });
  }

  #doubt(subject: Subject, reason: string, weight?: 'decisive'): void {
    const { namespace, pods = [], volumes = [], nodes = [] } = subject;
    const objects = pods.length > 0 ? pods : [namespace ?? volumes[0] ?? nodes[0] ?? []].flat();
    this.#runs.ownerOf(subject).addDoubt(reason, weight ? [] : objects);
  }

  readonly #wallClock = (t: number): string => new Date(Date.parse(this.#options.startedAt) + t).toISOString();
}
