// The garbage collector deletes what has lost its owners and nothing else, and a foreground deletion ends with the owner.
// https://kubernetes.io/docs/concepts/architecture/garbage-collection/#cascading-deletion
import { COLLECTOR_RESYNC } from '../kubernetes/timers.ts';
import type { Change, StoredObject } from '../world/stored-objects.ts';
import type { World } from '../world/world.ts';
import { CACHE_LAG, controllerCheck, type Debt, type Suspicion } from './controller-check.ts';
import type { Invariant } from './invariant.ts';
import {
  about,
  beginsDeletion,
  byController,
  hasListed,
  holds,
  ifDeleted,
  label,
  losesFinalizer,
  writeBy,
} from './stored-queries.ts';

const COLLECTOR = 'generic-garbage-collector';
const FOREGROUND = 'foregroundDeletion';
const ORPHAN = 'orphan';

export const dependentsFollowOwner: Invariant = {
  promise: 'What has lost its owners is deleted, nothing else is, and a foreground deletion ends with the owner.',
  needs: ['pod', 'node', 'object', 'audit'],
  watch: (world) =>
    controllerCheck(world, {
      judges: { pod: ({ record, deletions }) => record?.owners !== undefined && deletions.length > 0 },
      *suspect(change) {
        // Nothing that the collector does to an object with no namespace is recorded.
        if (change.object.record.namespace === undefined) return;
        if (losesFinalizer(change, FOREGROUND)) yield* wentFirst(world, change);
        if (beginsDeletion(change)) yield* collectedWrongly(world, change);
      },
      *owed() {
        if (!hasListed(world, 'Pod', 'ReplicaSet')) return;
        for (const object of world.stored.all()) {
          const debt = object.record.terminating ? finalization(world, object) : collection(world, object);
          if (debt) yield { ...debt, uid: object.record.uid, subject: about(world, object), timers: COLLECTOR_RESYNC };
        }
      },
    }),
};

const blockersOf = (world: World, owner: StoredObject): StoredObject[] =>
  world.stored
    .dependentsOf(owner)
    .filter(({ record }) => record.owners!.some(({ uid, blocks }) => blocks && uid === owner.record.uid));

function* wentFirst(world: World, { object }: Change): Iterable<Suspicion> {
  // Only the dependents that the collector knew of hold the owner back.
  const left = blockersOf(world, object).find(({ createdAt }) => createdAt < object.changedAt - CACHE_LAG);
  if (!left) return;
  yield {
    clause: 'owner-went-first',
    subject: about(world, object, left),
    by: writeBy(COLLECTOR, ['patch', 'update'], object),
    message: `the foreground deletion of ${label(object)} ended while ${label(left)} was still there`,
  };
}

function collectedWrongly(world: World, change: Change): Suspicion[] {
  const { object } = change;
  const { owners = [], namespace, pod } = object.record;
  const owner = owners
    .flatMap(({ uid }) => world.stored.get(uid) ?? [])
    .find(
      ({ record }) => (record.namespace ?? namespace) === namespace && (!record.terminating || holds(record, ORPHAN)),
    );
  if (!owner && owners.length > 0) return [];
  const suspicion = (): Suspicion => ({
    clause: 'collected-wrongly',
    subject: about(world, object),
    message: `the garbage collector deleted ${label(object)}, which ${owner ? `still had ${label(owner)}` : 'had no owner to lose'}`,
  });
  if (pod) return ifDeleted(change, byController(COLLECTOR), suspicion);
  return [{ ...suspicion(), by: writeBy(COLLECTOR, ['delete'], object) }];
}

type Owed = Pick<Debt, 'clause' | 'message'> | undefined;

function collection(world: World, object: StoredObject): Owed {
  const isLost = object.record.owners?.every(({ uid, kind }) => {
    const owner = world.stored.get(uid)?.record;
    return owner ? owner.terminating && holds(owner, FOREGROUND) : hasListed(world, kind);
  });
  if (!isLost) return undefined;
  return { clause: 'dependent-left', message: `${label(object)} was not deleted, though its owners were` };
}

function finalization(world: World, object: StoredObject): Owed {
  const { record } = object;
  // Others, such as a ConfigMap, are often made the owner of a kind that is not watched and that may hold them back.
  const isWorkload = (record.job ?? record.replicas ?? record.daemonSet ?? record.cronJob) !== undefined;
  const isFree = isWorkload && holds(record, FOREGROUND) && blockersOf(world, object).length === 0;
  if (!isFree && !holds(record, ORPHAN)) return undefined;
  const message = `${label(object)} kept the finalizer ${isFree ? `${FOREGROUND} with no dependent left` : ORPHAN}`;
  return { clause: 'owner-left', message };
}
