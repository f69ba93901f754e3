// A container's readiness against its probes. Part of readiness-tells-truth.
// The runtime answers a probe that runs a command. Of any other kind only the failures are known, from Warning Events.
// https://kubernetes.io/docs/concepts/workloads/pods/pod-lifecycle/#types-of-probe
import { PROBE_REPEAT_MS } from '../../history/events.ts';
import { POD_RESYNC, SECOND, STATUS_PERIOD } from '../kubernetes/timers.ts';
import { isKubeletsDecision } from '../world/endings.ts';
import { isTerminal, liveContainers, podLabel } from '../world/queries.ts';
import type { ContainerState, PodState } from '../world/state.ts';
import { API_LAG } from '../world/tolerances.ts';
import type { World } from '../world/world.ts';
import { seconds, type Obligation } from './invariant.ts';
import { STATUS_DEADLINE } from './pod-status.ts';
import type { Suspicions } from './suspicions.ts';

export function* againstProbes(world: World, pod: PodState): Iterable<Obligation> {
  if (isTerminal(pod.record!.phase)) return;
  for (const container of liveContainers(pod)) {
    const { id, name, spec, readiness } = container;
    if (spec?.id !== id || spec.role === 'init' || spec.state !== 'running') continue;
    const { startup, readiness: probe } = spec.probes ?? {};
    if (startup && !spec.started) continue;
    const owe = (clause: string, since: number, allowed: number, text: string): Obligation => ({
      key: `${id}/${clause}`,
      clause,
      subject: { pods: [pod], container },
      since,
      allowed: allowed + STATUS_DEADLINE,
      wait: 'status',
      message: () => `container ${name} of ${podLabel(pod)} ${text} for ${seconds(world.now - since)}`,
    });
    const mayBeReady = !spec.ready && endedAt(container) === Infinity;
    // An old kubelet acts on a startup probe's success only at its next periodic sync.
    const sync = startup ? POD_RESYNC : 0;
    if (!probe && mayBeReady)
      yield owe('stays-unready', pod.updatedAt, sync, 'has no readiness probe, and was not ready');
    if (probe?.command === undefined) continue;

    const { initialDelay, period, timeout, failureThreshold, successThreshold = 1 } = probe;
    if (readiness?.passed === false && spec.ready)
      yield owe(
        'ready-despite-probe',
        readiness.since,
        failureThreshold * period * SECOND,
        'was ready while its probe failed',
      );
    if (readiness?.passed && mayBeReady) {
      const since = Math.max(readiness.since, pod.updatedAt);
      yield owe(
        'stays-unready',
        since,
        sync + successThreshold * period * SECOND,
        'was not ready while its probe passed',
      );
    }
    // It does no harm to stop probing what is on its way out and is not ready.
    if (!spec.ready && !mayBeReady) continue;
    const since = readiness?.at ?? Math.max(container.startedAt + initialDelay * SECOND, pod.updatedAt);
    const allowed = (period + timeout) * SECOND + PROBE_REPEAT_MS + STATUS_PERIOD;
    yield { ...owe('not-probed', since, 0, 'went without its readiness probe'), allowed };
  }
}

/** When it died, or anything began to end it. */
const endedAt = ({ pod, diedAt = Infinity, firstStop }: ContainerState): number =>
  Math.min(
    diedAt,
    pod.progress.finishedAt,
    ...[firstStop, pod.deletions[0], pod.endings.find(isKubeletsDecision)].map((each) => each?.t ?? Infinity),
  );

export function suspectReadiness(world: World, pod: PodState, suspicions: Suspicions): void {
  const { now } = world;
  for (const container of liveContainers(pod)) {
    const { id, name, spec } = container;
    const before = pod.previous?.containers.find((each) => each.name === name);
    if (!before || spec?.id !== id || spec.role === 'init' || spec.state !== 'running') continue;
    const wasReady = before.id === id && before.ready === true;
    const finding = (clause: string, text: string) => ({
      clause,
      subject: { pods: [pod], container },
      message: `container ${name} of ${podLabel(pod)} ${text}`,
    });
    if (spec.started && !(before.id === id && before.started) && spec.probes?.startup?.command !== undefined) {
      const found = finding('started-without-probe', 'was shown as started, although its startup probe had not passed');
      // The probe of a container that is being ended is taken as passed.
      const isOwed = () => !container.passedStartup && endedAt(container) > now + API_LAG;
      if (!pod.preexisting) suspicions.add(() => isOwed() && found);
    }
    if (wasReady && !spec.ready) {
      const found = finding('unready-without-cause', 'ceased to be ready, although no probe of it had failed');
      // What is done to it later does not account for this.
      const isLeftAlone = () => endedAt(container) > now + API_LAG;
      suspicions.add(() => isLeftAlone() && !mayHaveFailed(container, now) && found, STATUS_PERIOD);
    } else if (!wasReady && spec.ready && spec.probes?.readiness?.command !== undefined) {
      const found = finding('ready-without-probe', 'became ready, although its probe had not passed');
      const { readiness: last } = container;
      const hadNotPassed = last ? !last.passed && last.passedAt < now - STATUS_DEADLINE : !pod.preexisting;
      const passesInTime = () => container.readiness?.passed && container.readiness.since <= now + API_LAG;
      if (hadNotPassed) suspicions.add(() => !passesInTime() && found);
    }
  }
}

function mayHaveFailed({ pod, spec, readiness, node }: ContainerState, at: number): boolean {
  const { readiness: probe, liveness } = spec?.probes ?? {};
  const wasWarnedOf = pod.warnings.has('Unhealthy');
  // A failed liveness probe is followed by a preStop hook, of which a sleep or a request shows nothing.
  if (liveness && wasWarnedOf && spec?.preStop) return true;
  if (!probe) return false;
  if (probe.command !== undefined) return (readiness?.notPassedAt ?? -Infinity) > at - POD_RESYNC;
  // A kubelet sends only so many Events of one pod, and may have done so before the history began.
  return wasWarnedOf || (pod.preexisting && node.kubeletRestartedAt === -Infinity);
}
