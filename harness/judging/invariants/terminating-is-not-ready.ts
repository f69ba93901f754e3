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
import { KeptEndpoints } from './kept-endpoints.ts';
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
    /** Finished pods that have changed, then or since, in a way that wakes the controllers. */
    const announced = new WeakSet<StoredObject>();
    const kept = new KeptEndpoints();

    function* owed(): Iterable<Debt> {
      const listed = new Set<string>();
      const all = [...listsIn(world)];
      for (const [service, lists] of all) {
        for (const list of lists) kept.note(world, list, service);
        yield* kept.owed(world, service, lists);
      }
      for (const endpoint of all.flatMap((each) => endpointsIn(...each))) {
        const { list, service, uid, mustBeReady } = endpoint;
        const stored = world.stored.get(uid);
        if (deleted.has(uid)) listed.add(uid);
        // The first lists of the two kinds come in either order.
        if (stored) everListed.add(stored);
        const pod = stored ?? deleted.get(uid);
        const [clause, though] = pod?.record.pod ? wrongOf(stored, endpoint, announced.has(pod)) : [];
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
        const wakes = beginsDeletion(change) || (change.before?.pod?.ready === true) !== (record.pod?.ready === true);
        if (wakes && change.isInOrder && !isUnfinished(change.object)) announced.add(change.object);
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
  isAnnounced: boolean,
): [clause: string, though: string] | [] {
  if (!pod) return [mustBeReady ? 'still-ready' : 'gone-listed', 'had gone'];
  if (mustBeReady && pod.record.terminating) return ['still-ready', 'was terminating'];
  const { phase, ready } = pod.record.pod!;
  const { progress, endings, containers } = pod.subject.pods![0]!;
  if (!isUnfinished(pod)) {
    const isUnnoticed = !mustBeReady && !isAnnounced && list.changedAt < progress.finishedAt;
    return [isUnnoticed ? 'finish-unnoticed' : 'finished-listed', `was ${phase}`];
  }
  if (!mustBeReady) return wrongConditions(pod, list);
  if (ready === false) return ['unready-is-ready', 'was not Ready'];
  const isStopping = containers.some(({ firstStop, diedAt }) => firstStop && diedAt === undefined);
  return isStopping && endings.some(isKubeletsDecision)
    ? ['ending-is-ready', 'was being ended by its kubelet']
    : wrongConditions(pod, list);
}

/** The lists that a controller keeps up, by Service: it leaves alone one that is being deleted, or whose Service has no selector. */
function listsIn(world: World): Map<StoredObject, StoredObject[]> {
  const lists = new Map<StoredObject, StoredObject[]>();
  const services = new Map(world.stored.ofKind('Service').map((each) => [keyOf(each), each]));
  for (const list of [...world.stored.ofKind('EndpointSlice'), ...world.stored.ofKind('Endpoints')]) {
    const service = list.record.kind === 'Endpoints' ? services.get(keyOf(list)) : controllerOf(world, list);
    if (!service || service.record.terminating || list.record.terminating) continue;
    if (service.record.selectsReadyPods ?? service.record.selectsUnreadyPods)
      lists.set(service, [...(lists.get(service) ?? []), list]);
  }
  return lists;
}

const keyOf = ({ record }: StoredObject) => `${record.namespace}/${record.name}`;

const endpointsIn = (service: StoredObject, lists: StoredObject[]): Endpoint[] =>
  lists.flatMap((list) => {
    const { readyPods = [], unreadyPods = [] } = list.record;
    return [
      ...readyPods.map((uid) => ({ list, service, uid, mustBeReady: service.record.selectsReadyPods === true })),
      ...unreadyPods.map((uid) => ({ list, service, uid, mustBeReady: false })),
    ];
  });

function wrongConditions({ record }: StoredObject, list: StoredObject): [clause: string, though: string] | [] {
  const { podsThatAre } = list.record;
  if (!podsThatAre) return [];
  if (record.terminating && !podsThatAre.terminating.includes(record.uid))
    return ['terminating-unsaid', 'was terminating, which its conditions did not say'];
  const isReady = record.pod!.ready === true;
  if (isReady === podsThatAre.serving.includes(record.uid)) return [];
  return isReady
    ? ['serving-unsaid', 'was Ready and not called serving']
    : ['unready-is-serving', 'was not Ready and called serving'];
}
