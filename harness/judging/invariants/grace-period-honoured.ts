// A container is signalled when its turn comes, is not killed early, and does not run on past its grace.
// https://kubernetes.io/docs/concepts/workloads/pods/pod-lifecycle/#pod-termination
//
// The kubelet's StopContainer call stands for the signal, and the exit code for a kill. This file has a deletion's
// grace, and stops.ts that of every other ending. Deleting a mirror pod stops nothing, so it promises nothing.
import { killsWithSandbox } from '../kubernetes/runtime.ts';
import { MINIMUM_GRACE, SECOND } from '../kubernetes/timers.ts';
import { describeFailure } from '../world/apply-calls.ts';
import { owedByPods } from '../world/owing-pods.ts';
import { deletedAt, isFull, lastDeath, podLabel } from '../world/queries.ts';
import type { ContainerState, Deletion, PodState } from '../world/state.ts';
import { API_LAG, NODE_LAG } from '../world/tolerances.ts';
import type { World } from '../world/world.ts';
import { gracesOf } from './grace-by-cause.ts';
import { doubtIfLate, KUBELETS_PROGRESS, seconds, type Invariant, type Obligation, type Source } from './invariant.ts';
import { inShutdownOrder } from './shutdown-order.ts';
import { inOrder, terminationByEnding, type Termination } from './stop-order.ts';
import { exitOf, REACTION, SIGKILLED, stopsByEnding, urgentGraceEnds, wasSentSigkill } from './stops.ts';
import { unsentHook } from './unsent-hooks.ts';

export const gracePeriodHonoured: Invariant = {
  promise: 'A container is signalled in its turn, is not killed early, and does not outlast its grace.',
  needs: KUBELETS_PROGRESS,
  needsSince: (pod) => Math.min(deletedAt(pod), pod.endings.at(-1)?.t ?? Infinity),
  watch: (world, report) => ({
    judges: {
      pod: (pod) =>
        (isDeleted(pod) && lastDeath(pod) >= deletedAt(pod)) ||
        pod.containers.some((each) => each.firstStop && each.diedAt !== undefined && gracesOf(each).length > 0),
    },
    on: {
      log(event) {
        const unsent = unsentHook(world, event);
        if (unsent) report.violated(unsent);
      },
      pod(event) {
        if (!event.gone) return;
        const pod = world.pod(event.pod.mirrorOf ?? event.pod.uid);
        const unchecked = (clause: string) => report.unchecked({ pods: [pod] }, clause);
        if (event.pod.mirrorOf && !isFull(event.pod)) unchecked('the grace period of a static pod');
        if (isDeleted(pod) && pod.containers.some((each) => endedUnreported(pod, each)))
          unchecked('whether a container was killed early, if its exit code was never reported');
        if (event.pod.containers.some(({ preStop, preStopAction = 'httpGet' }) => preStop && isUnseen(preStopAction)))
          unchecked('that the signal follows a preStop hook promptly');
      },
    },
    obligations: owedByPods(world, function* (pod) {
      yield* inShutdownOrder(pod);
      for (const container of pod.containers) {
        if (container.name === undefined) continue;
        yield* stopsByEnding(world, container);
        const byEnding = terminationByEnding(container);
        const termination = terminationByDeletion(container, byEnding) ?? byEnding;
        if (termination) yield* inOrder(world, container, termination);
        if (!isDeleted(pod)) continue;
        if (container.diedAt === undefined) yield* whileAlive(world, pod, container);
        else if (wasKilledEarly(world, pod, container, container.diedAt))
          yield killedEarly(pod, container, container.diedAt);
      }
    }),
  }),
};

const isDeleted = ({ deletions, record }: PodState): boolean => deletions.length > 0 && !record!.mirrorOf;

/** A hook that goes over the network is no call to the runtime. */
const isUnseen = (action: string | number): boolean => action === 'httpGet' || action === 'tcpSocket';

function terminationByDeletion(container: ContainerState, byEnding?: Termination): Termination | undefined {
  const { pod, firstStop } = container;
  const from = deletedAt(pod);
  if (!isDeleted(pod) || (firstStop && firstStop.t < from - NODE_LAG)) return undefined;
  return {
    // A hook that another ending began runs on.
    from: Math.min(from, byEnding?.from ?? Infinity),
    dueAt: pod.deletions[0]!.t,
    until: Math.min(graceEnds(pod), byEnding?.until ?? Infinity),
    isPodWide: byEnding?.isPodWide ?? true,
    evidence: { needs: [...KUBELETS_PROGRESS, 'audit'], doubt: doubtAboutGrace(pod) },
  };
}

function* whileAlive(world: World, pod: PodState, container: ContainerState): Iterable<Obligation> {
  const { id, name, node, startedAt, lastStop, stopAnswer } = container;
  const label = `container ${name} of ${podLabel(pod)}`;
  for (const deletion of pod.deletions) {
    const isStopping =
      lastStop !== undefined &&
      (stopAnswer?.code ?? 'OK') === 'OK' &&
      lastStop.t >= Math.max(deletion.t - API_LAG, node.kubeletRestartedAt) &&
      (deletion === pod.deletions[0] || (lastStop.timeout ?? 0) * SECOND <= Math.max(deletion.graceMs, MINIMUM_GRACE));
    yield {
      key: `${id}/${deletion.graceMs}`,
      clause: 'overran',
      subject: { pods: [pod], container, deletion },
      since: Math.max(deletion.t, startedAt),
      allowed: Math.max(deletion.graceMs, MINIMUM_GRACE) + MINIMUM_GRACE + REACTION,
      wait: 'stop',
      signalledAt: isStopping ? lastStop.t : undefined,
      // Its mechanism could not be told.
      doubt: deletion.graceMs === 0 ? doubtIfLate(deletion) : undefined,
      needs: sourcesFor(pod, deletion, isStopping),
      message: () =>
        `${label} still ran ${seconds(world.now - deletion.t)} after it was given ${seconds(deletion.graceMs)} of grace${lastFailure(container)}`,
    };
  }
}

function lastFailure({ id, pod }: ContainerState): string {
  const failed = pod.calls.get('StopContainer')?.failed;
  return failed?.container === id ? `: ${describeFailure(failed)}${failed.message ? ` (${failed.message})` : ''}` : '';
}

function sourcesFor(pod: PodState, deletion: Deletion, isStopping: boolean): Source[] {
  // Only the audit log tells a force delete from the kubelet's own.
  if (deletion.graceMs === 0) return [...KUBELETS_PROGRESS, 'audit'];
  return isStopping && deletion === pod.deletions[0] ? ['container', 'call', 'daemon'] : KUBELETS_PROGRESS;
}

/**
 * The API server counts a shorter grace from the first delete. The kubelet's own last delete, with grace 0, follows the
 * deaths and so cannot excuse them.
 */
function graceEnds(pod: PodState): number {
  const forced = pod.deletions[0]!.graceMs === 0 || pod.forceDeleted;
  const ends = ({ t, graceMs }: Deletion) =>
    graceMs > 0 || forced ? Math.max(t, pod.deletions[0]!.t + graceMs) : Infinity;
  return Math.min(...pod.deletions.map(ends));
}

/** It died of SIGKILL, or when the kubelet's patience ran out, before the grace did. One that exits by itself is not killed. */
function wasKilledEarly(world: World, pod: PodState, container: ContainerState, diedAt: number): boolean {
  const { lost, startedAt, firstStop, lastStop, forcedBy } = container;
  const deleted = deletedAt(pod);
  if (lost || diedAt < deleted || diedAt >= Math.min(graceEnds(pod), urgentGraceEnds(container)) - API_LAG)
    return false;
  // A stop that began before the deletion, as after a failed probe, has a grace of its own.
  if (firstStop && firstStop.t < deleted - NODE_LAG) return false;

  // One that died just before the deletion may be seen just after it, unless the kubelet found it alive.
  const wasAlive = firstStop !== undefined || (container.sandboxStoppedAt ?? -Infinity) >= deleted;
  if (wasSentSigkill(container) && (wasAlive || diedAt > pod.deletions[0]!.t + NODE_LAG)) return true;
  if (lastStop && diedAt >= lastStop.t + (lastStop.timeout ?? 0) * SECOND) return true;
  if (!killsWithSandbox(world.runtime)) return false;
  if (lastStop && forcedBy) return true;
  const sandboxStop = pod.calls.get('StopPodSandbox')?.begun;
  const from = Math.max(startedAt, deleted - NODE_LAG);
  const exitedByItself = firstStop !== undefined && (exitOf(container)?.exitCode ?? SIGKILLED) !== SIGKILLED;
  return !exitedByItself && sandboxStop !== undefined && sandboxStop.t > from && sandboxStop.t < diedAt - NODE_LAG;
}

/** When the grace ends is not known if it was set, or someone shortened it, during a gap. */
const doubtAboutGrace = ({ deletions, requests }: PodState) =>
  requests.filter(({ fromKubelet }) => !fromKubelet).length > 1
    ? doubtIfLate(...deletions)
    : doubtIfLate(deletions[0]!);

function endedUnreported(pod: PodState, container: ContainerState): boolean {
  const { name, lost, diedAt = Infinity } = container;
  const isWithinGrace = diedAt >= deletedAt(pod) && diedAt < graceEnds(pod) - API_LAG;
  return name !== undefined && !lost && !exitOf(container) && isWithinGrace;
}

function killedEarly(pod: PodState, container: ContainerState, diedAt: number): Obligation {
  const { t, graceMs } = pod.deletions[0]!;
  return {
    key: `${container.id}/early`,
    clause: 'killed-early',
    subject: { pods: [pod], container },
    needs: [...KUBELETS_PROGRESS, 'audit'],
    doubt: doubtAboutGrace(pod),
    since: diedAt,
    // A second delete that shortened the grace may still be on its way.
    allowed: API_LAG,
    message: () =>
      `container ${container.name} of ${podLabel(pod)} was killed ${seconds(diedAt - t)} into ${seconds(graceMs)} of grace`,
  };
}
