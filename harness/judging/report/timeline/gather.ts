import type { Event, EventOf } from '../../../history/events.ts';
import { openHistory, type Vet } from '../../../history/reader.ts';
import type { Result } from '../../judge/results.ts';
import { apply } from '../../world/apply.ts';
import { forget } from '../../world/forget.ts';
import { implied } from '../../world/implied.ts';
import { World } from '../../world/world.ts';
import { aboutEvent } from './about.ts';
import { Faults } from './faults.ts';
import { writtenAt } from './log-time.ts';
import { OpenSpans } from './open-spans.ts';
import { trackOverlaps } from './overlaps.ts';
import { planWhole, planWindows, shareOut } from './plans.ts';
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
  const startedAt = Date.parse(history.header.startedAt);
  const found = new Map<Result, Evidence>();
  const { drawn, bytes } = shareOut(results);
  /** The run that leased each namespace and volume, by `kind/name`. */
  const lessees = new Map<string, string>();
  const spans = new OpenSpans((span) => active.forEach((_, window) => window.addSpan(span)));
  const waiting = new Map<Window, Evidence>();
  const active = new Map<Window, Evidence>();
  /** Of each soak or watch, by its run. */
  const recorders = new Map<string, { origin: number; trends: TrendRecorder; faults: Faults; evidence: Evidence }>();
  const recording = new Set<string>();
  /** A soak or a watch that has ended is drawn on through its wait for open deadlines, until something else begins. */
  const settling = new Set<string>();
  let world = new World('');
  let overlaps = trackOverlaps(world, spans);
  let forgotAt = 0;
  let now = 0;

  for await (const batch of history.batches(vet)) for (const event of batch) add(event);
  for (const window of active.keys()) close(window);
  for (const { trends, faults, evidence } of recorders.values())
    Object.assign(evidence, { trends: trends.finish(), faults });
  for (const { timelines } of found.values()) timelines.sort((a, b) => a.from - b.from);
  return found;

  function add(event: Event) {
    if (event.kind === 'begin' || event.kind === 'cluster') for (const run of settling) end(run);
    now = event.t;
    for (const window of active.keys()) if (window.plan.to < event.t) close(window);
    if (event.kind === 'begin') begin(event);
    if (event.kind === 'cluster') beginCluster(event);
    if (event.kind === 'resume') resume(event.run);
    for (const window of waiting.keys()) if (window.plan.from <= event.t) open(window);

    if (event.kind === 'cluster') spans.sweep('', event.t);
    if (event.kind === 'lease') lease(event);
    fold(event, [...active.keys()]);
    for (const run of recording) {
      const { origin, trends, faults } = recorders.get(run)!;
      trends.add(event, world);
      if (event.kind === 'fault') faults.add(event, event.t - origin);
    }
    if (event.t - forgotAt >= FORGET_EVERY_MS) {
      forgotAt = event.t;
      forget(world);
    }
    if (event.kind !== 'end') return;
    if (recorders.has(event.run)) settling.add(event.run);
    else end(event.run);
  }

  /** What an event only implies moves the bars, and is not listed as if it had been seen. */
  function fold(event: Event, listedIn: Window[]) {
    world.now = event.t;
    const before = 'gone' in event && event.gone && aboutEvent(world, event);
    apply(world, event);
    const about = before || aboutEvent(world, event);
    for (const window of listedIn)
      window.addEvent(event, about, event.kind === 'log' ? writtenAt(event, startedAt) : event.t);
    for (const each of implied(world, event)) fold(each, []);
    track(event, about, spans, world);
    overlaps(event);
  }

  function runOf({ run, pod, volume, namespace = pod?.record?.namespace }: About) {
    return run ?? lessees.get(`namespace/${namespace}`) ?? lessees.get(`pv/${volume}`);
  }

  function beganAt(result: Result, t: number) {
    return !found.has(result) && Math.abs(Date.parse(result.startedAt) - startedAt - t) <= SAME_TIME_MS;
  }

  function begin({ t, run, catchAll }: EventOf<'begin'>) {
    const result = results.find((candidate) => candidate.run === run && beganAt(candidate, t));
    if (!result || result.verdict === 'skipped') return;
    if (!drawn.has(result)) return void found.set(result, { timelines: [], crowdedOut: true });
    const evidence = expect(result, catchAll ? planWindows(result, t, bytes) : [planWhole(result, t, bytes)]);
    if (!catchAll) return;
    recorders.set(run, { origin: t, trends: new TrendRecorder(t), faults: new Faults(), evidence });
    recording.add(run);
  }

  function resume(run: string) {
    settling.delete(run);
    if (recorders.has(run)) recording.add(run);
  }

  function beginCluster({ t, kubernetes }: EventOf<'cluster'>) {
    world = new World(kubernetes);
    overlaps = trackOverlaps(world, spans);
    lessees.clear();
    // The result named `cluster` has no `begin` of its own.
    const result = results.find((candidate) => candidate.scenario === 'cluster' && beganAt(candidate, t));
    if (result && result.violations.length > 0) expect(result, planWindows(result, t, bytes));
  }

  function expect(result: Result, plans: Window['plan'][]) {
    const evidence: Evidence = { timelines: [] };
    found.set(result, evidence);
    for (const plan of plans) waiting.set(new Window(plan, runOf), evidence);
    return evidence;
  }

  function open(window: Window) {
    active.set(window, waiting.get(window)!);
    waiting.delete(window);
    for (const span of spans.all()) window.follow(span.about);
  }

  function lease({ run, nodes = [], namespaces = [], volumes = [] }: EventOf<'lease'>) {
    const leased = [...namespaces.map((name) => `namespace/${name}`), ...volumes.map((name) => `pv/${name}`)];
    for (const object of leased) lessees.set(object, run);
    if (recorders.has(run)) return;
    const objects = [...leased, ...nodes.map((name) => `node/${name}`)];
    for (const { plan, selection } of active.keys()) if (plan.run === run) selection.add(objects);
  }

  function end(run: string) {
    settling.delete(run);
    recording.delete(run);
    // What a pod left behind may be found long after its scenario ended.
    for (const { plan } of active.keys())
      if (plan.run === run && plan.to === Infinity)
        plan.to = Math.max(now, ...plan.marks.map((mark) => mark.t)) + AFTER_END_MS;
  }

  function close(window: Window) {
    for (const span of spans.all()) window.addSpan(span);
    active.get(window)!.timelines.push(window.finish(now));
    active.delete(window);
  }
}
