// An EndpointSlice calls no terminating pod ready, unless its Service publishes addresses that are not ready.
// https://kubernetes.io/docs/concepts/services-networking/endpoint-slices/#conditions
// Old releases drop the endpoint altogether, which is as good. Before 1.18 no controller writes slices.
import type { PodState } from '../world/state.ts';
import type { StoredObject } from '../world/stored-objects.ts';
import type { World } from '../world/world.ts';
import { controllerCheck, type Debt } from './controller-check.ts';
import type { Invariant } from './invariant.ts';
import { about, beginsDeletion, controllerOf, hasListed, label } from './stored-queries.ts';

const SLICE = 'EndpointSlice';

export const terminatingIsNotReady: Invariant = {
  promise: 'A terminating pod stops being a ready endpoint of its Services.',
  needs: ['pod', 'object'],
  watch(world) {
    const judged = new WeakSet<PodState>();
    /** By uid, the deleted pods that a slice has yet to let go of. Some have gone from the stored objects. */
    const deleted = new Map<string, StoredObject>();

    function* owed(): Iterable<Debt> {
      const listed = new Set<string>();
      for (const { slice, service, uid } of readyEndpoints(world)) {
        listed.add(uid);
        const stored = world.stored.get(uid);
        const pod = stored ?? deleted.get(uid);
        if (!pod || (stored && !stored.record.terminating)) continue;
        yield {
          clause: 'still-ready',
          uid: `${slice.record.uid}/${uid}`,
          subject: about(world, pod, service, slice),
          message: `${label(pod)} stayed a ready endpoint of ${label(service)}, though it ${stored ? 'was terminating' : 'had gone'}`,
        };
      }
      for (const uid of deleted.keys()) if (!listed.has(uid)) deleted.delete(uid);
    }

    return controllerCheck(world, {
      judges: { pod: (pod) => judged.has(pod) },
      note(change) {
        const { record, subject } = change.object;
        if (!record.pod || !beginsDeletion(change)) return;
        if (!readyEndpoints(world, record.namespace).some(({ uid }) => uid === record.uid)) return;
        deleted.set(record.uid, change.object);
        judged.add(subject.pods![0]!);
      },
      owed: () => (hasListed(world, 'Pod', 'Service', SLICE) ? owed() : []),
    });
  },
};

/** Of the slices that the controller keeps up: it leaves alone one that is being deleted, or whose Service has no selector. */
const readyEndpoints = (world: World, namespace?: string) =>
  world.stored.ofKind(SLICE, namespace).flatMap((slice) => {
    const service = controllerOf(world, slice);
    if (!service?.record.selectsReadyPods || service.record.terminating || slice.record.terminating) return [];
    return (slice.record.readyPods ?? []).map((uid) => ({ slice, service, uid }));
  });
