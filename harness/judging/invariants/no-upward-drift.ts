// Over a soak, leftovers, daemons' memory and descriptors, and deletion time do not keep growing.
// Kubernetes writes this promise nowhere, but a node that breaks it must in the end be restarted. trend.ts has the test.
import prettyMs from 'pretty-ms';
import type { Daemon, EventOf } from '../../history/events.ts';
import { CONTAINER_COLLECTION, SECOND } from '../kubernetes/timers.ts';
import { lastDeath, ownerOf } from '../world/queries.ts';
import type { NodeState } from '../world/state.ts';
import type { World } from '../world/world.ts';
import type { Invariant } from './invariant.ts';
import { quantile, Trend } from './trend.ts';

const MINUTE = 60 * SECOND;
const MIB = 1024 ** 2;
const QUICK = { warmUpMs: 10 * MINUTE, shortestMs: 30 * MINUTE };

const MEASURES = {
  // The API server keeps Events for an hour (--event-ttl), so under churn it and etcd rightly grow for that long.
  memory: { title: 'the memory', unit: ' MiB', warmUpMs: 90 * MINUTE, shortestMs: 120 * MINUTE, rise: 32, share: 0.2 },
  descriptors: { title: 'the descriptors', unit: '', ...QUICK, rise: 50, share: 0.5 },
  leftovers: { title: 'what pods left behind', unit: '', ...QUICK, rise: 10, share: 0.5 },
  'deletion-time': { title: 'the median time to remove a stopped pod', unit: ' s', ...QUICK, rise: 5, share: 1 },
};

export const noUpwardDrift: Invariant = {
  promise: "Leftovers, and the daemons' memory and descriptors, do not keep growing.",
  needs: [],
  needsWholeRun: true,
  watch(world, report) {
    const series = new Map<string, { trend: Trend; pid?: number; reported?: boolean }>();
    const judged = new Map<string, { measure: string; daemon?: Daemon; isMature: boolean }>();
    const deletionTimes = new Map<NodeState, number[]>();
    let sampledAt = 0;
    let isSoak = false;

    /** A new process begins a new series. */
    function sample(measure: keyof typeof MEASURES, node: NodeState, value: number, daemon?: Daemon): void {
      const what = `${MEASURES[measure].title}${daemon ? ` of ${daemon}` : ''}`;
      const pid = daemon && node.daemons.get(daemon)?.pid;
      const key = `${node.name}/${what}`;
      let entry = series.get(key);
      if (!entry || entry.pid !== pid) series.set(key, (entry = { trend: new Trend(MEASURES[measure]), pid }));
      if (entry.reported) return;
      const drift = entry.trend.add(world.now, value);
      if (!judged.get(what)?.isMature) judged.set(what, { measure, daemon, isMature: entry.trend.isMature });
      if (!drift) return;
      entry.reported = true;
      const [from, to] = [drift.from, drift.to].map((level) => `${Number(level.toFixed(1))}${MEASURES[measure].unit}`);
      const message = `${what} on ${node.name} rose steadily from ${from} to ${to} in ${prettyMs(drift.overMs)}`;
      report.violated({ clause: measure, subject: { nodes: [node] }, message });
    }

    function onUsage({ node: name, processes }: EventOf<'usage'>): void {
      const node = world.node(name);
      for (const daemon of node.daemons.keys()) {
        const usage = processes.find((each) => each.name === daemon);
        if (!usage) continue;
        sample('memory', node, usage.rssBytes / MIB, daemon);
        sample('descriptors', node, usage.descriptors, daemon);
      }
    }

    /** From the death of its last container, so that the mix of grace periods does not count. */
    function onGone({ pod: record }: EventOf<'pod'>): void {
      const pod = world.pods.get(record.uid);
      const [deletion] = pod?.deletions ?? [];
      if (!pod?.node || pod.blind || !deletion?.graceMs) return;
      const times = deletionTimes.get(pod.node) ?? [];
      times.push((world.now - Math.max(deletion.t, lastDeath(pod))) / SECOND);
      deletionTimes.set(pod.node, times);
    }

    function everyMinute(): void {
      sampledAt = world.now;
      for (const node of world.nodes.values()) sample('leftovers', node, leftoversOn(world, node));
      for (const [node, times] of deletionTimes) sample('deletion-time', node, quantile(times, 0.5));
      deletionTimes.clear();
    }

    function noteUnjudged(): void {
      for (const measure of Object.keys(MEASURES)) {
        const young = [...judged.values()].filter((each) => each.measure === measure && !each.isMature);
        if (young.length === 0) continue;
        const daemons = young.flatMap(({ daemon }) => daemon ?? []).sort();
        const of = daemons.length > 0 ? ` of ${daemons.join(', ')}` : '';
        report.unchecked({}, `${measure}${of}, for want of a long enough series`);
      }
    }

    return {
      judges: {
        node: ({ name }) => [...series].some(([key, { trend }]) => trend.isMature && key.startsWith(`${name}/`)),
      },
      on(event) {
        if (event.kind === 'usage') onUsage(event);
        else if (event.kind === 'pod' && event.gone) onGone(event);
        else if (event.kind === 'tick' && event.t - sampledAt >= MINUTE - SECOND / 2) everyMinute();
        else if (event.kind === 'resume' || (event.kind === 'begin' && event.plan)) isSoak = true;
        else if (event.kind === 'end' && event.outcome === 'completed' && isSoak) noteUnjudged();
      },
    };
  },
};

/** What the node keeps for pods that went more than a collection ago, or for no pod at all. */
function leftoversOn(world: World, node: NodeState): number {
  const owners = [
    ...[...node.holdings.values()].map((holding) => ownerOf(node, holding)),
    ...[...node.mounts.values()].flatMap(({ of }) => of?.pod ?? []),
    ...[...node.containers.values()].map(({ pod }) => pod.uid),
  ];
  return owners.filter((uid) => {
    const pod = world.pods.get(uid ?? '');
    return !pod?.record || world.now - (pod.goneAt ?? Infinity) > CONTAINER_COLLECTION;
  }).length;
}
