// A pod has a terminal phase only once all of it has stopped, gets one once it has, and then lets go of what it held.
// The scheduler and the Job controller give its place to another on that word.
// https://kubernetes.io/docs/concepts/workloads/pods/pod-lifecycle/#pod-phase
// https://github.com/kubernetes/kubernetes/pull/108366
import type { PodRecord } from '../../history/records.ts';
import { awaitsResync, promises } from '../kubernetes/promises.ts';
import { POD_RESYNC, SECOND } from '../kubernetes/timers.ts';
import { owedByPods } from '../world/owing-pods.ts';
import {
  holdingsOf,
  isFull,
  isTerminal,
  lastDeath,
  liveContainers,
  mountsOf,
  podLabel,
  volumesOf,
} from '../world/queries.ts';
import type { PodState } from '../world/state.ts';
import { API_LAG } from '../world/tolerances.ts';
import type { World } from '../world/world.ts';
import { KUBELETS_PROGRESS, seconds, type Invariant, type Obligation } from './invariant.ts';
import { removalTime } from './pod-leaves-terminating.ts';
import { hasRunItsCourse, isFailedUnseen, STATUS_DEADLINE } from './pod-status.ts';
import { Suspicions } from './suspicions.ts';

/** Its folder, logs and sandbox stay for as long as its object does. */
const RELEASED_AT_END = ['cgroup', 'address', 'netns', 'volume', 'cpus'];

export const finishedMeansStopped: Invariant = {
  promise: 'A pod is Succeeded or Failed exactly when all of it has stopped, and then releases what it held.',
  needs: KUBELETS_PROGRESS,
  watch(world) {
    const suspicions = new Suspicions(world);
    const owed = owedByPods(world, (pod) => {
      const { record, goneAt } = pod;
      if (!isFull(record) || goneAt !== undefined || !pod.node) return [];
      return isTerminal(record.phase) ? leftBy(world, pod, record) : unfinished(world, pod, record);
    });
    return {
      judges: { pod: ({ record, containers }) => isFull(record) && isTerminal(record.phase) && containers.length > 0 },
      on: {
        pod(event) {
          if (!event.gone || event.unseen) return;
          const pod = world.pods.get(event.pod.uid);
          if (pod?.record !== event.pod || isTerminal(event.pod.phase) || !owesPhaseOnDeletion(world, pod)) return;
          const message = `the kubelet removed ${podLabel(pod)} while it was still ${event.pod.phase}`;
          // Who removed it is in the audit log, which may be behind the watch.
          const isKubelets = () => !pod.forceDeleted && pod.requests.some(({ fromKubelet }) => fromKubelet);
          suspicions.add(
            () =>
              isKubelets() && {
                clause: 'removed-unfinished',
                subject: { pods: [pod] },
                message,
                needs: ['pod', 'audit'],
              },
          );
        },
      },
      obligations: () => [...owed(), ...suspicions.obligations()],
    };
  },
};

const owesPhaseOnDeletion = (world: World, { record, node, deletions }: PodState): boolean =>
  isFull(record) &&
  record.mirrorOf === undefined &&
  node?.record !== undefined &&
  deletions.length > 0 &&
  promises(world.kubeletOf(node), 'deletedPodsFinish');

function* leftBy(world: World, pod: PodState, { phase, reason }: PodRecord): Iterable<Obligation> {
  const { finishedAt } = pod.progress;
  const finished = `${podLabel(pod)} was ${phase}${reason ? ` (${reason})` : ''}`;
  const live = pod.containers.filter(({ diedAt }) => diedAt === undefined);
  const container = live.find(({ name }) => name !== undefined) ?? live[0];
  if (container) {
    if (isFailedUnseen(pod)) return;
    const what = container.name === undefined ? 'its sandbox' : `container ${container.name}`;
    const subject = { pods: [pod], container };
    const since = Math.max(finishedAt, container.startedAt);
    const message = () => `${finished} while ${what} still ran`;
    yield { key: `${container.id}/runs`, clause: 'still-running', subject, since, allowed: API_LAG, message };
    // A stop that is slow has one cause, and a stop that never comes another.
    return yield {
      key: `${container.id}/stays`,
      clause: 'never-stopped',
      subject,
      since,
      allowed: pod.record!.grace * SECOND + removalTime(world, pod),
      wait: 'stop',
      message: () => `${finished}, and ${seconds(world.now - since)} later ${what} still ran`,
    };
  }
  // What a deleted pod keeps holds up its removal, and is judged there.
  if (pod.deletions.length > 0) return;
  const [mount] = mountsOf(pod);
  const held = mount ?? holdingsOf(pod).find(({ what }) => RELEASED_AT_END.includes(what));
  if (!held) return;
  const what = 'path' in held ? `${held.path} was still mounted` : `it still had its ${held.what}`;
  yield {
    key: `${pod.uid}/holds`,
    clause: 'not-released',
    subject: { pods: [pod], volumes: volumesOf(world, pod) },
    needs: [...KUBELETS_PROGRESS, 'mount', 'holding'],
    since: Math.max(finishedAt, lastDeath(pod), held.since),
    allowed: removalTime(world, pod) + (awaitsResync(world.kubeletOf(pod.node)) ? POD_RESYNC : 0),
    wait: 'clean-up',
    message: () => `${finished}, and ${seconds(world.now - finishedAt)} later ${what}`,
  };
}

function* unfinished(world: World, pod: PodState, record: PodRecord): Iterable<Obligation> {
  const live = liveContainers(pod);
  // Any other deleted pod is overdue as Terminating.
  const isHeld = record.deletionGrace === 0 && record.finalizers !== undefined && owesPhaseOnDeletion(world, pod);
  const isDone = pod.deletions.length === 0 && record.mirrorOf === undefined && hasRunItsCourse(record);
  if (isHeld ? live.length > 0 : !isDone || live.some(({ spec }) => spec?.role !== 'sidecar')) return;
  const since = Math.max(lastDeath(pod), pod.updatedAt);
  yield {
    key: `${pod.uid}/unfinished`,
    clause: 'never-finished',
    subject: { pods: [pod] },
    since,
    // Its sidecars are stopped first.
    allowed: STATUS_DEADLINE + (live.length > 0 ? record.grace * SECOND : 0),
    wait: 'status',
    message: () =>
      `${podLabel(pod)} was still ${record.phase} ${seconds(world.now - since)} after ` +
      (isHeld ? 'it was deleted and had stopped' : 'its containers had ended for good'),
  };
}
