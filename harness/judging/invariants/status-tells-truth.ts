// A pod's phase does not go backwards or change once terminal, what did not succeed is not reported as exit 0, and a
// container is shown as ended only once it has, and then soon.
// https://kubernetes.io/docs/concepts/workloads/pods/pod-lifecycle/#pod-phase
import type { PodRecord } from '../../history/records.ts';
import { promises } from '../kubernetes/promises.ts';
import { POD_WORKER_RETRY, RELIST, STATUS_PERIOD } from '../kubernetes/timers.ts';
import { owedByPods } from '../world/owing-pods.ts';
import { isTerminal, lastDeath, liveContainers, podLabel } from '../world/queries.ts';
import type { PodState } from '../world/state.ts';
import { API_LAG } from '../world/tolerances.ts';
import type { World } from '../world/world.ts';
import { KUBELETS_PROGRESS, seconds, type Invariant, type Obligation, type Source } from './invariant.ts';

const STATUS_DEADLINE = RELIST + POD_WORKER_RETRY + STATUS_PERIOD + API_LAG;

export const statusTellsTruth: Invariant = {
  promise: "A pod's status agrees with its containers, and its phase never goes back.",
  needs: KUBELETS_PROGRESS,
  needsSince: (pod) => pod.firstSeenAt,
  watch: (world, report) => ({
    judges: { pod: ({ record, previous }) => previous !== undefined && record!.containers.some(({ state }) => state) },
    on(event) {
      if (event.kind !== 'pod' || event.unseen) return;
      const pod = world.pod(event.pod.mirrorOf ?? event.pod.uid);
      if (pod.record !== event.pod) return;
      const violated = (clause: string, text: string, needs?: Source[]) =>
        report.violated({ clause, needs, subject: { pods: [pod] }, message: `${podLabel(pod)} ${text}` });
      const [before, now] = [pod.previous, event.pod];

      if (before && before.phase !== now.phase) {
        const change = `went from ${before.phase} to ${now.phase}${now.reason ? ` (${now.reason})` : ''}`;
        if (isTerminal(before.phase)) violated('terminal-phase-changed', change, []);
        else if (wentBackwards(world, pod, before, now)) violated('phase-went-back', change, ['pod', 'container']);
      }
      for (const [index, { name, role, id, state, exitCode }] of now.containers.entries()) {
        if (state !== 'terminated') continue;
        const isNews = before?.containers[index]?.state !== state || before.containers[index].exitCode !== exitCode;
        if (isNews && exitCode === 0 && !pod.preexisting && !everStarted(pod, name, id)) {
          violated('false-success', `reports exit code 0 for container ${name}, which never started`);
        }
        if (role === 'main' && exitCode !== 0 && now.phase === 'Succeeded' && before?.phase !== now.phase) {
          violated('false-success', `is Succeeded although container ${name} exited with ${exitCode}`, []);
        }
      }
    },
    obligations: owedByPods(world, function* (pod) {
      if (pod.goneAt === undefined && pod.record) yield* againstKernel(world, pod, pod.record);
    }),
  }),
};

/** A new sandbox runs the init containers again, and the pod is Pending meanwhile. A static pod starts afresh on a reboot. */
function wentBackwards(world: World, pod: PodState, before: PodRecord, now: PodRecord): boolean {
  if (before.phase !== 'Running' || now.phase !== 'Pending') return false;
  if (pod.deletions.length > 0) return promises(world.kubeletOf(pod.node), 'podWorkersOwnTermination');
  const lostSandbox = pod.containers.some(({ name, diedAt }) => name === undefined && diedAt !== undefined);
  return !lostSandbox || (now.mirrorOf === undefined && now.containers.every(({ role }) => role === 'main'));
}

const everStarted = (pod: PodState, name: string, id: string | undefined): boolean =>
  pod.containers.some((container) => container.name === name) ||
  (id === undefined ? pod.started.length > 0 : pod.started.includes(id));

function* againstKernel(world: World, pod: PodState, record: PodRecord): Iterable<Obligation> {
  for (const { name, id, state, exitCode } of record.containers) {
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
    // The kubelet reports on a pod that it is stopping only once it has stopped all of it.
    const stopping = pod.deletions.length > 0 || pod.containers.some(({ firstStop }) => firstStop);
    if (stopping && liveContainers(pod).some(({ firstStop }) => firstStop || pod.deletions.length > 0)) continue;
    yield {
      key: `${id}/dead`,
      clause: 'shown-running',
      isOfThePresent: true,
      subject,
      since: stopping ? lastDeath(pod) : diedAt,
      allowed: STATUS_DEADLINE,
      wait: 'status',
      message: () =>
        `container ${name} of ${podLabel(pod)} was still shown as running ${seconds(world.now - diedAt)} after it died`,
    };
  }
}
