import type { Event, EventOf } from '../../../history/events.ts';
import { openHistory, type Vet } from '../../../history/reader.ts';
import type { Result } from '../../judge/results.ts';
import { apply } from '../../world/apply.ts';
import { forget } from '../../world/forget.ts';
import { implied } from '../../world/implied.ts';
import { World } from '../../world/world.ts';
import { aboutEvent } from './about.ts';
import { OpenSpans } from './open-spans.ts';
import { planWhole, planWindows, shareOf } from './plans.ts';
import { track } from './track.ts';
import { TrendRecorder } from './trends.ts';
import type { About, Evidence } from './types.ts';
import { Window } from './window.ts';

/** `startedAt` is rounded to the millisecond, and `t` is not. */
const SAME_TIME_MS = 2;
const AFTER_END_MS = 1000;
const FORGET_EVERY_MS = 10_000;

/** Streams one history, and gives the timelines and trends of the results that came from it. */
export async function gatherEvidence(folder: string, results: Result[], vet?: Vet): Promise<Map<Result, Evidence>> {
  const history = await openHistory(folder);
  const gatherer = new Gatherer(results, Date.parse(history.header.startedAt));
  for await (const batch of history.batches(vet)) for (const event of batch) gatherer.add(event);
  return gatherer.finish();
}

class Gatherer {
  readonly #found = new Map<Result, Evidence>();
  /** The run that leased each namespace and volume, by `kind/name`. */
  readonly #lessees = new Map<string, string>();
  readonly #spans = new OpenSpans((span) => this.#active.forEach((_, window) => window.addSpan(span)));
  readonly #waiting = new Map<Window, Evidence>();
  readonly #active = new Map<Window, Evidence>();
  readonly #recorders = new Map<string, { recorder: TrendRecorder; evidence: Evidence }>();
  readonly #results: Result[];
  readonly #startedAt: number;
  /** A soak or a watch that has ended is drawn on through its wait for open deadlines, until something else begins. */
  #settling: string | undefined;
  #world = new World('');
  #forgotAt = 0;
  #t = 0;

  constructor(results: Result[], startedAt: number) {
    this.#results = results;
    this.#startedAt = startedAt;
  }

  add(event: Event) {
    if (this.#settling && (event.kind === 'begin' || event.kind === 'cluster')) this.#end(this.#settling);
    this.#t = event.t;
    for (const window of this.#active.keys()) if (window.plan.to < event.t) this.#close(window);
    if (event.kind === 'begin') this.#begin(event);
    if (event.kind === 'cluster') this.#beginCluster(event);
    for (const window of this.#waiting.keys()) if (window.plan.from <= event.t) this.#open(window);

    if (event.kind === 'cluster') this.#spans.sweep('', event.t);
    if (event.kind === 'lease') this.#lease(event);
    this.#fold(event, [...this.#active.keys()]);
    for (const { recorder } of this.#recorders.values()) recorder.add(event, this.#world);
    if (event.t - this.#forgotAt >= FORGET_EVERY_MS) {
      this.#forgotAt = event.t;
      forget(this.#world);
    }
    if (event.kind !== 'end') return;
    if (this.#recorders.has(event.run)) this.#settling = event.run;
    else this.#end(event.run);
  }

  finish() {
    for (const window of this.#active.keys()) this.#close(window);
    for (const run of this.#recorders.keys()) this.#stopRecording(run);
    for (const { timelines } of this.#found.values()) timelines.sort((a, b) => a.from - b.from);
    return this.#found;
  }

  /** What an event only implies moves the bars, and is not listed as if it had been seen. */
  #fold(event: Event, listedIn: Window[]) {
    const world = this.#world;
    world.now = event.t;
    const before = 'gone' in event && event.gone && aboutEvent(world, event);
    apply(world, event);
    const about = before || aboutEvent(world, event);
    for (const window of listedIn) window.addEvent(event, about);
    for (const each of implied(world, event)) this.#fold(each, []);
    track(event, about, this.#spans, world);
  }

  readonly #runOf = ({ run, pod, volume, namespace = pod?.record?.namespace }: About) =>
    run ?? this.#lessees.get(`namespace/${namespace}`) ?? this.#lessees.get(`pv/${volume}`);

  #beganAt(result: Result, t: number) {
    return !this.#found.has(result) && Math.abs(Date.parse(result.startedAt) - this.#startedAt - t) <= SAME_TIME_MS;
  }

  #begin({ t, run, catchAll }: EventOf<'begin'>) {
    const result = this.#results.find((candidate) => candidate.run === run && this.#beganAt(candidate, t));
    if (!result || result.verdict === 'skipped') return;
    const share = shareOf(this.#results);
    const evidence = this.#expect(result, catchAll ? planWindows(result, t, share) : [planWhole(result, t, share)]);
    if (catchAll) this.#recorders.set(run, { recorder: new TrendRecorder(t), evidence });
  }

  #beginCluster({ t, kubernetes }: EventOf<'cluster'>) {
    this.#world = new World(kubernetes);
    this.#lessees.clear();
    // The result named `cluster` has no `begin` of its own.
    const result = this.#results.find((candidate) => candidate.scenario === 'cluster' && this.#beganAt(candidate, t));
    if (result && result.violations.length > 0) this.#expect(result, planWindows(result, t, shareOf(this.#results)));
  }

  #expect(result: Result, plans: Window['plan'][]) {
    const evidence: Evidence = { timelines: [] };
    this.#found.set(result, evidence);
    for (const plan of plans) this.#waiting.set(new Window(plan, this.#runOf), evidence);
    return evidence;
  }

  #open(window: Window) {
    this.#active.set(window, this.#waiting.get(window)!);
    this.#waiting.delete(window);
    for (const span of this.#spans.all()) window.follow(span.about);
  }

  #lease({ run, nodes = [], namespaces = [], volumes = [] }: EventOf<'lease'>) {
    const leased = [...namespaces.map((name) => `namespace/${name}`), ...volumes.map((name) => `pv/${name}`)];
    for (const object of leased) this.#lessees.set(object, run);
    if (this.#recorders.has(run)) return;
    const objects = [...leased, ...nodes.map((name) => `node/${name}`)];
    for (const { plan, selection } of this.#active.keys()) if (plan.run === run) selection.add(objects);
  }

  #end(run: string) {
    if (this.#settling === run) this.#settling = undefined;
    this.#stopRecording(run);
    // What a pod left behind may be found long after its scenario ended.
    for (const { plan } of this.#active.keys())
      if (plan.run === run && plan.to === Infinity)
        plan.to = Math.max(this.#t, ...plan.marks.map((mark) => mark.t)) + AFTER_END_MS;
  }

  #stopRecording(run: string) {
    const recording = this.#recorders.get(run);
    if (recording) recording.evidence.trends = recording.recorder.finish(this.#t);
    this.#recorders.delete(run);
  }

  #close(window: Window) {
    for (const span of this.#spans.all()) window.addSpan(span);
    this.#active.get(window)!.timelines.push(window.finish(this.#t));
    this.#active.delete(window);
  }
}
