// What must not keep growing over a soak, and how it is sampled. The invariant judges these series, and the report draws them.
import type { Daemon, Event, EventOf } from '../../history/events.ts';
import { CONTAINER_COLLECTION, SECOND } from '../kubernetes/timers.ts';
import { collectable, lastDeath, ownerOf } from '../world/queries.ts';
import type { NodeState } from '../world/state.ts';
import type { World } from '../world/world.ts';
import { quantile } from './trend.ts';

const MINUTE = 60 * SECOND;
const MIB = 1024 ** 2;
const QUICK = { warmUpMs: 10 * MINUTE, shortestMs: 30 * MINUTE };

export const MEASURES = {
  // The API server keeps Events for an hour (--event-ttl), so under churn it and etcd rightly grow for that long.
  memory: { title: 'the memory', unit: ' MiB', warmUpMs: 90 * MINUTE, shortestMs: 120 * MINUTE, rise: 32, share: 0.2 },
  descriptors: { title: 'the descriptors', unit: '', ...QUICK, rise: 50, share: 0.5 },
  leftovers: { title: 'what pods left behind', unit: '', ...QUICK, rise: 10, share: 0.5 },
  'deletion-time': { title: 'the median time to remove a stopped pod', unit: ' s', ...QUICK, rise: 5, share: 1 },
};

export type Measure = keyof typeof MEASURES;

/** Gives what to call with each event, once the world has taken it in. */
export function sampler(
  world: World,
  sample: (measure: Measure, node: NodeState, value: number, daemon?: Daemon) => void,
): (event: Event) => void {
  const deletionTimes = new Map<NodeState, number[]>();
  let sampledAt = 0;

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

  return (event) => {
    if (event.kind === 'usage') onUsage(event);
    else if (event.kind === 'pod' && event.gone) onGone(event);
    else if (event.kind === 'tick' && event.t - sampledAt >= MINUTE - SECOND / 2) everyMinute();
  };
}

/** What the node keeps for pods that went more than a collection ago, or for no pod at all. */
function leftoversOn(world: World, node: NodeState): number {
  const owners = [
    ...collectable(node).map((holding) => ownerOf(node, holding)),
    ...[...node.mounts.values()].flatMap(({ of }) => of?.pod ?? []),
    ...[...node.containers.values()].map(({ pod }) => pod.uid),
  ];
  return owners.filter((uid) => {
    const pod = world.pods.get(uid ?? '');
    return !pod?.record || world.now - (pod.goneAt ?? Infinity) > CONTAINER_COLLECTION;
  }).length;
}
