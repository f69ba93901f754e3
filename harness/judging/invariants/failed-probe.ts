// Whether the kubelet's word that a probe failed is about this container, and can be true.
// https://kubernetes.io/docs/tasks/configure-pod-container/configure-liveness-readiness-startup-probes/#configure-probes
import { POD_WORKER_RETRY, SECOND } from '../kubernetes/timers.ts';
import type { Ending } from '../world/endings.ts';
import type { ContainerState } from '../world/state.ts';
import { API_LAG } from '../world/tolerances.ts';

/** `grace` is the probe's own, and `dueAt` when the stop is owed, if that is certain. */
export function failedProbe(ending: Ending, container: ContainerState): { grace?: number; dueAt?: number } | undefined {
  const { t, cause, container: named } = ending;
  const { name, pod, spec, startedAt, diedAt = Infinity } = container;
  const probe = spec?.probes?.[cause === 'liveness' ? cause : 'startup'];
  if (!probe || (named ?? name) !== name || t > diedAt + API_LAG || t < earliestFailure(ending, container, probe))
    return undefined;
  const freeAt = Math.max(t, workerBusyUntil(container));
  const isOnly = cause === 'liveness' && pod.record!.containers.filter(({ probes }) => probes?.liveness).length === 1;
  if ((named !== undefined || isOnly) && t > startedAt + API_LAG)
    return { grace: probe.grace, dueAt: Number.isFinite(freeAt) ? freeAt : undefined };

  // A line that names no container may be a sibling's, and is also written before a startup probe's first result.
  // So it counts only if a stop follows, and before any deletion.
  const hookMs = spec.preStop ? (probe.grace ?? pod.record!.grace) * SECOND : 0;
  const stoppedAt = container.firstStop?.t ?? Infinity;
  const isFollowed = Number.isFinite(stoppedAt) && stoppedAt <= freeAt + POD_WORKER_RETRY + hookMs;
  return isFollowed && stoppedAt < (pod.deletions[0]?.t ?? Infinity) + hookMs - API_LAG
    ? { grace: probe.grace }
    : undefined;
}

function earliestFailure(
  { kubelet }: Ending,
  { pod, node, name, spec, startedAt }: ContainerState,
  { initialDelay, period, failureThreshold }: { initialDelay: number; period: number; failureThreshold: number },
): number {
  const earlier = pod.containers.findLast((each) => each.name === name && each.startedAt < startedAt);
  // It may have run for long before it was first seen.
  if (!earlier && (pod.preexisting || pod.blind)) return startedAt;
  // The kubelet goes on counting failures across a crash.
  const hasCrashed = earlier ? !earlier.firstStop : (spec?.restartCount ?? 0) > 0;
  // The first of them may be on a tick that came a period early.
  const failingMs = Math.max(0, failureThreshold - 2) * period * SECOND;
  const byContainer = startedAt + initialDelay * SECOND + (hasCrashed ? 0 : failingMs);
  const byKubelet =
    kubelet === node.kubelet ? node.kubeletRestartedAt + (failureThreshold - 1) * period * SECOND : -Infinity;
  return Math.max(startedAt, byContainer - API_LAG, byKubelet - API_LAG);
}

/** A pod's worker does one thing at a time: stopping a sibling, running its hook, or pulling an image. */
export function workerBusyUntil(container: ContainerState): number {
  const { pod, firstStop } = container;
  const before = firstStop?.t ?? Infinity;
  const siblings = pod.containers.filter((each) => each !== container && each.name !== undefined);
  const pull = pod.calls.get('PullImage');
  const isInUnseenHook = ({ name, spec, firstStop, diedAt }: ContainerState) =>
    spec?.preStop && !firstStop && diedAt === undefined && pod.endings.some((each) => each.container === name);
  return Math.max(
    ...siblings.map((each) => (each.firstStop && each.firstStop.t < before ? (each.diedAt ?? Infinity) : -Infinity)),
    ...siblings.map(({ hook }) => (hook && hook.begun.t < before ? (hook.ended?.t ?? Infinity) : -Infinity)),
    siblings.some(isInUnseenHook) && !container.hook ? Infinity : -Infinity,
    pull?.begun && pull.begun.t < before ? (pull.ended?.id === pull.begun.id ? pull.ended.t : Infinity) : -Infinity,
  );
}
