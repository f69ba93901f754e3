// While a threshold stays met, and until its minimum reclaim is reached, the kubelet goes on evicting.
// https://kubernetes.io/docs/concepts/scheduling-eviction/node-pressure-eviction/#minimum-eviction-reclaim
import type { EventOf } from '../../history/events.ts';
import { EVICTION_CHECK, EVICTION_CLEAN_UP, SECOND } from '../kubernetes/timers.ts';
import { isCritical, isUndisturbed } from '../world/endings.ts';
import { hasRun, lastDeath, liveContainers, podLabel, podsOn, runsSince } from '../world/queries.ts';
import type { NodeState, PodState } from '../world/state.ts';
import { API_LAG } from '../world/tolerances.ts';
import type { World } from '../world/world.ts';
import { seconds, type Listeners, type Obligation } from './invariant.ts';

/** A look at the statistics may be missed once without breaking a streak. */
export const LOOK_LASTS = 2 * EVICTION_CHECK + API_LAG;
/** The kubelet looks at other moments, so what hovers about a level proves nothing. */
const CLEARLY = 0.99;
const RESOURCES: Record<string, RegExp> = {
  memory: /^memory/,
  'ephemeral-storage': /fs\.available$/,
  inodes: /inodesFree$/,
  pids: /^pid/,
};

/** One threshold, for as long as every look finds it short of its goal. */
interface Shortage {
  look: EventOf<'pressure'>;
  /** When it has been under the threshold itself for as long as that must be waited out. */
  metAt: number;
  /** When the kubelet was known to have acted on it, from when only the goal ends it. */
  reclaimsAt: number;
  /** When the kubelet was last busy making room. */
  busyUntil: number;
}

export function lastingPressure(world: World) {
  const shortages = new Map<string, Shortage>();
  const on = (name: string | undefined) => [...shortages.values()].filter(({ look }) => look.node === name);

  const listeners = {
    pressure(look) {
      const { t, node, pid, signal, waitSeconds, available, threshold, goal } = look;
      const key = `${node}/${pid}/${signal}/${waitSeconds}`;
      if (available >= CLEARLY * goal) return void shortages.delete(key);
      const last = shortages.get(key) ?? { metAt: Infinity, reclaimsAt: Infinity, busyUntil: -Infinity };
      const metAt = available < CLEARLY * threshold ? Math.min(last.metAt, t + waitSeconds * SECOND) : Infinity;
      shortages.set(key, { ...last, look, metAt });
    },
    warning({ t, object, reason, message }) {
      const resource = message.split(' ').at(-1)!;
      const signals = RESOURCES[resource];
      if (reason !== 'EvictionThresholdMet' || !signals) return;
      for (const shortage of on(object.replace('node/', ''))) {
        const { node, signal } = shortage.look;
        const rivals = world.node(node).kubelet.config?.thresholds?.filter((each) => signals.test(each.signal));
        // The Event names only the resource. The kubelet adds a threshold of its own for the memory of all pods.
        const isMeant = shortage.metAt <= t || (rivals?.length === 1 && resource !== 'memory');
        if (signals.test(signal) && isMeant) shortage.reclaimsAt = Math.min(shortage.reclaimsAt, t);
      }
    },
  } satisfies Listeners;

  function* obligations(): Iterable<Obligation> {
    for (const [key, shortage] of shortages) {
      const { t, node: name, pid, signal, waitSeconds, available, threshold, goal } = shortage.look;
      const node = world.node(name);
      if (world.now - t > LOOK_LASTS || node.kubelet.pid !== pid) {
        shortages.delete(key);
        continue;
      }
      const freeAt = evictsUntil(world, node);
      if (freeAt === Infinity) continue;
      // An evicted pod may be forgotten before the wait for it is over.
      shortage.busyUntil = Math.max(shortage.busyUntil, freeAt);
      const [pod] = podsOn(world, node)
        .filter((each) => isUndisturbed(each) && !isCritical(each.record!))
        .sort((a, b) => runsSince(a) - runsSince(b));
      const { metAt, reclaimsAt, busyUntil } = shortage;
      // A busy kubelet starts to wait out a soft threshold only afterwards.
      const dueAt = Math.min(Math.max(metAt, busyUntil + waitSeconds * SECOND), Math.max(reclaimsAt, busyUntil));
      if (!pod || dueAt === Infinity) continue;
      const since = Math.max(dueAt, runsSince(pod));
      const level = available < threshold ? `its threshold of ${threshold}` : `the ${goal} of its minimum reclaim`;
      yield {
        key,
        clause: 'pressure-unrelieved',
        subject: { pods: [pod] },
        since,
        // The time runs only up to the latest look, and leaves the kubelet two whole checks.
        allowed: 3 * EVICTION_CHECK + world.now - t,
        wait: 'stop',
        message: () =>
          `${signal} on ${name} was ${available}, short of ${level}, and for ${seconds(world.now - since)} the kubelet evicted neither ${podLabel(pod)} nor any other`,
      };
    }
  }

  return { listeners, obligations };
}

/** A kubelet evicts one pod at a time, and then waits for it to be cleaned up. */
export function evictsUntil(world: World, node: NodeState | undefined): number {
  const ends = podsOn(world, node).flatMap((pod) => {
    const eviction = pod.endings.find(({ cause }) => cause === 'eviction' || cause === 'storage-limit');
    return eviction ? Math.max(eviction.t, stoppedAt(pod)) + EVICTION_CLEAN_UP : [];
  });
  return Math.max(...ends);
}

function stoppedAt(pod: PodState): number {
  if (!hasRun(pod)) return Math.min(pod.progress.finishedAt, pod.goneAt ?? Infinity);
  return liveContainers(pod).length > 0 ? Infinity : lastDeath(pod);
}
