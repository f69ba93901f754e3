import type { EventOf } from '../../history/events.ts';
import type { PodState, Tracked } from '../world/state.ts';
import { Proof } from './proof.ts';
import { VERDICTS, verdictOf, type Result, type Verdict, type Violation } from './results.ts';

const KEPT_DOUBTS = 20;
const KEPT_OBJECTS = 10;
const KEPT_OTHERS = 4;

export interface Release {
  kubernetes: string;
  runtime: string;
  flags: string[];
}

/** All that is known of one result. Repeats are counted and not kept, so it stays small over days. */
export class Run {
  readonly begin: EventOf<'begin'>;
  end: EventOf<'end'> | undefined;
  readonly proof = new Proof();
  cells: string[] | undefined;
  states: string[] | undefined;
  readonly witnesses: Result['witnesses'] = [];
  readonly unchecked = new Set<string>();
  readonly violations = new Map<string, Violation>();
  readonly #release: Release;
  readonly #doubts = new Set<string>();
  readonly #pods = new WeakSet<PodState>();
  readonly #undecided = new WeakSet<Tracked>();
  #podsSeen = 0;
  #podsUndecided = 0;
  #othersUndecided = 0;
  #generalDoubt: string | undefined;

  constructor(begin: EventOf<'begin'>, release: Release) {
    this.begin = begin;
    this.#release = release;
  }

  addViolation(group: string, violation: Violation, amends: boolean): void {
    const first = this.violations.get(group);
    // The finding that it amends may be yet to come.
    if (!first) return void this.violations.set(group, { ...violation, count: amends ? 0 : 1 });
    if (!amends) first.count += 1;
    else if (violation.objects[0] === first.objects[0])
      Object.assign(first, { message: violation.message, timeline: violation.timeline });
    const { others = [] } = first;
    if (
      !first.mechanism &&
      others.length < KEPT_OTHERS &&
      violation.objects.some((each) => !first.objects.includes(each))
    )
      first.others = [...others, violation.message];
    first.objects = [...new Set([...first.objects, ...violation.objects])].slice(0, KEPT_OBJECTS);
  }

  addPod(pod: PodState): void {
    if (!this.#pods.has(pod)) this.#podsSeen += 1;
    this.#pods.add(pod);
  }

  /** Each object that it concerns weighs as much as one pod. With none, it concerns the whole run. */
  addDoubt(reason: string, objects: Tracked[]): void {
    if (this.#doubts.size < KEPT_DOUBTS) this.#doubts.add(reason);
    if (objects.length === 0) this.#generalDoubt ??= reason;
    for (const object of objects) {
      if (this.#undecided.has(object)) continue;
      this.#undecided.add(object);
      if (!isPod(object)) this.#othersUndecided += 1;
      else {
        // It may be from before the run, or known only to a node.
        this.addPod(object);
        this.#podsUndecided += 1;
      }
    }
  }

  /** `open` are the doubts of this moment, which a later event may still clear. */
  result(now: number, wallClock: (t: number) => string, open: string[]): Result {
    const { begin, end } = this;
    const violations = [...this.violations.values()].map((violation) => ({
      ...violation,
      count: violation.count || 1,
    }));
    const decisive = [
      ...(end?.outcome === 'failed' ? [end.reason ?? 'it failed'] : []),
      ...this.witnesses.filter(({ seen }) => !seen).map(({ what }) => `never saw: ${what}`),
      ...(this.#generalDoubt ? [this.#generalDoubt] : []),
      ...open.slice(0, KEPT_DOUBTS),
    ];
    const undecided = [...new Set([...decisive, ...this.#doubts])];
    const tolerated = this.#podsUndecided + this.#othersUndecided <= (begin.undecidedShare ?? 0) * this.#podsSeen;
    const applicable: Verdict[] = [
      ...violations.map(verdictOf),
      ...(decisive.length > 0 || !tolerated ? (['inconclusive'] as const) : []),
      end?.outcome === 'skipped' ? 'skipped' : 'passed',
    ];
    const verdict = VERDICTS.find((each) => applicable.includes(each))!;
    const reasons: Partial<Record<Verdict, string>> = {
      inconclusive: undecided[0],
      skipped: end?.reason,
      passed: 'every witness came and every invariant held',
    };
    const telling = violations.filter((violation) => verdictOf(violation) === verdict);
    return {
      scenario: begin.scenario,
      ...(begin.title && { title: begin.title }),
      kubernetes: this.#release.kubernetes,
      runtime: this.#release.runtime,
      attempt: begin.attempt,
      verdict,
      reason: reasons[verdict] ?? telling.map(({ invariant, message }) => `${invariant}: ${message}`)[0] ?? verdict,
      run: begin.run,
      startedAt: wallClock(begin.t),
      seconds: Math.round(((end?.t ?? now) - begin.t) / 100) / 10,
      ...this.proof.summary(),
      unchecked: [...this.unchecked],
      undecided,
      pods: { seen: this.#podsSeen, undecided: this.#podsUndecided },
      ...(this.cells && { cells: this.cells }),
      ...(this.states && { states: this.states }),
      witnesses: [...this.witnesses],
      violations,
      again: this.command(begin.again),
    };
  }

  /** Ready to paste, with the flags of this run's cluster. `shrink` reads those from its folder, and takes none. */
  command(words: string[]): string {
    const flags = words[0] === 'shrink' ? [] : this.#release.flags;
    return ['kube-teardown', ...withFlags(words, flags)].map(quote).join(' ');
  }
}

const isPod = (object: Tracked): object is PodState => 'deletions' in object;

/** Flags go before a `--`, after which the words are another program's. */
function withFlags(command: string[], flags: string[]): string[] {
  return command.toSpliced(command.includes('--') ? command.indexOf('--') : command.length, 0, ...flags);
}

const quote = (word: string): string => (/^[\w@%+=:,./-]+$/.test(word) ? word : `'${word.replaceAll("'", `'\\''`)}'`);
