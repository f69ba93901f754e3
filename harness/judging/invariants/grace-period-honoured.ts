// A container is signalled when its turn comes, is not killed early, and does not run on past its grace.
// https://kubernetes.io/docs/concepts/workloads/pods/pod-lifecycle/#pod-termination
//
// The kubelet's StopContainer call stands for the signal, and the exit code for a kill. Deleting a mirror pod stops
// nothing, so it promises nothing.
import { promises } from '../kubernetes/promises.ts';
import { MINIMUM_GRACE, SECOND } from '../kubernetes/timers.ts';
import { describeFailure } from '../world/apply-calls.ts';
import { owedByPods } from '../world/owing-pods.ts';
import { awaitedBy, deletedAt, lastDeath, podLabel } from '../world/queries.ts';
import type { ContainerState, Deletion, PodState } from '../world/state.ts';
import { API_LAG, NODE_LAG } from '../world/tolerances.ts';
import type { World } from '../world/world.ts';
import { doubtIfLate, KUBELETS_PROGRESS, seconds, type Invariant, type Obligation, type Source } from './invariant.ts';
import { REACTION, SIGKILLED, stopsWithNoDeletion, wasSentSigkill } from './stops.ts';

export const gracePeriodHonoured: Invariant = {
  promise: 'A container is signalled in its turn, is not killed early, and does not outlast its grace.',
  needs: KUBELETS_PROGRESS,
  needsSince: deletedAt,
  watch: (world, report) => ({
    judges: { pod: (pod) => pod.deletions.length > 0 && !pod.record!.mirrorOf && lastDeath(pod) >= deletedAt(pod) },
    on(event) {
      if (event.kind !== 'pod' || !event.gone) return;
      const pod = world.pod(event.pod.mirrorOf ?? event.pod.uid);
      if (event.pod.mirrorOf) report.unchecked({ pods: [pod] }, 'the grace period of a static pod');
      if (
        !event.pod.mirrorOf &&
        pod.deletions.length > 0 &&
        pod.containers.some((each) => endedUnreported(pod, each))
      ) {
        report.unchecked({ pods: [pod] }, 'whether a container was killed early, if its exit code was never reported');
      }
      if (event.pod.containers.some(({ preStop }) => preStop)) {
        report.unchecked({ pods: [pod] }, 'that the signal follows a preStop hook promptly');
      }
    },
    obligations: owedByPods(world, function* (pod) {
      if (pod.deletions.length === 0 || pod.record?.mirrorOf) return yield* stopsWithNoDeletion(world, pod);
      for (const container of pod.containers) {
        if (container.name === undefined) continue;
        if (container.spec?.role === 'sidecar') yield* outOfTurn(world, pod, container);
        if (container.diedAt === undefined) yield* whileAlive(world, pod, container);
        else if (wasKilledEarly(pod, container, container.diedAt)) yield killedEarly(pod, container, container.diedAt);
      }
    }),
  }),
};

function* whileAlive(world: World, pod: PodState, container: ContainerState): Iterable<Obligation> {
  const { id, name, node, startedAt, firstStop, lastStop, stopAnswer } = container;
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

  const ahead = stoppedBefore(world, pod, container);
  const running = ahead.find(({ diedAt }) => diedAt === undefined);
  const turn = Math.max(pod.deletions[0]!.t, startedAt, ...ahead.map(({ diedAt }) => diedAt ?? Infinity));
  const subject = { pods: [pod], container };
  if (!firstStop && !running && !container.spec?.preStop && !pod.preexisting) {
    const message = () => `${label} had not been signalled ${seconds(world.now - turn)} after its turn came`;
    yield {
      key: `${id}/signal`,
      clause: 'unsignalled',
      subject,
      since: turn,
      allowed: REACTION,
      wait: 'stop',
      message,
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

/** Asked of dead sidecars too, as most exit the moment that they are signalled. */
function* outOfTurn(world: World, pod: PodState, container: ContainerState): Iterable<Obligation> {
  const { id, name, firstStop } = container;
  if (!firstStop || firstStop.t < deletedAt(pod) - NODE_LAG) return;
  const running = stoppedBefore(world, pod, container).find(({ diedAt }) => diedAt === undefined);
  if (running && firstStop.t < graceEnds(pod) - API_LAG - MINIMUM_GRACE) {
    const subject = { pods: [pod], container };
    const message = () => `sidecar ${name} of ${podLabel(pod)} was signalled while container ${running.name} still ran`;
    yield {
      key: `${id}/order`,
      clause: 'out-of-turn',
      subject,
      needs: [...KUBELETS_PROGRESS, 'audit'],
      doubt: doubtAboutGrace(pod),
      since: firstStop.t,
      allowed: API_LAG,
      message,
    };
  }
}

function stoppedBefore(world: World, pod: PodState, container: ContainerState): ContainerState[] {
  const names = promises(world.kubeletOf(pod.node), 'sidecarsStopLast') ? awaitedBy(container) : [];
  return pod.containers.filter(({ name }) => name !== undefined && names.includes(name));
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
function wasKilledEarly(pod: PodState, container: ContainerState, diedAt: number): boolean {
  const { lost, startedAt, firstStop, lastStop, sandboxStop: afterFailedStop, exit } = container;
  const deleted = deletedAt(pod);
  if (lost || diedAt < deleted || diedAt >= graceEnds(pod) - API_LAG) return false;
  // A stop that began before the deletion, as after a failed probe, has a grace of its own.
  if (firstStop && firstStop.t < deleted - NODE_LAG) return false;

  // One that died just before the deletion may be seen just after it.
  if (wasSentSigkill(container) && (firstStop || diedAt > pod.deletions[0]!.t + NODE_LAG)) return true;
  if (lastStop && (diedAt >= lastStop.t + (lastStop.timeout ?? 0) * SECOND || afterFailedStop)) return true;
  // StopPodSandbox kills whatever is still in the sandbox.
  const sandboxStop = pod.calls.get('StopPodSandbox')?.begun;
  const from = Math.max(startedAt, deleted - NODE_LAG);
  const exitedByItself = firstStop !== undefined && (exit?.exitCode ?? SIGKILLED) !== SIGKILLED;
  return !exitedByItself && sandboxStop !== undefined && sandboxStop.t > from && sandboxStop.t < diedAt - NODE_LAG;
}

/** When the grace ends is not known if it was set, or someone shortened it, during a gap. */
const doubtAboutGrace = ({ deletions, requests }: PodState) =>
  requests.filter(({ fromKubelet }) => !fromKubelet).length > 1
    ? doubtIfLate(...deletions)
    : doubtIfLate(deletions[0]!);

const endedUnreported = (pod: PodState, { name, lost, exit, diedAt = Infinity }: ContainerState): boolean =>
  name !== undefined && !lost && !exit && diedAt >= deletedAt(pod) && diedAt < graceEnds(pod) - API_LAG;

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
