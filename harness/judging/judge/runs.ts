import type { Event, EventOf } from '../../history/events.ts';
import { nodesOf, type Subject } from '../world/subject.ts';
import { Run, type Release } from './run.ts';

/** The results of a history, and which of them each object belongs to. */
export class Runs {
  readonly #runs = new Map<string, Run>();
  /** One for each cluster, for what belongs to no other. They are results only if they have something to say. */
  readonly #remainders: Run[] = [];
  /** By `kind/name`. */
  readonly #owners = new Map<string, Run>();
  #release: Release = { kubernetes: 'unknown', runtime: 'unknown', flags: [] };
  #catchAll: Run | undefined;
  /** The parts into which that is split, in order. */
  #parts: Run[] = [];

  take(event: Event): void {
    const { kind } = event;
    if (kind === 'cluster') this.#moveTo(event, event.t);
    else if (kind === 'no-cluster') {
      this.#moveTo({ kubernetes: event.kubernetes, runtime: 'unknown', flags: event.flags ?? [] }, event.t);
    } else if (kind === 'begin') this.#begin(event);
    else if (kind === 'resume') this.#resume(event);
    else if (kind === 'lease') this.#lease(event);
    else if (kind === 'witness') this.#witness(event);
    else if (kind === 'expectation') this.#runs.get(event.run)?.proof.addExpectation();
    else if (kind === 'end') this.#end(event);
  }

  get(id: string): Run | undefined {
    return this.#runs.get(id);
  }

  begun(): Run[] {
    return [...this.#runs.values()];
  }

  /** Those that had not ended by then or, if there are none, the one that takes what belongs to no other. */
  underWay(since = Infinity): Run[] {
    const runs = this.begun().filter(({ end }) => !end || end.t > since);
    return runs.length > 0 ? runs : [this.ownerOf({})];
  }

  remainders(): Run[] {
    return this.#remainders;
  }

  ownerOf(subject: Subject): Run {
    const { run } = subject;
    if (run !== undefined && this.#runs.has(run)) return this.#runs.get(run)!;
    return this.#lesseeOf(subject) ?? this.#partOf(subject) ?? this.#catchAll ?? this.#remainder(0);
  }

  #lesseeOf(subject: Subject): Run | undefined {
    if (this.#owners.size === 0) return undefined;
    const { namespace, pods = [], volumes = [] } = subject;
    const keys = [
      `namespace/${namespace?.record.name}`,
      ...pods.map(({ record }) => `namespace/${record?.namespace}`),
      ...volumes.map(({ name }) => `volume/${name}`),
      ...nodesOf(subject).map(({ name }) => `node/${name}`),
    ];
    return this.#owners.get(keys.find((key) => this.#owners.has(key)) ?? '');
  }

  /** A deadline is missed long after the deletion that set it, and belongs to the part that did the deleting. */
  #partOf({ namespace, pods = [] }: Subject): Run | undefined {
    if (this.#parts.length === 0) return undefined;
    const deletions = pods.length > 0 ? pods.map(({ deletions }) => deletions[0]?.t ?? Infinity) : [Infinity];
    const at = namespace?.terminatingAt ?? Math.max(...deletions);
    return this.#parts.findLast(({ begin }) => begin.t <= at);
  }

  #remainder(t: number): Run {
    if (this.#remainders.length === 0) this.#moveTo(this.#release, t);
    return this.#remainders.at(-1)!;
  }

  #moveTo({ kubernetes, runtime, flags }: Release, t: number): void {
    this.#release = { kubernetes, runtime, flags };
    this.#owners.clear();
    this.#parts = [];
    if (this.#catchAll?.end) this.#catchAll = undefined;
    const run = `cluster-${this.#remainders.length + 1}`;
    this.#remainders.push(
      new Run({ t, kind: 'begin', run, scenario: 'cluster', attempt: 1, again: ['run'] }, this.#release),
    );
  }

  #begin(event: EventOf<'begin'>): void {
    const run = new Run(event, this.#release);
    this.#runs.set(event.run, run);
    if (event.partOf !== undefined) this.#parts.push(run);
    else if (event.catchAll) [this.#catchAll, this.#parts] = [run, []];
  }

  #resume(event: EventOf<'resume'>): void {
    const run = this.#runs.get(event.run);
    if (run) run.end = undefined;
    if (run?.begin.catchAll) this.#catchAll = run;
  }

  #lease({ run: id, namespaces = [], volumes = [], nodes = [] }: EventOf<'lease'>): void {
    const run = this.#runs.get(id);
    if (!run) return;
    for (const name of namespaces) this.#owners.set(`namespace/${name}`, run);
    for (const name of volumes) this.#owners.set(`volume/${name}`, run);
    for (const name of nodes) this.#owners.set(`node/${name}`, run);
  }

  #witness({ run: id, what, seen, cells, states }: EventOf<'witness'>): void {
    const run = this.#runs.get(id);
    run?.witnesses.push({ what, seen });
    if (run && cells) run.cells = cells;
    if (run && states) run.states = states;
  }

  #end(event: EventOf<'end'>): void {
    const run = this.#runs.get(event.run);
    if (run) run.end = event;
    for (const [key, owner] of this.#owners) if (owner === run && key.startsWith('node/')) this.#owners.delete(key);
  }
}
