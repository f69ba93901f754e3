// A container is stopped when its image or size changes, its postStart hook fails or its sandbox dies.
// Part of ending-comes-when-due.
// https://kubernetes.io/docs/concepts/workloads/pods/sidecar-containers/#differences-from-init-containers
// https://kubernetes.io/docs/tasks/configure-pod-container/resize-container-resources/#container-resize-policies
// https://kubernetes.io/docs/concepts/containers/container-lifecycle-hooks/#hook-handler-execution
import { SECOND } from '../kubernetes/timers.ts';
import { CAUSES, isKubeletsDecision } from '../world/endings.ts';
import { lastDeath, podLabel } from '../world/queries.ts';
import type { ContainerState, PodState } from '../world/state.ts';
import { API_LAG, LONGEST_API_OUTAGE } from '../world/tolerances.ts';
import type { World } from '../world/world.ts';
import { workerBusyUntil } from './failed-probe.ts';
import { seconds, type Obligation } from './invariant.ts';
import { isActive, isInFlight, isWorkerBusy, STATUS_DEADLINE } from './pod-status.ts';

interface Cause {
  clause: string;
  t: number;
  what: string;
}

export function dueStop(world: World, container: ContainerState): Obligation | undefined {
  const { id, name, pod, spec, firstStop } = container;
  if (!spec || firstStop) return undefined;
  const cause = changeOf(world, container) ?? failedHookOf(container) ?? lostSandboxOf(container);
  if (!cause || !isActive(pod) || pod.endings.some(isKubeletsDecision) || isInFlight(pod, 'ExecSync')) return undefined;
  const since = Math.max(cause.t, workerBusyUntil(container), pod.progress.attemptedAt, pod.updatedAt, lastDeath(pod));
  // Until then this is an ordinary state, for which the end of a run must not wait.
  if (world.now <= since + API_LAG) return undefined;
  const hooksMs = pod.record!.containers.some(({ preStop }) => preStop) ? pod.record!.grace * SECOND : 0;
  return {
    key: `${id}/${cause.clause}`,
    clause: cause.clause,
    subject: { pods: [pod], container },
    since,
    allowed: STATUS_DEADLINE + hooksMs,
    wait: 'stop',
    message: () =>
      `container ${name} of ${podLabel(pod)} had not been stopped ${seconds(world.now - cause.t)} after ${cause.what}`,
  };
}

/** Only a container's first change counts: a second may have put back the spec that it was made from. */
function changeOf(world: World, { name, pod, spec, startedAt }: ContainerState): Cause | undefined {
  if (pod.endings.length === 0 || pod.record!.resizePending !== false || spec!.role === 'init') return undefined;
  const [change, second] = pod.endings.filter(({ cause, container }) => cause === 'changed' && container === name);
  if (!change || second || change.t < startedAt + API_LAG || pod.record!.mirrorOf !== undefined) return undefined;
  // The API's word may come after the restart that it led to.
  const wasRestarted = pod.containers.some(
    (each) => each.name === name && (each.firstStop?.t ?? -Infinity) > change.t - LONGEST_API_OUTAGE - API_LAG,
  );
  if (wasRestarted || world.conditions.until('observer-blind') > startedAt) return undefined;
  // The kubelet looks at a sidecar's spec only once that has started.
  const isStarting = spec!.role === 'sidecar' && !spec!.started;
  if (isStarting || isHeldUp(pod, startedAt)) return undefined;
  return { clause: 'change-ignored', t: change.t, what: CAUSES.changed };
}

/** The Warning names no container, and may be about an earlier run. So it counts while none with a hook has ended. */
function failedHookOf({ pod, node, spec, startedAt }: ContainerState): Cause | undefined {
  if (!spec!.postStart || !pod.warnings.has('FailedPostStartHook') || node.kubeletRestartedAt > startedAt)
    return undefined;
  const hasEnded =
    pod.containers.some((each) => each.spec?.postStart && (each.firstStop ?? each.diedAt) !== undefined) ||
    pod.record!.containers.some(
      (each) => each.postStart && (each.restartCount || each.state === 'terminated' || each.lastState),
    );
  if (hasEnded || pod.containers.findLast((each) => each.spec?.postStart)?.spec !== spec) return undefined;
  return { clause: 'hook-failure-ignored', t: pod.progress.explainedAt, what: 'a postStart hook failed' };
}

function lostSandboxOf({ pod, sandbox, startedAt }: ContainerState): Cause | undefined {
  const t = sandbox?.diedAt;
  if (t === undefined || t <= startedAt || isHeldUp(pod, startedAt)) return undefined;
  return { clause: 'sandbox-loss-ignored', t, what: CAUSES.sandbox };
}

/** A sync that fails early, as for a volume, does not get as far as the containers. */
const isHeldUp = (pod: PodState, since: number): boolean => isWorkerBusy(pod) || pod.progress.explainedAt > since;
