// Every pod that disappears was deleted by an identified actor, and got no less grace than that actor asked for.
// A request that names no grace period asks for the pod's own terminationGracePeriodSeconds.
// https://kubernetes.io/docs/reference/kubernetes-api/common-definitions/delete-options/
import { REQUEST_TIMEOUT, SECOND, STATUS_PERIOD } from '../kubernetes/timers.ts';
import { describeRequest } from '../world/apply-pods.ts';
import { owedByPods } from '../world/owing-pods.ts';
import { causesOf, podLabel, podName } from '../world/queries.ts';
import type { Deletion, DeleteRequest, PodState } from '../world/state.ts';
import { API_LAG } from '../world/tolerances.ts';
import type { World } from '../world/world.ts';
import { seconds, type Invariant } from './invariant.ts';

export const deletionHasACause: Invariant = {
  needsWholeLife: true,
  watch: (world) => ({
    obligations: owedByPods(world, function* (pod) {
      const first = pod.deletions[0];
      // It was Terminating when the history began.
      if (!first || (pod.preexisting && first.t <= pod.firstSeenAt + API_LAG)) return;
      const subject = { pods: [pod] };
      const causes = causesOf(pod);
      const [request] = causes;
      if (!request) {
        const message = () => `${podLabel(pod)} was deleted, and the audit log shows no request that did it`;
        const doubt = auditDoubt(world, first);
        // The audit log has a request only once it has been answered, and deleting a collection can take that long.
        yield { key: pod.uid, clause: 'no-cause', subject, since: first.t, allowed: REQUEST_TIMEOUT, message, doubt };
        return;
      }
      for (const deletion of pod.deletions) {
        // The kubelet's delete of grace 0 ends a graceful deletion, so it explains any step but the first.
        const requests = deletion === first ? causes : pod.requests;
        if (deletion.exempt || requests.some((each) => asked(each, pod) <= deletion.graceMs)) continue;
        yield {
          key: `${pod.uid}/${deletion.graceMs}`,
          clause: 'grace-cut',
          subject: { ...subject, deletion },
          since: deletion.t,
          allowed: STATUS_PERIOD,
          doubt: auditDoubt(world, deletion),
          message: () =>
            `${podLabel(pod)} got ${seconds(deletion.graceMs)} of grace where ${seconds(asked(request, pod))} was due: ` +
            describeRequest(request, podName(pod)),
        };
      }
    }),
  }),
};

const asked = (request: DeleteRequest, pod: PodState): number => (request.grace ?? pod.record!.grace) * SECOND;

/** The audit log is read by the agent of the API server's node, which is seldom the pod's. */
function auditDoubt(world: World, { t }: Deletion): string | undefined {
  const wasBlind = [...world.nodes.values()].some(
    ({ daemons, conditions }) => daemons.has('kube-apiserver') && conditions.until('observer-blind') >= t - API_LAG,
  );
  return wasBlind ? 'across a gap in the audit log' : undefined;
}
