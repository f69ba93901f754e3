// Why a pod's status fell behind its containers, or told of another ending than the one that they had.
import type { ContainerRecord } from '../../history/records.ts';
import { hasLostSandbox } from '../invariants/shown-phase.ts';
import { stoppingSiblings } from '../invariants/shown-state.ts';
import { isKubeletsDecision, type Ending } from '../world/endings.ts';
import { hasRun, isTerminal, liveContainers } from '../world/queries.ts';
import type { ContainerState, PodState } from '../world/state.ts';
import { API_LAG } from '../world/tolerances.ts';
import type { Mechanism, Sighting } from './mechanism.ts';

/** The pod workers are told of each of these as an eviction. */
const EVICTS: Ending['cause'][] = ['eviction', 'storage-limit', 'preemption'];

/** When the kubelet had it removed, if it has. */
const removedAt = ({ id, pod }: ContainerState): number => pod.progress.runs.get(id)?.removedAt ?? -Infinity;

/** Its sandbox ran on after its terminal phase, until about that time. */
const outranItsPhase = ({ containers, progress }: PodState, until: number): boolean =>
  containers.some(
    ({ name, diedAt = Infinity }) => name === undefined && diedAt > Math.max(progress.finishedAt, until - API_LAG),
  );

const runsUninitialized =
  (role: ContainerRecord['role']) =>
  ({ clause, subject: { container } }: Sighting): boolean =>
    clause === 'running-uninitialized' && container?.spec?.role === role && hasLostSandbox(container.pod);

export const POD_STATUS: Mechanism[] = [
  {
    // The kubelet takes a main container that ran in an earlier sandbox to show that this one is initialized.
    id: 'phase-ignores-init-rerun',
    shownBy: ['status-tells-truth'],
    sees: runsUninitialized('init'),
  },
  {
    id: 'phase-ignores-sidecar-rerun',
    shownBy: ['status-tells-truth'],
    sees: runsUninitialized('sidecar'),
  },
  {
    // The kubelet reports what it read of the stopped sandbox, and only later what its cache has kept.
    id: 'stopped-sandbox-hides-address',
    shownBy: ['status-tells-truth'],
    sees: ({ clause, subject: { pods = [] } }) =>
      clause === 'address-dropped' && pods.every(({ calls }) => calls.has('StopPodSandbox')),
  },
  {
    // The pod's worker reports nothing until the stops that it has begun have all returned.
    id: 'status-waits-for-sibling-stop',
    shownBy: ['status-tells-truth'],
    sees: ({ clause, subject: { container } }) => clause === 'shown-running' && stoppingSiblings(container!).length > 0,
  },
  {
    // The phase is worked out afresh from the exit codes, and the reason is kept only if the phase stays the same.
    id: 'exit-zero-hides-eviction',
    shownBy: ['ending-is-reported'],
    sees: ({ clause, subject: { pods = [] } }) =>
      clause === 'no-reason' &&
      pods.every(
        ({ record, endings }) =>
          record!.phase === 'Succeeded' &&
          record!.containers.every(({ role, exitCode }) => role !== 'main' || exitCode === 0) &&
          !endings.some(({ cause }) => cause === 'deadline'),
      ),
  },
  {
    // The kubelet takes a container that was only created for one that has run, and makes no second sandbox.
    id: 'created-container-blocks-new-sandbox',
    shownBy: ['pod-runs-or-ends'],
    sees: ({ clause, subject: { pods = [] } }) =>
      clause === 'not-started' &&
      pods.every(
        (pod) =>
          pod.record!.restartPolicy === 'Never' &&
          pod.calls.get('CreateContainer')?.ended?.effect === true &&
          !hasRun(pod) &&
          pod.containers.length > 0 &&
          pod.containers.every(({ diedAt }) => diedAt !== undefined),
      ),
  },
  {
    // It also takes a main container that was only created, in an earlier sandbox, to show that the pod is initialized.
    id: 'created-container-skips-init',
    shownBy: ['pod-runs-or-ends'],
    sees: ({ clause, subject: { container } }) =>
      clause === 'uninitialized' && container!.pod.progress.leftUnstarted === true,
  },
  {
    // The kubelet writes the phase first and stops the pod afterwards. Until then its admission still counts the pod.
    id: 'terminal-phase-before-stop',
    shownBy: ['finished-means-stopped', 'pod-runs-or-ends'],
    sees({ clause, subject: { pods: [pod] = [] } }, world) {
      if (clause === 'still-running') return liveContainers(pod!).length === 0 || pod!.endings.some(isKubeletsDecision);
      if (clause !== 'refused-with-room') return false;
      const { node, progress } = pod!;
      return [...world.pods.values()].some(
        (other) =>
          other.node === node &&
          other.progress.finishedAt <= progress.boundAt &&
          outranItsPhase(other, progress.boundAt),
      );
    },
  },
  {
    // The kubelet syncs no pod that it has failed, and so never reports on its containers again.
    id: 'failed-pod-not-reported-on',
    shownBy: ['status-tells-truth'],
    sees: ({ clause, subject: { container } }) =>
      clause === 'shown-running' &&
      isTerminal(container!.pod.record!.phase) &&
      container!.pod.endings.some(isKubeletsDecision) &&
      container!.pod.progress.finishedAt < container!.diedAt! + API_LAG,
  },
  {
    // Its restart count goes with it, which shows if a new kubelet, knowing of no eviction, runs the pod again.
    id: 'evicted-container-removed-unreported',
    shownBy: ['status-tells-truth'],
    sees({ clause, subject: { container } }) {
      const eviction = container?.pod.endings.find(({ cause }) => EVICTS.includes(cause));
      if (!container || !eviction) return false;
      const t = removedAt(container);
      if (clause === 'made-up-exit') return t > -Infinity;
      return clause === 'restart-count' && t >= eviction.t && t < container.node.kubeletRestartedAt;
    },
  },
  {
    id: 'deleted-container-removed-unreported',
    shownBy: ['status-tells-truth'],
    sees: ({ clause, subject: { container } }) =>
      clause === 'made-up-exit' && removedAt(container!) > (container!.pod.deletions[0]?.t ?? Infinity) - API_LAG,
  },
  {
    // The kubelet fills in an exit code for every container of a pod that it has finished with.
    id: 'failed-init-terminates-the-rest',
    shownBy: ['status-tells-truth'],
    sees: ({ clause, subject: { pods = [] } }) =>
      clause === 'never-ran' &&
      pods.every(
        ({ record }) =>
          record!.phase === 'Failed' && record!.containers.some(({ role, exitCode }) => role === 'init' && exitCode),
      ),
  },
];
