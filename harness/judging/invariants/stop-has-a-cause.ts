// The kubelet stops a running container only for a reason that Kubernetes documents. Its own restart is none.
// https://kubernetes.io/docs/concepts/workloads/pods/disruptions/#voluntary-and-involuntary-disruptions
//
// A signal that does not come through the runtime's API, such as a person's, has no sender to see.
import { POD_RESYNC, STATUS_PERIOD } from '../kubernetes/timers.ts';
import { isPodWide, type Ending } from '../world/endings.ts';
import { owedByPods } from '../world/owing-pods.ts';
import { hasNoMainToRun, isFull, podLabel, restartsAfter } from '../world/queries.ts';
import type { ContainerState, PodState } from '../world/state.ts';
import { API_LAG, LONGEST_OBSERVER_DELAY, NODE_LAG } from '../world/tolerances.ts';
import { gracesOf, sandboxOf } from './grace-by-cause.ts';
import { KUBELETS_PROGRESS, seconds, together, type Invariant } from './invariant.ts';
import { prematureOomKills } from './oom-kills.ts';
import { killsOnRecovery } from './runtime-restarts.ts';
import { exitOf, exitToldAt, wasSentSigkill } from './stops.ts';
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
        const at = explained.has(container) ? undefined : stoppedAt(container);
        if (at === undefined) continue;
        if (hasCause(container, at)) {
          explained.add(container);
          continue;
        }
        const sinceRestart = at - container.node.kubeletRestartedAt;
        const when =
          sinceRestart > 0 && sinceRestart < 6 * STATUS_PERIOD ? `, ${seconds(sinceRestart)} after it restarted,` : '';
        const said = () => (pod.record!.reason ? ` (it says ${pod.record!.reason})` : '');
        yield {
          key: container.id,
          clause: 'no-cause',
          subject: { pods: [pod], container },
          since: at,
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

/** A probe also fails because of the stop, and a main container ends because of its sidecar's. That end has the node's time. */
function lateness(ending: Ending): number {
  if (ending.cause === 'finished') return NODE_LAG;
  return isPodWide(ending) ? WORD_OF_CAUSE : LONGEST_OBSERVER_DELAY;
}

const isJudged = ({ record }: PodState): boolean => isFull(record);

/** Stopping a sandbox kills what is in it. */
function stoppedAt(container: ContainerState): number | undefined {
  const { name, firstStop, sandboxStoppedAt: at, diedAt = Infinity, lost } = container;
  if (name === undefined || lost) return undefined;
  if (firstStop || at === undefined) return firstStop?.t;
  // One that is seen to end so soon may have exited just before the call.
  return at < diedAt - NODE_LAG || wasKilledAfter(container, at) ? at : undefined;
}

const wasKilledAfter = (container: ContainerState, at: number): boolean =>
  wasSentSigkill(container) && (exitToldAt(container) ?? -Infinity) > at;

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
    (diedAt <= at + NODE_LAG && container.stopAnswer?.code === 'NotFound') ||
    hadLostSandbox(container, at) ||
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

/** The agent looks for deaths before it records a call, so the kubelet cannot be seen to act on one first. */
function hadLostSandbox(container: ContainerState, at: number): boolean {
  const { diedAt = Infinity, sandboxStoppedAt } = sandboxOf(container) ?? {};
  return diedAt <= at && sandboxStoppedAt === undefined;
}

/** By someone else. A pod that the kubelet refuses has a reason, and a status that tells of the stop is its effect. */
function wasSaidToBeOver(container: ContainerState, at: number): boolean {
  const { progress, record } = container.pod;
  const wasStopped = container.firstStop !== undefined || wasKilledAfter(container, at);
  const isEffect = wasStopped && progress.finishedAt > at && progress.finishedWith.includes(container.id);
  return progress.finishedAt <= at + API_LAG && record!.reason === undefined && !isEffect;
}

const isWork = ({ spec }: ContainerState): boolean => spec?.role === 'main' || spec?.role === 'init';

/** A sidecar or an ephemeral container, in a pod whose other containers have ended and need not be restarted. */
function isLeftOver(container: ContainerState, at: number): boolean {
  const { pod } = container;
  const mayFinish = pod.record!.restartPolicy !== 'Always' || pod.record!.containers.some((each) => each.restartPolicy);
  // In a PID namespace that is shared, its other processes can outlast its exit.
  const hasEnded = (each: ContainerState) =>
    (each.diedAt ?? Infinity) <= at + NODE_LAG || (exitToldAt(each) ?? Infinity) <= at;
  const work = pod.containers.filter(isWork);
  return (
    !isWork(container) && mayFinish && work.every(hasEnded) && (work.some(mayBeLastRun) || mayHaveEndedUnseen(pod))
  );
}

function mayBeLastRun(container: ContainerState): boolean {
  const { exitCode, reason } = exitOf(container) ?? {};
  // To the kubelet an init container that ran out of memory has failed, whatever its code.
  if (exitCode === undefined || reason === 'OOMKilled') return true;
  const { pod, spec } = container;
  return !(spec!.role === 'init' && exitCode === 0) && restartsAfter(pod.record!, spec!, exitCode) !== true;
}

/** A run can be too brief for the agent to see, or come before it looked. */
const mayHaveEndedUnseen = ({ record, preexisting, blind, started, containers }: PodState): boolean =>
  preexisting ||
  blind === true ||
  started.some((id) => !containers.some((each) => each.id === id)) ||
  hasNoMainToRun(record!, (each) => each.state === 'terminated' && !restartsAfter(record!, each, each.exitCode ?? 0));
