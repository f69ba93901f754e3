// Every pod that disappears was deleted by an identified actor, and got the grace that this actor asked for.
// A request that names no grace period asks for the pod's own terminationGracePeriodSeconds.
// https://kubernetes.io/docs/reference/kubernetes-api/common-definitions/delete-options/
import { auditLosesOptions } from '../kubernetes/promises.ts';
import { REQUEST_TIMEOUT, SECOND, STATUS_PERIOD } from '../kubernetes/timers.ts';
import { describeRequest } from '../world/apply-pods.ts';
import { owedByPods } from '../world/owing-pods.ts';
import { deletedAt, podLabel, podName, wasSeenDeleted } from '../world/queries.ts';
import type { Deletion, DeleteRequest, PodState } from '../world/state.ts';
import { API_LAG } from '../world/tolerances.ts';
import { wrongTimestamp } from './deletion-timestamp.ts';
import { doubtIfLate, seconds, type Invariant, type Obligation } from './invariant.ts';

export const deletionHasACause: Invariant = {
  promise: 'A pod goes only on request, and with the grace that was asked for.',
  needs: ['pod', 'audit'],
  needsSince: deletedAt,
  watch: (world, report) => ({
    judges: { pod: (pod) => wasSeenDeleted(pod) && pod.requests.length > 0 },
    obligations: owedByPods(world, function* (pod) {
      if (!wasSeenDeleted(pod)) return;
      const first = pod.deletions[0]!;
      const subject = { pods: [pod] };
      const causes = pod.causes;
      const [request] = causes;
      if (!request) {
        const message = () => `${podLabel(pod)} was deleted, and the audit log shows no request that did it`;
        // The audit log has a request only once it has been answered, and deleting a collection can take that long.
        yield {
          key: pod.uid,
          clause: 'no-cause',
          subject,
          since: first.t,
          allowed: REQUEST_TIMEOUT,
          message,
          doubt: doubtIfLate(first),
        };
        return;
      }
      yield* removedWhileRunning(pod);
      yield* graceIgnored(pod);
      yield* wrongTimestamp(pod);
      for (const deletion of pod.deletions) {
        const requests = deletion === first ? causes : pod.requests;
        if (deletion.exempt || requests.some((each) => accountsFor(each, deletion, pod))) continue;
        if (auditLosesOptions(world.kubernetes) && requests.some(mayHaveLostItsGrace)) {
          report.unchecked(
            subject,
            'whether a user asked for less grace, which the audit log of this release may leave out',
          );
          continue;
        }
        yield {
          key: `${pod.uid}/${deletion.graceMs}`,
          clause: 'grace-cut',
          subject: { ...subject, deletion },
          since: deletion.t,
          allowed: STATUS_PERIOD,
          doubt: doubtIfLate(deletion),
          message: () =>
            `${podLabel(pod)} got ${seconds(deletion.graceMs)} of grace where ${seconds(asked(request, pod))} was due: ` +
            describeRequest(request, podName(pod)),
        };
      }
    }),
  }),
};

const mayHaveLostItsGrace = ({ grace, user }: DeleteRequest): boolean =>
  grace === undefined && !/^system:(node|kube-|serviceaccount:kube-system:)/.test(user);

const asked = (request: DeleteRequest, pod: PodState): number => (request.grace ?? pod.record!.grace) * SECOND;

function accountsFor(request: DeleteRequest, deletion: Deletion, pod: PodState): boolean {
  const first = pod.deletions[0]!;
  if (deletion === first) return asked(request, pod) <= deletion.graceMs;
  // The kubelet's delete of grace 0 ends a graceful deletion.
  if (request.fromKubelet) return deletion.graceMs === 0;
  // BeforeDelete in apiserver/pkg/registry/rest counts a shorter grace from the first delete, whose time it keeps in
  // whole seconds, and makes it 1 s if that has passed.
  const hasPassed = first.t + asked(request, pod) <= deletion.t + SECOND + API_LAG;
  return asked(request, pod) <= deletion.graceMs || (deletion.graceMs === SECOND && hasPassed);
}

/** A later request that names no grace changes nothing, and one for a collection may not have selected the pod. */
function* graceIgnored(pod: PodState): Iterable<Obligation> {
  const deletion = pod.deletions.at(-1)!;
  // One from just before the pod was seen may have been for its predecessor of the same name.
  const asksLess = (each: DeleteRequest) =>
    each.grace !== undefined &&
    Math.max(each.grace, 1) * SECOND < deletion.graceMs &&
    each.t - each.tookMs > pod.firstSeenAt + API_LAG;
  const request = pod.causes.every(asksLess) ? pod.causes[0] : pod.causes.find((each) => each.name && asksLess(each));
  if (!request) return;
  yield {
    key: `${pod.uid}/ignored`,
    clause: 'grace-ignored',
    subject: { pods: [pod], deletion },
    since: Math.max(request.t, deletion.t),
    allowed: STATUS_PERIOD,
    doubt: doubtIfLate(deletion),
    message: () =>
      `${podLabel(pod)} kept ${seconds(deletion.graceMs)} of grace: ${describeRequest(request, podName(pod))}`,
  };
}

/** The kubelet may end a deletion only once the containers have stopped, as others take that to mean that they have. */
function* removedWhileRunning(pod: PodState): Iterable<Obligation> {
  const deletion = pod.deletions.at(-1)!;
  const request = pod.requests.find(({ fromKubelet, grace }) => fromKubelet && grace === 0);
  if (!request || deletion.graceMs > 0 || pod.deletions[0]!.exempt || pod.record!.mirrorOf || pod.forceDeleted) return;
  const container = pod.containers.find(({ name, diedAt = Infinity }) => name && diedAt > request.t + API_LAG);
  if (!container) return;
  yield {
    key: `${pod.uid}/removed`,
    clause: 'removed-while-running',
    subject: { pods: [pod], container },
    needs: ['pod', 'audit', 'container'],
    since: Math.max(request.t, deletion.t),
    allowed: API_LAG,
    message: () => `the kubelet removed ${podLabel(pod)} from the API while container ${container.name} still ran`,
  };
}
