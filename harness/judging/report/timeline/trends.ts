import { createHistogram } from 'node:perf_hooks';
import type { Event, EventOf } from '../../../history/events.ts';
import type { World } from '../../world/world.ts';
import { type Point, Series } from './series.ts';

const TITLES = {
  memory: 'Resident memory of the largest instance, MiB',
  descriptors: 'Open descriptors of the largest instance',
  holdings: 'Pods, and what the nodes keep for them',
  deletion: 'Slowest pod deletion, seconds',
};
const PERCENTILES = [50, 90, 99, 99.9];
/** The page has a colour for each. */
const MAX_LINES = 10;
const COUNT_EVERY_MS = 10_000;
const MIB = 1024 * 1024;
const LONGEST_DELETION_MS = 2 ** 40;

export interface Chart {
  title: string;
  lines: { name: string; points: Point[] }[];
}

export interface Trends {
  ms: number;
  charts: Chart[];
  /** From the API showing a deletionTimestamp to the pod being gone. Pods given no grace period are left out. */
  deletions: { count: number; percentiles: { name: string; seconds: number }[] };
}

/** Downsamples a run of any length into a fixed amount of memory. */
export class TrendRecorder {
  readonly #origin: number;
  readonly #charts = new Map<string, Map<string, Series>>();
  readonly #deletions = createHistogram();
  #countedAt = -Infinity;

  constructor(origin: number) {
    this.#origin = origin;
  }

  /** The world has taken the event in. */
  add(event: Event, world: World): void {
    if (event.kind === 'pod' && event.gone && !event.unseen) this.#timeDeletion(event, world);
    if (event.kind === 'tick' && event.t - this.#countedAt >= COUNT_EVERY_MS) this.#count(event.t, world);
    if (event.kind !== 'usage') return;
    for (const { name, rssBytes, descriptors } of event.processes) {
      this.#record(TITLES.memory, name, event.t, rssBytes / MIB);
      this.#record(TITLES.descriptors, name, event.t, descriptors);
    }
  }

  finish(t: number): Trends {
    const charts = Object.values(TITLES).map((title) => {
      const lines = [...(this.#charts.get(title) ?? [])].map(([name, series]) => ({ name, points: series.points() }));
      return { title, lines };
    });
    const { count, max } = this.#deletions;
    const percentiles = PERCENTILES.map((rank) => ({
      name: `p${rank}`,
      seconds: this.#deletions.percentile(rank) / 1000,
    }));
    return {
      ms: t - this.#origin,
      charts: charts.filter(({ lines }) => lines.length > 0),
      deletions: { count, percentiles: count > 0 ? [...percentiles, { name: 'max', seconds: max / 1000 }] : [] },
    };
  }

  #timeDeletion({ t, pod }: EventOf<'pod'>, world: World) {
    const { goneAt, deletions } = world.pod(pod.mirrorOf ?? pod.uid);
    const since = deletions.find(({ graceMs }) => graceMs > 0)?.t;
    if (since === undefined || goneAt !== t) return;
    // The histogram takes whole numbers above zero.
    this.#deletions.record(Math.min(Math.max(1, Math.round(t - since)), LONGEST_DELETION_MS));
    this.#record(TITLES.deletion, 'deletion', t, (t - since) / 1000);
  }

  #count(t: number, { pods, nodes }: World) {
    this.#countedAt = t;
    const counts = new Map([...(this.#charts.get(TITLES.holdings)?.keys() ?? [])].map((name) => [name, 0]));
    const add = (name: string, count: number) => counts.set(name, (counts.get(name) ?? 0) + count);
    add('pod', [...pods.values()].filter(({ record, goneAt }) => record && goneAt === undefined).length);
    for (const { containers, mounts, holdings } of nodes.values()) {
      add('container', containers.size);
      add('mount', mounts.size);
      for (const { what } of holdings.values()) add(what, 1);
    }
    for (const [name, count] of counts) this.#record(TITLES.holdings, name, t, count);
  }

  #record(title: string, name: string, t: number, value: number) {
    const lines = this.#charts.get(title) ?? new Map<string, Series>();
    this.#charts.set(title, lines);
    if (!lines.has(name) && lines.size < MAX_LINES) lines.set(name, new Series());
    lines.get(name)?.add(t - this.#origin, value);
  }
}
