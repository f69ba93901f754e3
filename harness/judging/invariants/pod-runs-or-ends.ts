// A pod that is bound to a node is started, and restarted as its policy says, or else it ends or says why it waits.
// https://kubernetes.io/docs/concepts/workloads/pods/pod-lifecycle/#restart-policy
import type { ContainerRecord, PodRecord } from '../../history/records.ts';
import { FIRST_RESTART_DELAY, LONGEST_RESTART_DELAY, POD_RESYNC, RELIST, STATUS_PERIOD } from '../kubernetes/timers.ts';
import { owedByPods } from '../world/owing-pods.ts';
import { isFull, lastDeath, liveContainers, mountsOf, podLabel, volumesOf } from '../world/queries.ts';
import type { PodState } from '../world/state.ts';
import { API_LAG } from '../world/tolerances.ts';
import type { World } from '../world/world.ts';
import { KUBELETS_PROGRESS, seconds, together, type Invariant, type Obligation } from './invariant.ts';
import { hasRunItsCourse, isActive, isInFlight, isWorkerBusy, willRestart } from './pod-status.ts';
import { wrongRefusal } from './refusals.ts';
import { followShutdowns } from './shutdown-admission.ts';
import { startedUninitialized } from './start-order.ts';
import { Suspicions } from './suspicions.ts';

/** Whatever it missed, a pod's worker looks at everything again at its next periodic sync. */
const NEXT_SYNC = POD_RESYNC + RELIST + API_LAG;
/** Reasons for waiting that say nothing, or only that the kubelet will try again. */
const NO_EXCUSE = /^(ContainerCreating|PodInitializing|CrashLoopBackOff|RunContainerError|)$/;

export const podRunsOrEnds: Invariant = {
  promise: 'A pod that has a node runs, ends or says why it waits, and is not refused without cause.',
  needs: KUBELETS_PROGRESS,
  watch(world, report) {
    const owed = owedByPods(world, (pod) => (isFull(pod.record) && isActive(pod) ? due(world, pod, pod.record) : []));
    const suspicions = new Suspicions(world);
    function checkStart(node: string, id = ''): void {
      const finding = startedUninitialized(world.node(node).containers.get(id));
      if (finding) report.violated(finding);
    }
    return {
      judges: { pod: ({ record, node }) => isFull(record) && node?.record !== undefined },
      on: together(followShutdowns(world, suspicions), {
        pod(event) {
          if (event.unseen) return;
          const pod = world.pod(event.pod.mirrorOf ?? event.pod.uid);
          const finding = pod.record === event.pod && wrongRefusal(world, pod, event.pod);
          if (finding) report.violated(finding);
        },
        container: ({ node, id }) => checkStart(node, id),
        // CRI-O's container has a process before it is started.
        call({ node, container, method, stage }) {
          if (method === 'StartContainer' && stage === 'begin') checkStart(node, container);
        },
      }),
      // Starting and backing off are the ordinary state of many pods, for which the end of a run must not wait.
      obligations: () => [
        ...owed().filter(
          ({ since, allowed, subject }) =>
            world.now > since + allowed - NEXT_SYNC + STATUS_PERIOD && !hasReasonToWait(world, subject.pods![0]!),
        ),
        ...suspicions.obligations(),
      ],
    };
  },
};

function* due(world: World, pod: PodState, record: PodRecord): Iterable<Obligation> {
  const live = liveContainers(pod);
  // Nothing that kept it waiting before the history began is known.
  if (pod.preexisting && pod.containers.length === 0) return;
  if (record.reason !== undefined || hasRunItsCourse(record) || isWorkerBusy(pod)) return;
  if (live.some(({ spec }) => spec?.role === 'init' || (spec?.role === 'sidecar' && isStarting(spec)))) return;
  const missing = record.containers.filter(
    (each) => !live.some(({ name }) => name === each.name) && isWanted(record, each),
  );
  if (missing.length === 0) return;
  if (missing.some(({ state, reason = '' }) => state === 'waiting' && !NO_EXCUSE.test(reason))) return;

  const ran = missing.filter(({ state, lastState }) => state === 'terminated' || lastState);
  const restarts = Math.max(...ran.map(({ restartCount = 0 }) => restartCount));
  const backOff = Math.min(FIRST_RESTART_DELAY * 2 ** restarts, LONGEST_RESTART_DELAY);
  const since = Math.max(pod.progress.boundAt, pod.progress.attemptedAt, lastDeath(pod));
  const { name } = ran[0] ?? missing[0]!;
  yield {
    key: pod.uid,
    clause: ran.length > 0 ? 'not-restarted' : 'not-started',
    subject: { pods: [pod] },
    since,
    allowed: backOff + NEXT_SYNC,
    wait: 'status',
    message: () =>
      `${podLabel(pod)} is ${record.phase}, and for ${seconds(world.now - since)} the kubelet has neither tried to ` +
      `${ran.length > 0 ? 'restart' : 'start'} container ${name} nor said why`,
  };
}

const isStarting = ({ probes, started }: ContainerRecord): boolean => probes?.startup !== undefined && !started;

/** One that is shown as running although it is dead is for `status-tells-truth`. */
function isWanted(record: PodRecord, container: ContainerRecord): boolean {
  const { role, state, lastState } = container;
  if (state === 'running') return false;
  if (state === 'terminated') return willRestart(record, container) === true;
  // With a last state that its policy does not restart, it still has to run or else to be shown as terminated.
  return role !== 'init' || record.phase === 'Pending' || lastState !== undefined;
}

function hasReasonToWait(world: World, pod: PodState): boolean {
  const { node, progress } = pod;
  if (!node?.record || !node.daemons.has('kubelet')) return true;
  if (progress.explainedAt > Math.max(progress.attemptedAt, lastDeath(pod), node.kubeletRestartedAt)) return true;
  // The wait for a volume is silent, and is for `volume-moves`.
  const mounted = mountsOf(pod).map(({ volume }) => volume);
  const claims = (pod.record!.claims?.length ?? 0) - (pod.record!.unusedClaims?.length ?? 0);
  const hasSandbox = pod.containers.some(({ name, diedAt }) => name === undefined && diedAt === undefined);
  if (!hasSandbox && volumesOf(world, pod).filter((each) => mounted.includes(each)).length < claims) return true;
  // A node pulls one image at a time, and a call about an image names no pod.
  return (
    [...world.caught.values()].some((call) => call.node === node.name && call.pod === undefined) ||
    [...world.pods.values()].some((other) => other.node === node && isInFlight(other, 'PullImage'))
  );
}
