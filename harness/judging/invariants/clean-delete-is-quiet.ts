// A delete that succeeded is not reported as a failure. This promise is about logs and Events, so they decide it.
// A stop call that answers NotFound has succeeded: the CRI makes stopping what is already gone no error.
import { MINIMUM_GRACE } from '../kubernetes/timers.ts';
import { deletedAt, hasRun, podInLogLine, podLabel } from '../world/queries.ts';
import type { PodState } from '../world/state.ts';
import type { Invariant } from './invariant.ts';
import { lateFailure, lateProbe } from './late-probes.ts';

const FAILED_TO_DELETE = ['Failed to delete pod', 'pod not found'];
const FAILED_TO_KILL = /Error syncing pod.*KillContainerError.*code = NotFound/;

export const cleanDeleteIsQuiet: Invariant = {
  promise: 'A delete that succeeded is not reported as a failure.',
  needs: ['pod', 'call', 'daemon'],
  needsSince: deletedAt,
  watch: (world, report) => ({
    judges: { pod: (pod) => pod.deletions.length > 0 && hasRun(pod) },
    on: {
      log(event) {
        if (FAILED_TO_DELETE.every((words) => event.line.includes(words))) {
          const pod = podInLogLine(world, event.line);
          if (!pod || pod.deletions.length === 0) return;
          const message = `${podLabel(pod)} was deleted, yet the kubelet logged: ${event.line}`;
          report.violated({ clause: 'logged', subject: { pods: [pod] }, message, needs: [] });
        }
        // The kubelet logs the error that it makes the Event of, and Events can be lost.
        if (FAILED_TO_KILL.test(event.line)) {
          const pod = podInLogLine(world, event.line);
          if (!pod || !stoppedCleanly(pod) || pod.warnings.has('FailedKillPod')) return;
          const message = `${podLabel(pod)} was stopped, yet the kubelet logged: ${event.line}`;
          report.violated({ clause: 'event', subject: { pods: [pod] }, message, amends: true });
        }
      },
      probe(event) {
        const late = lateProbe(world, event);
        if (late) report.violated(late);
      },
      warning(event) {
        const late = lateFailure(world, event);
        if (late) report.violated(late);
        if (event.reason !== 'FailedKillPod') return;
        const pod = world.pods.get(event.uid ?? '');
        if (!pod || !stoppedCleanly(pod)) return;
        const message = `${podLabel(pod)} was stopped, yet got a FailedKillPod event: ${event.message}`;
        report.violated({ clause: 'event', subject: { pods: [pod] }, message });
      },
    },
  }),
};

function stoppedCleanly(pod: PodState): boolean {
  const [deletion] = pod.deletions;
  if (!deletion || !pod.node || pod.conditions.until('stop-failing') > -Infinity) return false;
  return pod.node.conditions.until('runtime-down') < deletion.t - MINIMUM_GRACE;
}
