import { createHistogram } from 'node:perf_hooks';
import type { Event, EventOf } from '../../../history/events.ts';
import { type Measure, MEASURES, sampler } from '../../invariants/drift-measures.ts';
import type { World } from '../../world/world.ts';
import { byNumber, shortNode } from '../wording.ts';
import { type Point, Series } from './series.ts';

const PERCENTILES = [50, 90, 99, 99.9];
/** The page has a colour for each. */
const MAX_LINES = 12;
const COUNT_EVERY_MS = 10_000;
const MIB = 1024 * 1024;
const LONGEST_DELETION_MS = 2 ** 40;

/** What `no-upward-drift` judges, and then what is drawn only to explain it. */
export type Topic = Measure | 'load' | 'slowest-deletion' | 'agent';

export interface Chart {
  topic: Topic;
  daemon?: string;
  lines: { name: string; points: Point[] }[];
  /** The longest that any of its lines went without a new process. */
  longestMs: number;
}

export interface Trends {
  ms: number;
  charts: Chart[];
  /** From the API showing a deletionTimestamp to the pod being gone. Pods given no grace period are left out. */
  deletions: { count: number; percentiles: { name: string; seconds: number }[] };
}

interface Line {
  series: Series;
  /** What is measured, and since when. */
  source?: string;
  since: number;
}

export const isMeasure = (topic: Topic): topic is Measure => topic in MEASURES;

/** Downsamples a run of any length into a fixed amount of memory. */
export class TrendRecorder {
  readonly #origin: number;
  readonly #charts = new Map<string, Omit<Chart, 'lines'> & { lines: Map<string, Line> }>();
  readonly #deletions = createHistogram();
  /** A resumed soak may go on in another cluster. */
  readonly #samplers = new WeakMap<World, (event: Event) => void>();
  #ms = 0;
  #countedAt = -Infinity;

  constructor(origin: number) {
    this.#origin = origin;
  }

  /** The world has taken the event in. */
  add(event: Event, world: World): void {
    this.#ms = event.t - this.#origin;
    (this.#samplers.get(world) ?? this.#sample(world))(event);
    if (event.kind === 'pod' && event.gone && !event.unseen) this.#timeDeletion(event, world);
    if (event.kind === 'tick' && event.t - this.#countedAt >= COUNT_EVERY_MS) this.#count(event.t, world);
    if (event.kind !== 'usage') return;
    const agent = event.processes.find(({ name }) => name === 'agent');
    if (agent) this.#record('agent', shortNode(event.node), agent.rssBytes / MIB);
  }

  finish(): Trends {
    const charts = [...this.#charts.values()].map(({ lines, ...chart }) => {
      const named = [...lines].map(([name, { series }]) => ({ name, points: series.points() }));
      return { ...chart, lines: named.sort((a, b) => byNumber(a.name, b.name)) };
    });
    const { count, max } = this.#deletions;
    // Of too few, a percentile is only the maximum again.
    const percentiles = PERCENTILES.filter((rank) => (count * rank) / 100 <= count - 1).map((rank) => ({
      name: `p${rank}`,
      seconds: this.#deletions.percentile(rank) / 1000,
    }));
    return {
      ms: this.#ms,
      charts,
      deletions: { count, percentiles: count > 0 ? [...percentiles, { name: 'max', seconds: max / 1000 }] : [] },
    };
  }

  #sample(world: World) {
    const takeSamples = sampler(world, (measure, { name, daemons }, value, daemon) =>
      this.#record(measure, shortNode(name), value, daemon, `${name}/${daemon && daemons.get(daemon)?.pid}`),
    );
    this.#samplers.set(world, takeSamples);
    return takeSamples;
  }

  #timeDeletion({ t, pod }: EventOf<'pod'>, world: World) {
    const { goneAt, deletions } = world.pod(pod.mirrorOf ?? pod.uid);
    const since = deletions.find(({ graceMs }) => graceMs > 0)?.t;
    if (since === undefined || goneAt !== t) return;
    // The histogram takes whole numbers above zero.
    this.#deletions.record(Math.min(Math.max(1, Math.round(t - since)), LONGEST_DELETION_MS));
    this.#record('slowest-deletion', 'all nodes', (t - since) / 1000);
  }

  #count(t: number, { pods, nodes }: World) {
    this.#countedAt = t;
    const counts = new Map([...(this.#charts.get('load')?.lines.keys() ?? [])].map((name) => [name, 0]));
    const add = (name: string, count: number) => counts.set(name, (counts.get(name) ?? 0) + count);
    add('pod', [...pods.values()].filter(({ record, goneAt }) => record && goneAt === undefined).length);
    for (const { containers, mounts, holdings } of nodes.values()) {
      add('container', containers.size);
      add('mount', mounts.size);
      for (const { what } of holdings.values()) add(what, 1);
    }
    for (const [name, count] of counts) this.#record('load', name, count);
  }

  #record(topic: Topic, name: string, value: number, daemon?: string, source?: string) {
    const key = daemon ? `${topic}/${daemon}` : topic;
    const chart = this.#charts.get(key) ?? { topic, daemon, lines: new Map<string, Line>(), longestMs: 0 };
    this.#charts.set(key, chart);
    if (!chart.lines.has(name) && chart.lines.size >= MAX_LINES) return;
    const line = chart.lines.get(name) ?? { series: new Series(), source, since: this.#ms };
    chart.lines.set(name, line);
    if (line.source !== source) Object.assign(line, { source, since: this.#ms });
    line.series.add(this.#ms, value);
    chart.longestMs = Math.max(chart.longestMs, this.#ms - line.since);
  }
}
