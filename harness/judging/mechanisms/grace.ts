// Why a container got more or less time than was asked for.
import { allowedBy } from '../invariants/stops.ts';
import { MINIMUM_GRACE, SECOND, STATUS_PERIOD } from '../kubernetes/timers.ts';
import { awaitedBy } from '../world/queries.ts';
import type { ContainerState, Deletion } from '../world/state.ts';
import { API_LAG } from '../world/tolerances.ts';
import type { World } from '../world/world.ts';
import type { Mechanism, Sighting } from './mechanism.ts';

const overran =
  (test: (container: ContainerState, deletion: Deletion, now: number) => boolean) =>
  ({ clause, subject: { container, deletion } }: Sighting, { now }: World): boolean =>
    clause === 'overran' && container !== undefined && deletion !== undefined && test(container, deletion, now);

/** The runtime is still waiting out the time that the kubelet allowed, and that was no more than `most`. */
export const isWithinStop = (container: ContainerState, most: number, now: number): boolean =>
  container.lastStop !== undefined &&
  allowedBy(container) <= most &&
  now <= container.lastStop.t + allowedBy(container) + MINIMUM_GRACE;

/** `Canceled` is what a killed kubelet leaves, and its successor never hears of it. */
const wasToldStopFailed = ({ stopAnswer, node }: ContainerState): boolean =>
  stopAnswer !== undefined &&
  !['OK', 'NotFound', 'Canceled'].includes(stopAnswer.code ?? 'OK') &&
  stopAnswer.t >= node.kubeletRestartedAt;

/** The runs of each container that an unsignalled sidecar waits for. */
const awaitedRuns = ({ clause, subject: { container } }: Sighting): ContainerState[][] =>
  clause === 'unsignalled' && container
    ? awaitedBy(container).map((each) => container.pod.containers.filter(({ name }) => name === each))
    : [];

export const GRACE: Mechanism[] = [
  {
    // The kubelet drops its worker for a pod that has left the API, and with it the retry of a stop that failed.
    id: 'force-deleted-stop-not-retried',
    shownBy: ['grace-period-honoured'],
    sees: overran(
      (container) =>
        container.diedAt === undefined &&
        container.pod.goneAt !== undefined &&
        container.pod.forceDeleted &&
        wasToldStopFailed(container) &&
        container.lastStop!.t <= container.pod.goneAt + STATUS_PERIOD,
    ),
    leadsTo: ['nothing-outlives-pod'],
  },
  {
    // A stop that is under way is not cut short by a later delete with less grace.
    id: 'shortened-grace-ignored',
    shownBy: ['grace-period-honoured'],
    sees: overran((container, deletion, now) => {
      const { pod, firstStop } = container;
      const first = pod.deletions[0]!;
      // The kubelet's own delete of grace 0 asks nobody to hurry.
      if (deletion === first || (deletion.graceMs === 0 && !pod.forceDeleted)) return false;
      const inHook = container.spec?.preStop === true && !firstStop && now <= first.t + first.graceMs + STATUS_PERIOD;
      const beganBefore = container.spec?.preStop === true || (firstStop?.t ?? Infinity) < deletion.t + API_LAG;
      const isLonger = allowedBy(container) > Math.max(deletion.graceMs, MINIMUM_GRACE);
      return inHook || (beganBefore && isLonger && isWithinStop(container, first.graceMs, now));
    }),
  },
  {
    // The kubelet learns of a force delete as a removal, and stops the pod with the grace period of its spec.
    id: 'force-delete-keeps-pod-grace',
    shownBy: ['grace-period-honoured'],
    sees: overran(
      (container, deletion, now) =>
        deletion === container.pod.deletions[0] &&
        deletion.graceMs === 0 &&
        container.pod.causes.some(({ fromKubelet }) => !fromKubelet) &&
        allowedBy(container) > MINIMUM_GRACE &&
        isWithinStop(container, container.pod.record!.grace * SECOND, now),
    ),
  },
  {
    id: 'prestop-not-counted-in-grace',
    shownBy: ['grace-period-honoured'],
    sees: overran((container, { t, graceMs }, now) => {
      const hookTook = (container.firstStop?.t ?? -Infinity) - t;
      return (
        container.spec?.preStop === true &&
        hookTook > MINIMUM_GRACE &&
        hookTook <= graceMs + STATUS_PERIOD &&
        allowedBy(container) === graceMs &&
        isWithinStop(container, graceMs, now)
      );
    }),
  },
  {
    // A sidecar waits for the later containers to exit, and one that never started never does.
    id: 'sidecar-waits-for-unstarted-container',
    shownBy: ['grace-period-honoured'],
    sees: (finding) => awaitedRuns(finding).some((runs) => runs.length === 0),
    prolongs: ['status-waits-for-sibling-stop'],
  },
  {
    // A sidecar's turn comes only with a stop that succeeded, and one that failed is not tried again meanwhile.
    id: 'sidecar-waits-after-failed-stop',
    shownBy: ['grace-period-honoured'],
    sees: (finding) =>
      awaitedRuns(finding)
        .flat()
        .some(
          (each) => wasToldStopFailed(each) && each.stopAnswer!.t >= (each.pod.deletions[0]?.t ?? Infinity) - API_LAG,
        ),
    prolongs: ['status-waits-for-sibling-stop'],
  },
  {
    // The kubelet goes on to stop the sandbox even if a container's stop failed, and that kills what is still in it.
    id: 'failed-stop-forfeits-grace',
    shownBy: ['grace-period-honoured'],
    sees: ({ clause, subject: { container } }) =>
      clause === 'killed-early' &&
      container?.forcedBy !== undefined &&
      container.diedAt! - container.forcedBy.t <= STATUS_PERIOD &&
      wasToldStopFailed(container),
  },
  {
    // The API server shares one set of options across a collection, and a finished pod sets their grace to 0.
    id: 'collection-delete-shares-grace',
    shownBy: ['deletion-has-a-cause'],
    sees: ({ clause, subject: { pods: [pod] = [], deletion } }, world) => {
      if (clause !== 'grace-cut' || deletion?.graceMs !== 0) return false;
      const finished = [...world.pods.values()].filter(({ deletions }) => deletions[0]?.exempt);
      return pod!.requests.some(
        (request) =>
          request.verb === 'deletecollection' &&
          request.t >= deletion.t - API_LAG &&
          finished.some(({ requests }) => requests.includes(request)),
      );
    },
  },
];
