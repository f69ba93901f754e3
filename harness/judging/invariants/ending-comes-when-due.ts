// The kubelet notices what must end a container, and acts: a liveness or startup probe that fails, a storage limit passed.
// https://kubernetes.io/docs/tasks/configure-pod-container/configure-liveness-readiness-startup-probes/#configure-probes
// https://kubernetes.io/docs/concepts/configuration/manage-resources-containers/#resource-emphemeralstorage-consumption
//
// Only a probe that runs a command has its results recorded.
import { PROBE_REPEAT_MS, type EventOf } from '../../history/events.ts';
import { DISK_STATISTICS, EVICTION_CHECK, POD_RESYNC, SECOND, STATUS_PERIOD } from '../kubernetes/timers.ts';
import { isCritical, isKubeletsDecision } from '../world/endings.ts';
import { liveContainers, podLabel } from '../world/queries.ts';
import type { Call, ContainerState, PodState } from '../world/state.ts';
import { API_LAG } from '../world/tolerances.ts';
import type { World } from '../world/world.ts';
import { dueStop } from './due-stops.ts';
import { workerBusyUntil } from './failed-probe.ts';
import { KUBELETS_PROGRESS, seconds, type Invariant, type Obligation } from './invariant.ts';
import { evictsUntil, lastingPressure, LOOK_LASTS } from './lasting-pressure.ts';
import { REACTION } from './stops.ts';

/** Since when something has been so at every look, and the latest look. */
interface Streak {
  since: number;
  at: number;
}

type Kind = 'startup' | 'liveness';
/** The last three are failures, and name their clauses. */
type Outcome = 'passed' | 'unknown' | 'not-stopped' | 'timeout-ignored' | 'error-ignored';

/** The runtime's words for a command that can never run. */
const CANNOT_RUN = /exec: .*(executable file not found|no such file or directory|permission denied)/;

export const endingComesWhenDue: Invariant = {
  promise:
    'A container is stopped when a probe, a hook, its spec or its sandbox calls for that, and a pod is evicted when its storage limit or a threshold of its node does.',
  needs: KUBELETS_PROGRESS,
  watch(world) {
    const probed = new WeakMap<ContainerState, Partial<Record<Kind, Streak & { outcome: Outcome }>>>();
    const excesses = new Map<string, Streak & { pod: PodState; excess: EventOf<'over-limit'> }>();
    const pressure = lastingPressure(world);

    function noteProbe(container: ContainerState | undefined, outcome: Outcome, command?: string): void {
      for (const kind of ['startup', 'liveness'] as const) {
        const own = container?.spec?.probes?.[kind]?.command;
        if (!container || own === undefined || (command ?? own) !== own) continue;
        const last = probed.get(container)?.[kind];
        const since = last && last.outcome === outcome ? last.since : world.now;
        probed.set(container, { ...probed.get(container), [kind]: { outcome, since, at: world.now } });
      }
    }

    function* ofProbes(container: ContainerState): Iterable<Obligation> {
      const { id, name, pod, spec, startedAt } = container;
      const kind = spec?.probes?.startup && !spec.started ? 'startup' : 'liveness';
      const probe = spec?.probes?.[kind];
      if (probe?.command === undefined || spec!.id !== id || isEnding(container)) return;
      const last = probed.get(container)?.[kind];
      // The API is slow to show that a startup probe has passed.
      if (kind === 'startup' && last?.outcome === 'passed') return;
      const owe = (clause: string, since: number, due: number, allowed: number, text: string): Obligation[] => {
        const message = () => `container ${name} of ${podLabel(pod)} ${text} for ${seconds(world.now - since)}`;
        const subject = { pods: [pod], container };
        // Until then this is the ordinary state of many pods, for which the end of a run must not wait.
        return world.now > since + due
          ? [{ key: `${id}/${clause}`, clause, subject, since, allowed: due + allowed, wait: 'stop', message }]
          : [];
      };
      const roundMs = (probe.period + probe.timeout) * SECOND;
      const heardAt = last?.at ?? Math.max(startedAt + probe.initialDelay * SECOND, pod.updatedAt);
      yield* owe('not-probed', heardAt, roundMs + PROBE_REPEAT_MS, STATUS_PERIOD, `had no result of its ${kind} probe`);
      const freeAt = workerBusyUntil(container);
      if (!last || last.outcome === 'passed' || last.outcome === 'unknown' || freeAt === Infinity) return;
      // Before 1.21 a startup probe's failure waits for the periodic sync.
      const allowed = REACTION + (kind === 'startup' ? POD_RESYNC : 0);
      const text = `was not stopped, although its ${kind} probe had failed`;
      yield* owe(last.outcome, Math.max(last.since, freeAt), probe.failureThreshold * roundMs, allowed, text);
    }

    function* ofStorage(): Iterable<Obligation> {
      for (const [key, { pod, since, at, excess }] of excesses) {
        const isOwed =
          world.now - at <= LOOK_LASTS && !pod.endings.some(isKubeletsDecision) && liveContainers(pod).length > 0;
        if (!isOwed) excesses.delete(key);
        const freeAt = evictsUntil(world, pod.node);
        if (!isOwed || freeAt === Infinity) continue;
        const { container: name, volume, usedBytes, limitBytes, onDisk } = excess;
        const what = name ? `container ${name} of ` : volume ? `volume ${volume} of ` : '';
        yield {
          key,
          clause: onDisk ? 'undercounted' : 'not-evicted',
          subject: { pods: [pod], container: liveContainers(pod).find((each) => each.name === name) },
          since: Math.max(since, freeAt),
          // The last look may be two checks old.
          allowed: 3 * EVICTION_CHECK + REACTION + (onDisk === 'all' ? DISK_STATISTICS : 0),
          wait: 'stop',
          message: () =>
            `${what}${podLabel(pod)} used ${usedBytes} bytes${onDisk ? ' on disk that the kubelet did not count' : ''}, over its limit of ${limitBytes}, and was not evicted in ${seconds(world.now - since)}`,
        };
      }
    }

    return {
      judges: {
        pod: ({ containers, endings, record }) =>
          containers.some((each) => probed.has(each)) ||
          // An older history lacks what an eviction or a change is judged by.
          endings.some(
            ({ cause, kubelet }) =>
              cause === 'storage-limit' ||
              (cause === 'eviction' && kubelet?.config?.thresholds !== undefined) ||
              (cause === 'changed' && record?.resizePending !== undefined),
          ),
      },
      leastNotice: API_LAG,
      on: {
        ...pressure.listeners,
        probe: (event) => noteProbe(containerOf(world, event), event.passed ? 'passed' : 'not-stopped', event.command),
        call(event) {
          if (event.method !== 'ExecSync' || event.stage !== 'end') return;
          const container = containerOf(world, event);
          noteProbe(container, outcomeOfCall(event, container));
        },
        'over-limit'(event) {
          const pod = world.pods.get(event.pod);
          if (!pod?.record || isCritical(pod.record)) return;
          if (pod.node?.kubelet.config?.localStorageCapacityIsolation === false) return;
          const key = `${pod.uid}/${event.onDisk ?? 'reported'}`;
          excesses.set(key, { pod, since: excesses.get(key)?.since ?? event.t, at: event.t, excess: event });
        },
      },
      *obligations() {
        for (const { containers } of world.nodes.values())
          for (const container of containers.values()) {
            if (container.spec?.probes) yield* ofProbes(container);
            const stop = dueStop(world, container);
            if (stop) yield stop;
          }
        yield* ofStorage();
        yield* pressure.obligations();
      },
    };
  },
};

const containerOf = (world: World, { node, container = '' }: EventOf<'probe' | 'call'>): ContainerState | undefined =>
  node ? world.node(node).containers.get(container) : undefined;

/** A call that failed does not say which probe it was, so it counts only where the container has one that it can be. */
function outcomeOfCall({ code, message = '', rule }: Call, container: ContainerState | undefined): Outcome {
  const { startup, liveness, readiness } = container?.spec?.probes ?? {};
  const isStarting = startup !== undefined && !container!.spec!.started;
  const running = (isStarting ? [startup] : [liveness, readiness]).filter((each) => each?.command !== undefined);
  if (rule !== undefined || running.length !== 1) return 'unknown';
  if (code === 'DeadlineExceeded') return 'timeout-ignored';
  return CANNOT_RUN.test(message) ? 'error-ignored' : 'unknown';
}

/** A failed probe's hook may be under way before any stop shows. */
const isEnding = ({ pod, name, firstStop, startedAt }: ContainerState): boolean =>
  firstStop !== undefined ||
  pod.deletions.length > 0 ||
  pod.endings.some(
    ({ t, cause, container }) =>
      t >= startedAt && (container ?? name) === name && (cause !== 'startup' || container !== undefined),
  );
