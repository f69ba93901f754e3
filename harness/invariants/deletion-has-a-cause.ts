// Every pod that disappears was deleted by an identified actor, and got no less grace than that actor asked for.
// A request that names no grace period asks for the pod's own terminationGracePeriodSeconds.
// https://kubernetes.io/docs/reference/kubernetes-api/common-definitions/delete-options/
import { REQUEST_TIMEOUT, SECOND, STATUS_PERIOD } from '../kubernetes/timers.ts';
import { describeRequest } from '../world/apply-pods.ts';
import { isFromKubelet, podLabel, podName } from '../world/queries.ts';
import type { Deletion, DeleteRequest, PodState } from '../world/state.ts';
import { API_LAG } from '../world/tolerances.ts';
import { seconds, type Invariant } from './invariant.ts';

export const deletionHasACause: Invariant = {
  id: 'deletion-has-a-cause',
  needsWholeLife: true,
  watch: (world) => ({
    *obligations() {
      for (const pod of world.pods.values()) {
        const first = pod.deletions[0];
        // It was Terminating when the history began.
        if (!first || (pod.preexisting && first.t <= pod.firstSeenAt + API_LAG)) continue;
        const subject = { pods: [pod] };
        const [request] = pod.requests;
        if (!request) {
          const message = () => `${podLabel(pod)} was deleted, and the audit log shows no request that did it`;
          // The audit log has a request only once it has been answered, and deleting a collection can take that long.
          yield { key: pod.uid, clause: 'no-cause', subject, since: first.t, allowed: REQUEST_TIMEOUT, message };
          continue;
        }
        for (const deletion of pod.deletions) {
          if (deletion.exempt || pod.requests.some((each) => explains(each, deletion, pod))) continue;
          yield {
            key: `${pod.uid}/${deletion.graceMs}`,
            clause: 'grace-cut',
            subject: { ...subject, deletion },
            since: deletion.t,
            allowed: STATUS_PERIOD,
            message: () =>
              `${podLabel(pod)} got ${seconds(deletion.graceMs)} of grace where ${seconds(asked(request, pod))} was due: ` +
              describeRequest(request, podName(pod)),
          };
        }
      }
    },
  }),
};

const asked = (request: DeleteRequest, pod: PodState): number => (request.grace ?? pod.record!.grace) * SECOND;

/** The kubelet's delete of grace 0 ends a graceful deletion. It explains a first step only if it came by then. */
const explains = (request: DeleteRequest, deletion: Deletion, pod: PodState): boolean =>
  asked(request, pod) <= deletion.graceMs &&
  (!isFromKubelet(request) || deletion !== pod.deletions[0] || request.t - request.tookMs <= deletion.t);
