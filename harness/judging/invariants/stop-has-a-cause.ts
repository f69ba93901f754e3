// The kubelet stops a running container only for a reason that Kubernetes documents. Its own restart is none.
// https://kubernetes.io/docs/concepts/workloads/pods/disruptions/#voluntary-and-involuntary-disruptions
//
// A signal that does not come through the runtime's API, such as a person's, has no sender to see.
import { POD_RESYNC, STATUS_PERIOD } from '../kubernetes/timers.ts';
import { isPodWide, type Ending } from '../world/endings.ts';
import { owedByPods } from '../world/owing-pods.ts';
import { isFull, podLabel } from '../world/queries.ts';
import type { Call, ContainerState, PodState } from '../world/state.ts';
import { API_LAG, LONGEST_OBSERVER_DELAY, NODE_LAG } from '../world/tolerances.ts';
import { gracesOf, sandboxOf } from './grace-by-cause.ts';
import { KUBELETS_PROGRESS, seconds, together, type Invariant } from './invariant.ts';
import { prematureOomKills } from './oom-kills.ts';
import { killsOnRecovery } from './runtime-restarts.ts';
import { victimListeners } from './victims.ts';

/** If its Event is lost, an eviction is logged only once the kubelet has waited ten seconds for it. */
const WORD_OF_CAUSE = STATUS_PERIOD + API_LAG;

export const stopHasACause: Invariant = {
  promise: 'A running container is stopped only for a cause that Kubernetes documents.',
  needs: [...KUBELETS_PROGRESS, 'log'],
  needsSince: (pod) => pod.firstSeenAt,
  watch(world, report) {
    // A cause may be forgotten while the container is still remembered.
    const explained = new WeakSet<ContainerState>();
    const [oomKills, recovery] = [prematureOomKills(world), killsOnRecovery(world)];
    const stops = owedByPods(world, function* (pod) {
      if (!isJudged(pod)) return;
      for (const container of pod.containers) {
        const stop = explained.has(container) ? undefined : stopOf(container);
        if (!stop) continue;
        if (hasCause(container, stop.t)) {
          explained.add(container);
          continue;
        }
        const sinceRestart = stop.t - container.node.kubeletRestartedAt;
        const when =
          sinceRestart > 0 && sinceRestart < 6 * STATUS_PERIOD ? `, ${seconds(sinceRestart)} after it restarted,` : '';
        const said = () => (pod.record!.reason ? ` (it says ${pod.record!.reason})` : '');
        yield {
          key: container.id,
          clause: 'no-cause',
          subject: { pods: [pod], container },
          since: stop.t,
          allowed: WORD_OF_CAUSE,
          message: () =>
            `the kubelet${when} stopped container ${container.name} of ${podLabel(pod)} with no cause that Kubernetes documents${said()}`,
        };
      }
    });
    return {
      judges: { pod: (pod) => isJudged(pod) && pod.containers.some(({ firstStop }) => firstStop) },
      on: together(oomKills.on, recovery.on, victimListeners(world, report)),
      obligations: () => [...stops(), ...oomKills.obligations(), ...recovery.obligations()],
    };
  },
};

/** A probe also fails because of the stop. */
const lateness = (ending: Ending): number => (isPodWide(ending) ? WORD_OF_CAUSE : LONGEST_OBSERVER_DELAY);

const isJudged = ({ record }: PodState): boolean => isFull(record);

/** Stopping a sandbox kills what is in it. */
function stopOf(container: ContainerState): Call | undefined {
  const { name, pod, firstStop, startedAt, diedAt = Infinity, lost } = container;
  if (name === undefined || lost) return undefined;
  const stop = pod.calls.get('StopPodSandbox')?.begun;
  const isKilled =
    stop &&
    stop.t > startedAt &&
    stop.t < diedAt - NODE_LAG &&
    stop.container === (sandboxOf(container)?.id ?? container.sandboxId);
  return firstStop ?? (isKilled ? stop : undefined);
}

function hasCause(container: ContainerState, at: number): boolean {
  const { pod, node, spec, startedAt, diedAt = Infinity } = container;
  const { record, deletions, requests, warnings } = pod;
  const sinceStart = (t = -Infinity) => t >= startedAt - NODE_LAG;
  const hookEndedAt = spec?.preStop ? startedAt : (container.hook?.ended?.t ?? startedAt);
  const isJustAfterHook = at - hookEndedAt <= WORD_OF_CAUSE;
  const isDeleted =
    deletions.some(({ t, isLate }) => isLate || t <= at + API_LAG) ||
    (deletions.length > 0 && requests.some(({ t, tookMs }) => t - tookMs <= at + NODE_LAG));
  return (
    (isDeleted && !record!.mirrorOf) ||
    gracesOf(container).some(({ ending }) => ending.isLate || ending.t <= at + lateness(ending)) ||
    // When it began is not known, and the status says so only afterwards.
    (record!.activeDeadlineSeconds !== undefined && pod.admittedAt === undefined) ||
    // It may have exited just before the call.
    (diedAt <= at + NODE_LAG && (container.stopAnswer?.code === 'NotFound' || !container.firstStop)) ||
    (spec?.postStart === true && (warnings.has('FailedPostStartHook') || isJustAfterHook)) ||
    isLeftOver(container, at) ||
    record!.containers.some(({ restartsAll }) => restartsAll) ||
    wasSaidToBeOver(container, at) ||
    // Containers may be made anew after an upgrade to another minor release.
    sinceStart(node.upgradedAt) ||
    // A kubelet that was lied to is not to blame.
    Math.max(pod.misinformedAt ?? -Infinity, node.misinformedAt ?? -Infinity) >= at - POD_RESYNC
  );
}

/** By someone else. A pod that the kubelet refuses has a reason, and a status that tells of the stop is its effect. */
function wasSaidToBeOver({ id, firstStop, pod: { progress, record } }: ContainerState, at: number): boolean {
  const isEffect = firstStop !== undefined && progress.finishedAt > at && progress.finishedWith.includes(id);
  return progress.finishedAt <= at + API_LAG && record!.reason === undefined && !isEffect;
}

/** A sidecar or an ephemeral container, in a pod whose other containers have ended and need not be restarted. */
function isLeftOver({ spec, pod }: ContainerState, at: number): boolean {
  const isWork = (role?: string) => role === 'main' || role === 'init';
  const mayFinish = pod.record!.restartPolicy !== 'Always' || pod.record!.containers.some((each) => each.restartPolicy);
  return (
    !isWork(spec?.role) &&
    mayFinish &&
    !pod.containers.some((each) => isWork(each.spec?.role) && (each.diedAt ?? Infinity) > at + NODE_LAG)
  );
}
