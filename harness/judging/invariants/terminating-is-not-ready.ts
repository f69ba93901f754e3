// A Service's EndpointSlices and Endpoints call no pod ready that is terminating or not Ready, unless the Service
// publishes addresses that are not ready. A pod that has finished or gone is not in them at all, as its address is free.
// https://kubernetes.io/docs/concepts/services-networking/endpoint-slices/#conditions
// https://github.com/kubernetes/kubernetes/pull/110255
// Old releases drop a terminating endpoint altogether, which is as good. Before 1.18 no controller writes slices.
import { isKubeletsDecision } from '../world/endings.ts';
import type { PodState } from '../world/state.ts';
import type { StoredObject } from '../world/stored-objects.ts';
import type { World } from '../world/world.ts';
import { controllerCheck, type Debt } from './controller-check.ts';
import type { Invariant } from './invariant.ts';
import { about, beginsDeletion, controllerOf, hasListed, isUnfinished, label } from './stored-queries.ts';

interface Endpoint {
  list: StoredObject;
  service: StoredObject;
  uid: string;
  /** It is called ready, and its Service asks that this be true. */
  mustBeReady: boolean;
}

export const terminatingIsNotReady: Invariant = {
  promise: 'A terminating pod stops being a ready endpoint of its Services, and a finished one is no endpoint at all.',
  needs: ['pod', 'object'],
  watch(world) {
    const judged = new WeakSet<PodState>();
    const everListed = new WeakSet<StoredObject>();
    /** By uid, the ended pods that a list has yet to let go of. Some have gone from the stored objects. */
    const deleted = new Map<string, StoredObject>();

    function* owed(): Iterable<Debt> {
      const listed = new Set<string>();
      for (const endpoint of endpointsIn(world)) {
        const { list, service, uid, mustBeReady } = endpoint;
        const stored = world.stored.get(uid);
        if (deleted.has(uid)) listed.add(uid);
        // The first lists of the two kinds come in either order.
        if (stored) everListed.add(stored);
        const pod = stored ?? deleted.get(uid);
        const [clause, though] = pod?.record.pod ? wrongOf(stored, endpoint) : [];
        if (!pod || !clause) continue;
        yield {
          clause,
          uid: `${list.record.uid}/${uid}`,
          subject: about(world, pod, service, list),
          message: `${label(pod)} stayed ${mustBeReady ? 'a ready' : 'an'} endpoint of ${label(service)}, though it ${though}`,
        };
      }
      for (const uid of deleted.keys()) if (!listed.has(uid)) deleted.delete(uid);
    }

    return controllerCheck(world, {
      judges: { pod: (pod) => judged.has(pod) },
      note(change) {
        const { record, subject } = change.object;
        for (const uid of [...(record.readyPods ?? []), ...(record.unreadyPods ?? [])]) {
          const pod = world.stored.get(uid);
          if (pod) everListed.add(pod);
        }
        if (!record.pod || !everListed.has(change.object)) return;
        if (isUnfinished(change.object) && !beginsDeletion(change)) return;
        deleted.set(record.uid, change.object);
        judged.add(subject.pods![0]!);
      },
      owed: () => (hasListed(world, 'Pod', 'Service') ? owed() : []),
    });
  },
};

function wrongOf(
  pod: StoredObject | undefined,
  { list, mustBeReady }: Endpoint,
): [clause: string, though: string] | [] {
  if (!pod) return [mustBeReady ? 'still-ready' : 'gone-listed', 'had gone'];
  if (mustBeReady && pod.record.terminating) return ['still-ready', 'was terminating'];
  const { phase, ready } = pod.record.pod!;
  const { progress, endings, containers } = pod.subject.pods![0]!;
  if (!isUnfinished(pod)) {
    const isUnnoticed = !mustBeReady && list.changedAt < progress.finishedAt;
    return [isUnnoticed ? 'finish-unnoticed' : 'finished-listed', `was ${phase}`];
  }
  if (!mustBeReady) return [];
  if (ready === false) return ['unready-is-ready', 'was not Ready'];
  const isStopping = containers.some(({ firstStop, diedAt }) => firstStop && diedAt === undefined);
  return isStopping && endings.some(isKubeletsDecision) ? ['ending-is-ready', 'was being ended by its kubelet'] : [];
}

/** Of the lists that a controller keeps up: it leaves alone one that is being deleted, or whose Service has no selector. */
function endpointsIn(world: World): Endpoint[] {
  const { stored } = world;
  const keyOf = ({ record }: StoredObject) => `${record.namespace}/${record.name}`;
  const services = new Map(stored.ofKind('Service').map((each) => [keyOf(each), each]));
  const lists = [...stored.ofKind('EndpointSlice'), ...stored.ofKind('Endpoints')];
  return lists.flatMap((list) => {
    const { kind, terminating, readyPods = [], unreadyPods = [] } = list.record;
    if (terminating || readyPods.length + unreadyPods.length === 0) return [];
    const service = kind === 'Endpoints' ? services.get(keyOf(list)) : controllerOf(world, list);
    const { selectsReadyPods = false, selectsUnreadyPods = false } = service?.record ?? {};
    if (!service || service.record.terminating || !(selectsReadyPods || selectsUnreadyPods)) return [];
    return [
      ...readyPods.map((uid) => ({ list, service, uid, mustBeReady: selectsReadyPods })),
      ...unreadyPods.map((uid) => ({ list, service, uid, mustBeReady: false })),
    ];
  });
}
