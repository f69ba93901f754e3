// Why a pod's readiness did not follow its probes or its node.
import { PROBE_REPEAT_MS } from '../../history/events.ts';
import { POD_RESYNC, SECOND } from '../kubernetes/timers.ts';
import { isKubeletsDecision } from '../world/endings.ts';
import type { ContainerState, PodState } from '../world/state.ts';
import { API_LAG } from '../world/tolerances.ts';
import type { Mechanism } from './mechanism.ts';

/** It is older than its kubelet, which has yet to finish its first round of syncs. */
const isNewToKubelet = ({ node, startedAt }: ContainerState, now: number): boolean =>
  node.kubeletRestartedAt > Math.max(startedAt, now - POD_RESYNC);

/** It was probed until about that time, and hardly since. */
function probesEndedAt({ readiness, spec }: ContainerState, t: number | undefined): boolean {
  const { period = 0, timeout = 0 } = spec?.probes?.readiness ?? {};
  return (
    t !== undefined &&
    Math.abs((readiness?.at ?? -Infinity) - t) <= (period + timeout) * SECOND + PROBE_REPEAT_MS + API_LAG
  );
}

const decidedAt = ({ endings }: PodState): number | undefined => endings.find(isKubeletsDecision)?.t;

export const READINESS: Mechanism[] = [
  {
    // A new kubelet starts every probe from its initial result, which is failure.
    id: 'kubelet-restart-resets-readiness',
    shownBy: ['readiness-tells-truth'],
    sees({ clause, subject: { container } }, { now }) {
      const { readiness, startup } = container?.spec?.probes ?? {};
      return (
        clause === 'unready-without-cause' && (readiness ?? startup) !== undefined && isNewToKubelet(container!, now)
      );
    },
  },
  {
    // A new kubelet reports before it has made the probe's worker, and takes the lack of one for the lack of a probe.
    id: 'kubelet-restart-presumes-readiness',
    shownBy: ['readiness-tells-truth'],
    sees: ({ clause, subject: { container } }, { now }) =>
      ['ready-without-probe', 'started-without-probe'].includes(clause) && isNewToKubelet(container!, now),
  },
  {
    // A probe's worker stops at the terminal phase that the kubelet notes for itself before it stops the pod.
    id: 'probes-stop-when-kubelet-ends-pod',
    shownBy: ['readiness-tells-truth'],
    sees: ({ clause, subject: { container } }) =>
      clause === 'not-probed' && probesEndedAt(container!, decidedAt(container!.pod)),
  },
  {
    id: 'probes-stop-on-delete',
    shownBy: ['readiness-tells-truth'],
    sees: ({ clause, subject: { container } }) =>
      clause === 'not-probed' && probesEndedAt(container!, container!.pod.deletions[0]?.t),
  },
  {
    // The kubelet sets the phase of a pod that it ends, and leaves the conditions as its live containers have them.
    id: 'ended-pod-stays-ready',
    shownBy: ['readiness-tells-truth'],
    sees: ({ clause, subject: { pods = [] } }) =>
      clause === 'ready-when-finished' && pods.every((pod) => decidedAt(pod) !== undefined),
  },
  {
    // The controller marks pods only when their node ceases to be Ready, and a kubelet that is still there undoes that.
    id: 'unready-node-then-lost',
    shownBy: ['readiness-tells-truth'],
    sees({ clause, subject: { pods: [pod] = [] } }) {
      if (clause !== 'ready-on-lost-node') return false;
      const { conditions } = pod!.node!;
      const outages = (['kubelet-down', 'node-off', 'partition'] as const).filter(
        (name) => conditions.until(name) === Infinity,
      );
      const unreadyAt = conditions.episode('node-unready')?.from ?? Infinity;
      return outages.length > 0 && outages.every((name) => conditions.episode(name)!.from > unreadyAt);
    },
  },
];
