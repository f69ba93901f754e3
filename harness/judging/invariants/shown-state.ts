// Each container's shown state against its processes. Part of status-tells-truth.
import type { PodRecord } from '../../history/records.ts';
import { isKubeletsDecision } from '../world/endings.ts';
import { isFull, isTerminal, lastDeath, liveContainers, podLabel } from '../world/queries.ts';
import type { ContainerState, PodState } from '../world/state.ts';
import { API_LAG } from '../world/tolerances.ts';
import type { World } from '../world/world.ts';
import { seconds, type Obligation } from './invariant.ts';
import { isActive, isWorkerBusy, STATUS_DEADLINE } from './pod-status.ts';
import type { Suspicions } from './suspicions.ts';

export function* againstKernel(world: World, pod: PodState, record: PodRecord): Iterable<Obligation> {
  for (const { name, id, state, exitCode } of [...record.containers, ...(record.ephemeralContainers ?? [])]) {
    const container = id === undefined ? undefined : pod.containers.find((each) => each.id === id);
    if (!container) continue;
    const { diedAt, lost } = container;
    const subject = { pods: [pod], container };
    if (state === 'terminated' && diedAt === undefined) {
      const message = () => `${podLabel(pod)} reports exit code ${exitCode} for container ${name}, which still runs`;
      const clause = exitCode === 0 ? 'false-success' : 'shown-ended';
      yield { key: `${id}/alive`, clause, subject, since: pod.updatedAt, allowed: API_LAG, message };
    }
    // The control plane fails a dead node's pods without touching their containers' statuses.
    if (state !== 'running' || diedAt === undefined || (lost && isTerminal(record.phase))) continue;
    // The wait for a sibling's stop and the wait after it have different causes, and so a deadline each.
    const waits = stoppingSiblings(container).length > 0;
    const wasStopped = pod.deletions.length > 0 || pod.containers.some(({ firstStop }) => firstStop);
    yield {
      key: `${id}/dead/${waits}`,
      clause: 'shown-running',
      isOfThePresent: true,
      subject,
      since: wasStopped && !waits ? lastDeath(pod) : diedAt,
      allowed: STATUS_DEADLINE,
      wait: 'status',
      message: () =>
        `container ${name} of ${podLabel(pod)} was still shown as running ${seconds(world.now - diedAt)} after it died`,
    };
  }
  if (isFull(record) && isActive(pod) && !isWorkerBusy(pod)) yield* unreported(world, pod);
}

/** The live containers that the kubelet is stopping, or whose preStop hook it runs. */
export const stoppingSiblings = ({ pod }: ContainerState): ContainerState[] =>
  liveContainers(pod).filter(
    ({ firstStop }) => firstStop !== undefined || pod.deletions.length > 0 || pod.endings.some(isKubeletsDecision),
  );

function* unreported(world: World, pod: PodState): Iterable<Obligation> {
  for (const container of liveContainers(pod)) {
    const { id, name, spec, startedAt } = container;
    if (!spec || spec.id === id) continue;
    yield {
      key: `${id}/unreported`,
      clause: 'shown-waiting',
      isOfThePresent: true,
      subject: { pods: [pod], container },
      since: Math.max(startedAt, pod.progress.attemptedAt, pod.updatedAt),
      allowed: STATUS_DEADLINE,
      wait: 'status',
      message: () =>
        `container ${name} of ${podLabel(pod)} was not shown as running ${seconds(world.now - startedAt)} after it started`,
    };
  }
}

export function suspectWaiting(pod: PodState, record: PodRecord, suspicions: Suspicions): void {
  if (!isFull(record) || record.mirrorOf !== undefined || !isActive(pod) || pod.progress.misinformed) return;
  for (const container of liveContainers(pod)) {
    const { id, name, spec } = container;
    const wasShown = pod.previous?.containers.some((each) => each.id === id && each.state === 'running');
    if (!wasShown || spec?.state !== 'waiting') continue;
    const message = `${podLabel(pod)} showed container ${name} as waiting again, while it ran on`;
    const finding = { clause: 'shown-waiting', subject: { pods: [pod], container }, message };
    suspicions.add(() => container.diedAt === undefined && finding);
  }
}
