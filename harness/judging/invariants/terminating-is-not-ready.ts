// A Service's EndpointSlices and Endpoints call no pod ready that is terminating or not Ready, unless the Service
// publishes addresses that are not ready. A pod that has finished or gone is not in them at all, as its address is free.
// https://kubernetes.io/docs/concepts/services-networking/endpoint-slices/#conditions
// https://github.com/kubernetes/kubernetes/pull/110255
// Old releases drop a terminating endpoint altogether, which is as good. Before 1.18 no controller writes slices.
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
    /** By uid, the deleted pods that a list has yet to let go of. Some have gone from the stored objects. */
    const deleted = new Map<string, StoredObject>();

    function* owed(): Iterable<Debt> {
      const listed = new Set<string>();
      for (const { list, service, uid, mustBeReady } of endpointsIn(world)) {
        listed.add(uid);
        const stored = world.stored.get(uid);
        const pod = stored ?? deleted.get(uid);
        const [clause, though] = (pod?.record.pod && wrongOf(stored, mustBeReady)) ?? [];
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
        const finishes = !isUnfinished(change.object) && change.before?.pod?.phase !== record.pod?.phase;
        if (!record.pod || !(finishes || beginsDeletion(change))) return;
        if (!endpointsIn(world, record.namespace).some(({ uid }) => uid === record.uid)) return;
        deleted.set(record.uid, change.object);
        judged.add(subject.pods![0]!);
      },
      owed: () => (hasListed(world, 'Pod', 'Service') ? owed() : []),
    });
  },
};

function wrongOf(pod: StoredObject | undefined, mustBeReady: boolean): [clause: string, though: string] | undefined {
  if (!pod) return [mustBeReady ? 'still-ready' : 'gone-listed', 'had gone'];
  if (mustBeReady && pod.record.terminating) return ['still-ready', 'was terminating'];
  if (!isUnfinished(pod)) return ['finished-listed', `was ${pod.record.pod!.phase}`];
  return mustBeReady && pod.record.pod!.ready === false ? ['unready-is-ready', 'was not Ready'] : undefined;
}

/** Of the lists that a controller keeps up: it leaves alone one that is being deleted, or whose Service has no selector. */
function endpointsIn(world: World, namespace?: string): Endpoint[] {
  const { stored } = world;
  const lists = [...stored.ofKind('EndpointSlice', namespace), ...stored.ofKind('Endpoints', namespace)];
  return lists.flatMap((list) => {
    const { kind, name, terminating, readyPods = [], unreadyPods = [] } = list.record;
    if (terminating || readyPods.length + unreadyPods.length === 0) return [];
    const service =
      kind === 'Endpoints'
        ? stored.ofKind('Service', list.record.namespace).find(({ record }) => record.name === name)
        : controllerOf(world, list);
    const { selectsReadyPods = false, selectsUnreadyPods = false } = service?.record ?? {};
    if (!service || service.record.terminating || !(selectsReadyPods || selectsUnreadyPods)) return [];
    return [
      ...readyPods.map((uid) => ({ list, service, uid, mustBeReady: selectsReadyPods })),
      ...unreadyPods.map((uid) => ({ list, service, uid, mustBeReady: false })),
    ];
  });
}
