import type { Event } from '../../history/events.ts';
import { INVARIANTS } from '../invariants/all.ts';
import type { Finding, Subject } from '../invariants/invariant.ts';
import type { World } from '../world/world.ts';
import { Classifier } from './classify.ts';
import { Checker } from './checker.ts';
import type { KnownIssue } from './known-issue.ts';
import type { InvariantId, Result, Violation } from './results.ts';
import type { Run } from './run.ts';
import { Runs } from './runs.ts';
import { Span } from './span.ts';
import { objectsOf } from './subject.ts';
import { timelineOf } from './timeline.ts';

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
  knownIssues: readonly KnownIssue[];
  onBreach?: (breach: Breach) => void;
}

/** Folds a history into results. A live run and `check` both feed one of these, event by event. */
export class Judge {
  readonly span = new Span();
  readonly #options: JudgeOptions;
  readonly #runs = new Runs();
  #checker!: Checker;
  #classifier!: Classifier;
  #closed = false;

  constructor(options: JudgeOptions) {
    this.#options = options;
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
      this.#open(kind === 'cluster' ? event.kubernetes : '1.0');
    }
    const isNewPod = kind === 'pod' && !this.world.pods.get(event.pod.mirrorOf ?? event.pod.uid)?.record;
    this.span.take(event);
    this.#runs.take(event);
    this.#checker.take(event);
    if (isNewPod) this.#runs.ownerOf({ pods: [this.world.pod(event.pod.mirrorOf ?? event.pod.uid)] }).podsSeen += 1;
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

  #open(kubernetes: string): void {
    this.#checker = new Checker(kubernetes, {
      violated: (invariant, finding) => this.#violated(invariant, finding),
      hasProvenCause: (invariant, finding) => this.#classifier.hasProvenCause(invariant, finding),
      undecided: (subject, reason) => this.#doubt(subject, reason),
      unchecked: (subject, clause) => void this.#runs.ownerOf(subject).unchecked.add(clause),
    });
    this.#classifier = new Classifier(this.world, this.#options.knownIssues);
  }

  #violated(invariant: InvariantId, finding: Finding): void {
    const { subject, clause, message, amends = false } = finding;
    const run = this.#runs.ownerOf(subject);
    const violation: Violation = {
      invariant,
      ...this.#classifier.classify(invariant, finding),
      objects: objectsOf(subject),
      at: this.#wallClock(this.world.now),
      message,
      timeline: timelineOf(this.world, subject, run.begin.t),
      count: 1,
    };
    const stretch = INVARIANTS[invariant].needsWholeRun ? undefined : this.span.stretch(run.begin);
    if (stretch) violation.again = run.command(stretch);
    const group = [invariant, clause, violation.class, violation.mechanism].join('/');
    const isFirstOfGroup = !run.violations.has(group);
    run.addViolation(group, violation, amends);
    this.#options.onBreach?.({ violation, clause, subject, run: run.begin.run, isFirstOfGroup });
  }

  #doubt(subject: Subject, reason: string): void {
    this.#runs.ownerOf(subject).addDoubt({ reason, pods: subject.pods ?? [], isLocal: objectsOf(subject).length > 0 });
  }

  readonly #wallClock = (t: number): string => new Date(Date.parse(this.#options.startedAt) + t).toISOString();
}
