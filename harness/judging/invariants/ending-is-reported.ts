// A pod that Kubernetes ends says so, by its phase, its reason and its DisruptionTarget condition. No other pod does.
// https://kubernetes.io/docs/concepts/scheduling-eviction/node-pressure-eviction/
// https://kubernetes.io/docs/concepts/workloads/pods/disruptions/#pod-disruption-conditions
import type { PodRecord } from '../../history/records.ts';
import { promises } from '../kubernetes/promises.ts';
import { STALE_DISRUPTION } from '../kubernetes/timers.ts';
import { isKubeletsDecision, CAUSES, type Ending } from '../world/endings.ts';
import { owedByPods } from '../world/owing-pods.ts';
import { hasRun, isFull, isTerminal, lastDeath, liveContainers, podLabel } from '../world/queries.ts';
import type { PodState } from '../world/state.ts';
import { API_LAG } from '../world/tolerances.ts';
import type { World } from '../world/world.ts';
import { KUBELETS_PROGRESS, seconds, type Invariant, type Obligation } from './invariant.ts';
import { isActive, isRefused, REASONS, STATUS_DEADLINE } from './pod-status.ts';
import { Suspicions } from './suspicions.ts';

/** A pod's own limit or deadline is no disruption. */
const DISRUPTIONS: Ending['cause'][] = ['eviction', 'preemption', 'shutdown'];
/** The scheduler deletes pods only to preempt them, and the node controller only for a taint. */
const DISRUPTERS = /^system:(kube-scheduler|serviceaccount:kube-system:node-controller)$/;
const ENDING_REASONS = Object.values(REASONS).flat();

export const endingIsReported: Invariant = {
  promise: 'A pod that is evicted, preempted, shut down or past its deadline says so in its status, and no other does.',
  needs: KUBELETS_PROGRESS,
  watch(world, report) {
    const suspicions = new Suspicions(world);
    const owed = owedByPods(world, (pod) =>
      isFull(pod.record) && isActive(pod) ? lasting(world, pod, pod.record) : [],
    );
    return {
      judges: {
        pod: (pod) => isFull(pod.record) && (pod.endings.some(isKubeletsDecision) || !!pod.progress.disrupted),
      },
      on: {
        pod(event) {
          if (event.unseen) return;
          const pod = world.pods.get(event.pod.uid);
          const { record, previous } = pod ?? {};
          if (!pod || record !== event.pod || !isFull(record) || !previous) return;
          const finding = (clause: string, text: string) => ({
            clause,
            subject: { pods: [pod] },
            message: `${podLabel(pod)} ${text}`,
          });
          for (const [clause, text] of takenBack(pod, previous, record))
            report.violated({ ...finding(clause, text), needs: ['pod'] });

          const isFirstTerminal = isTerminal(record.phase) && !isTerminal(previous.phase);
          // The Warning that tells of the kubelet's decision can come after the status.
          if (isFirstTerminal && !isRefused(record)) {
            const shown = `${record.phase} with ${record.reason ? `the reason ${record.reason}` : 'no reason'}`;
            const unless = (isTold: () => boolean, clause: string, text: string) =>
              suspicions.add(() => {
                const ending = decisionThatEnded(pod);
                return ending && !isTold() && finding(clause, `was ended by ${CAUSES[ending.cause]}, and is ${text}`);
              });
            unless(() => hasItsReason(pod, record), 'no-reason', shown);
            const unmarked = `${record.phase} with no DisruptionTarget condition`;
            unless(() => record.disruption !== undefined || !owesCondition(world, pod), 'no-condition', unmarked);
          }
          const isNewlyDeleted = record.deletionGrace !== undefined && previous.deletionGrace === undefined;
          if (
            isNewlyDeleted &&
            !isTerminal(record.phase) &&
            record.disruption === undefined &&
            marks(world.kubernetes)
          ) {
            suspicions.add(() => {
              const [cause] = pod.causes;
              const isDisruption =
                cause && pod.causes.every(({ verb, user }) => verb === 'evict' || DISRUPTERS.test(user));
              const text = `was evicted by ${cause?.user} with no DisruptionTarget condition`;
              return isDisruption ? { ...finding('no-condition', text), needs: ['pod', 'audit'] } : undefined;
            });
          }
        },
      },
      obligations: () => [...owed(), ...suspicions.obligations()],
    };
  },
};

const marks = (release: string): boolean => promises(release, 'disruptionsAreMarked');

const hasItsReason = ({ endings }: PodState, { phase, reason = '' }: PodRecord): boolean =>
  phase === 'Failed' && endings.some(({ cause }) => REASONS[cause]?.includes(reason));

const owesCondition = (world: World, { endings, node }: PodState): boolean =>
  endings.filter(isKubeletsDecision).every(({ cause }) => DISRUPTIONS.includes(cause)) && marks(world.kubeletOf(node));

/** The first decision that found the pod running and not yet deleted, and stopped it. */
function decisionThatEnded(pod: PodState): Ending | undefined {
  const stoppedAt = Math.min(...pod.containers.map(({ firstStop, name }) => (name && firstStop?.t) || Infinity));
  if (stoppedAt === Infinity) return undefined;
  return pod.endings.find(
    (ending) =>
      isKubeletsDecision(ending) &&
      !wasRunAgain(pod, ending) &&
      (pod.deletions[0]?.t ?? Infinity) > ending.t + API_LAG &&
      // A deadline is counted from a time that is known only to the second, and a pod may just beat it.
      (ending.cause !== 'deadline' || ending.isLate === true || lastDeath(pod) > ending.t + API_LAG),
  );
}

/** A new kubelet knows nothing of a shutdown that its predecessor never reported, and runs the pod on. */
const wasRunAgain = ({ containers }: PodState, { cause, t, kubelet }: Ending): boolean =>
  cause === 'shutdown' &&
  containers.some(
    ({ name, startedAt, startedUnder }) => name !== undefined && startedAt > t && startedUnder !== kubelet,
  );

function* takenBack(pod: PodState, before: PodRecord, now: PodRecord): Iterable<[string, string]> {
  if (isTerminal(before.phase) && before.phase === now.phase && before.reason !== undefined && now.reason === undefined)
    yield ['taken-back', `was ${now.phase} with the reason ${before.reason}, and then with none`];
  const gained = before.reason === undefined && ENDING_REASONS.includes(now.reason ?? '');
  if (before.phase === 'Succeeded' && gained)
    yield ['false-reason', `had Succeeded, and was then given the reason ${now.reason}`];
  const isGoing = isTerminal(before.phase) || before.deletionGrace !== undefined;
  if (isGoing && before.disruption !== undefined && now.disruption === undefined)
    yield ['taken-back', `lost its DisruptionTarget condition (${before.disruption}) after it was ended`];
  const decisions = pod.endings.filter(isKubeletsDecision);
  const isOwnDoing = decisions.length > 0 && decisions.every(({ cause }) => cause === 'deadline');
  if (now.disruption === 'TerminationByKubelet' && before.disruption === undefined && isOwnDoing)
    yield ['false-condition', 'is marked as disrupted, although it was ended by its own deadline'];
}

function* lasting(world: World, pod: PodState, record: PodRecord): Iterable<Obligation> {
  const subject = { pods: [pod] };
  // One that has yet to start has nothing to stop, and is ended all the same.
  const ending = hasRun(pod) ? decisionThatEnded(pod) : pod.endings.find(isKubeletsDecision);
  if (ending && record.mirrorOf === undefined && liveContainers(pod).length === 0) {
    const since = Math.max(ending.t, lastDeath(pod));
    const message = () =>
      `${podLabel(pod)} was ended by ${CAUSES[ending.cause]}, and ${seconds(world.now - since)} later was still ${record.phase}`;
    yield {
      key: `${pod.uid}/failed`,
      clause: 'not-failed',
      subject,
      since,
      allowed: STATUS_DEADLINE,
      wait: 'status',
      message,
    };
  }
  // The disruption controller takes the mark off a pod that was not deleted after all. The kubelet's own it leaves.
  const { disrupted } = pod.progress;
  if (!disrupted || record.disruption === undefined || record.disruption === 'TerminationByKubelet') return;
  yield {
    key: `${pod.uid}/stale`,
    clause: 'false-condition',
    subject,
    since: disrupted.t,
    allowed: STALE_DISRUPTION + STATUS_DEADLINE,
    wait: 'finalization',
    message: () =>
      `${podLabel(pod)} was still marked as disrupted (${disrupted.reason}) after ${seconds(world.now - disrupted.t)}, and not deleted`,
  };
}
