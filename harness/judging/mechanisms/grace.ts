// Why a container got more or less time than was asked for.
import { MINIMUM_GRACE, SECOND } from '../kubernetes/timers.ts';
import { isTerminal, specOf } from '../world/queries.ts';
import type { ContainerState, Deletion } from '../world/state.ts';
import { API_LAG } from '../world/tolerances.ts';
import type { Mechanism, Sighting } from './mechanism.ts';

const overran =
  (test: (container: ContainerState, deletion: Deletion) => boolean) =>
  ({ clause, subject: { container, deletion } }: Sighting): boolean =>
    clause === 'overran' && container !== undefined && deletion !== undefined && test(container, deletion);

const allowedBy = ({ lastStop }: ContainerState): number => (lastStop?.timeout ?? 0) * SECOND;

/** The pod's latest stop. `Canceled` is what a killed kubelet leaves, and its successor never hears of it. */
const wasToldStopFailed = ({ pod }: ContainerState): boolean =>
  !['OK', 'NotFound', 'Canceled'].includes(pod.calls.get('StopContainer')?.ended?.code ?? 'OK');

export const GRACE: Mechanism[] = [
  {
    // The kubelet drops its worker for a pod that has left the API, and with it the retry of a stop that failed.
    id: 'force-deleted-stop-not-retried',
    shownBy: ['grace-period-honoured'],
    sees: overran(({ pod, lastStop }) => {
      const failed = pod.calls.get('StopContainer')?.failed;
      return pod.goneAt !== undefined && failed !== undefined && failed.id === lastStop?.id;
    }),
    leadsTo: ['nothing-outlives-pod'],
  },
  {
    // A stop that is under way is not cut short by a later delete with less grace.
    id: 'shortened-grace-ignored',
    shownBy: ['grace-period-honoured'],
    sees: overran((container, deletion) => {
      const [first] = container.pod.deletions;
      const stoppedAt = container.firstStop?.t ?? Infinity;
      const inHook = specOf(container)?.preStop === true && !container.firstStop;
      const underWay =
        stoppedAt < deletion.t + API_LAG && allowedBy(container) > Math.max(deletion.graceMs, MINIMUM_GRACE);
      return deletion !== first && (inHook || underWay);
    }),
  },
  {
    // The kubelet learns of a force delete as a removal, and stops the pod with the grace period of its spec.
    id: 'force-delete-keeps-pod-grace',
    shownBy: ['grace-period-honoured'],
    sees: overran(
      (container, deletion) =>
        deletion === container.pod.deletions[0] && deletion.graceMs === 0 && allowedBy(container) > MINIMUM_GRACE,
    ),
  },
  {
    id: 'prestop-not-counted-in-grace',
    shownBy: ['grace-period-honoured'],
    sees: overran((container, { t, graceMs }) => {
      const hookTook = (container.firstStop?.t ?? -Infinity) - t;
      return specOf(container)?.preStop === true && hookTook > MINIMUM_GRACE && allowedBy(container) >= graceMs;
    }),
  },
  {
    // A sidecar waits for the later containers to exit, and one that never started never does.
    id: 'sidecar-waits-for-unstarted-container',
    shownBy: ['grace-period-honoured'],
    sees: ({ clause, subject: { container } }) => {
      if (clause !== 'unsignalled' || !container || specOf(container)?.role !== 'sidecar') return false;
      const { record, containers } = container.pod;
      const later = record!.containers.slice(record!.containers.indexOf(specOf(container)!) + 1);
      return later.some((spec) => spec.role !== 'init' && !containers.some(({ name }) => name === spec.name));
    },
  },
  {
    // A sidecar's turn comes only with a stop that succeeded, and one that failed is not tried again meanwhile.
    id: 'sidecar-waits-after-failed-stop',
    shownBy: ['grace-period-honoured'],
    sees: ({ clause, subject: { container } }) => {
      if (clause !== 'unsignalled' || !container || specOf(container)?.role !== 'sidecar') return false;
      return wasToldStopFailed(container);
    },
  },
  {
    // The kubelet goes on to stop the sandbox even if a container's stop failed, and that kills what is still in it.
    id: 'failed-stop-forfeits-grace',
    shownBy: ['grace-period-honoured'],
    sees: ({ clause, subject: { container } }) =>
      clause === 'killed-early' && container?.sandboxStop !== undefined && wasToldStopFailed(container),
  },
  {
    // The API server shares one set of options across a collection, and a finished pod sets their grace to 0.
    id: 'collection-delete-shares-grace',
    shownBy: ['deletion-has-a-cause'],
    sees: ({ clause, subject: { pods = [], deletion } }, world) =>
      clause === 'grace-cut' &&
      deletion?.graceMs === 0 &&
      pods.some((pod) => {
        const request = pod.requests.find(({ verb }) => verb === 'deletecollection');
        const finished = [...world.pods.values()].filter(({ record }) => isTerminal(record?.phase) || !record?.node);
        return request !== undefined && finished.some(({ requests }) => requests.includes(request));
      }),
  },
];
