// A StatefulSet's claims are deleted when its retention policy says so, and never otherwise.
// https://kubernetes.io/docs/concepts/workloads/controllers/statefulset/#persistentvolumeclaim-retention
import { COLLECTOR_RESYNC } from '../kubernetes/timers.ts';
import type { Change, StoredObject } from '../world/stored-objects.ts';
import type { World } from '../world/world.ts';
import { CACHE_LAG, controllerCheck, type Debt, type Suspicion } from './controller-check.ts';
import type { Invariant } from './invariant.ts';
import {
  about,
  beginsDeletion,
  byController,
  controllerOf,
  holds,
  isCondemned,
  label,
  podsOf,
  writeBy,
} from './stored-queries.ts';

const CLAIM = 'PersistentVolumeClaim';

/** A claim's set, and the last pod of that to use it. */
interface Use {
  set: StoredObject;
  pod: StoredObject;
  /** The set was at some time scaled below that pod, under `whenScaled: Delete`. */
  wasScaledAway: boolean;
}

export const claimsFollowPolicy: Invariant = {
  promise: "A StatefulSet's claims are deleted when its retention policy says so, and never otherwise.",
  needs: ['pod', 'object', 'audit'],
  watch(world) {
    const uses = new WeakMap<StoredObject, Use>();
    const policyChangedAt = new WeakMap<StoredObject, number>();
    const orphaning = new WeakSet<StoredObject>();
    /** Pods that were beyond their set's replicas when their deletion began. */
    const scaledFirst = new WeakSet<StoredObject>();
    const judged = new WeakSet<object>();
    /** The controller had the time to give the claims the owners that the policy asks for. */
    const wasSettled = ({ set }: Use, t = Infinity) => t - (policyChangedAt.get(set) ?? -Infinity) > CACHE_LAG;

    function noteUses(set: StoredObject, pod: StoredObject): void {
      const { templates, whenScaled } = set.record.claims!;
      for (const claim of world.stored.ofKind(CLAIM, pod.record.namespace)) {
        if (!templates.some((template) => claim.record.name === `${template}-${pod.record.name}`)) continue;
        const wasScaledAway = uses.get(claim)?.wasScaledAway === true || (!!whenScaled && isCondemned(pod, set));
        uses.set(claim, { set, pod, wasScaledAway });
        if ((set.deletedAt ?? pod.deletedAt) !== undefined) judged.add(pod.subject.pods![0]!);
      }
    }

    function* collected(change: Change): Iterable<Suspicion> {
      const { object: claim, t } = change;
      const use = uses.get(claim);
      if (!use || !beginsDeletion(change) || use.wasScaledAway || !isOnlyOwnedBy(use, claim)) return;
      const { deletedAt, record } = use.set;
      if (!wasSettled(use, deletedAt ?? t) || (deletedAt !== undefined && record.claims!.whenDeleted)) return;
      yield {
        clause: 'claim-collected',
        subject: about(world, use.set, claim),
        by: writeBy('generic-garbage-collector', ['delete'], claim),
        message: `the garbage collector deleted ${label(claim)}, which the policy of ${label(use.set)} retains`,
      };
    }

    function whyOwed(use: Use): string | undefined {
      const { set, pod } = use;
      const { whenDeleted, whenScaled } = set.record.claims!;
      if (!world.stored.get(set.record.uid)) {
        // A claim is given its owner only while it has a pod.
        const lastChance = Math.min(set.deletedAt!, pod.deletedAt ?? Infinity);
        const isOwned = lastChance - pod.createdAt > CACHE_LAG && wasSettled(use, lastChance);
        return whenDeleted && isOwned && !orphaning.has(set) ? 'was deleted' : undefined;
      }
      // A pod that went for another reason does not take its claims with it.
      const { causes } = pod.subject.pods![0]!;
      const wasScaled =
        isCondemned(pod, set) && causes.length > 0 && causes.every(byController('statefulset-controller'));
      return whenScaled && wasScaled && wasSettled(use, pod.deletedAt) && scaledFirst.has(pod)
        ? 'was scaled down'
        : undefined;
    }

    return controllerCheck(world, {
      judges: { pod: (pod) => judged.has(pod) },
      note(change) {
        const { t, object, before } = change;
        const { claims, pod } = object.record;
        const set = pod ? controllerOf(world, object) : object;
        if (!set?.record.claims) return;
        if (holds(set.record, 'orphan')) orphaning.add(set);
        if (claims && before && JSON.stringify(claims) !== JSON.stringify(before.claims)) policyChangedAt.set(set, t);
        if (pod && beginsDeletion(change) && isCondemned(object, set)) scaledFirst.add(object);
        for (const each of pod ? [object] : podsOf(world, set)) noteUses(set, each);
      },
      suspect: (change) => [...collected(change), ...taken(world, change)],
      *owed(): Iterable<Debt> {
        for (const claim of world.stored.ofKind(CLAIM)) {
          const use = uses.get(claim);
          if (!use || claim.record.terminating || world.stored.get(use.pod.record.uid)) continue;
          const why = isOnlyOwnedBy(use, claim) && whyOwed(use);
          if (!why) continue;
          const message = `${label(claim)} was kept, though ${label(use.set)} ${why} and its policy is Delete`;
          const subject = about(world, use.set, use.pod, claim);
          yield { clause: 'claim-kept', uid: claim.record.uid, subject, timers: COLLECTOR_RESYNC, message };
        }
      },
    });
  },
};

/** A set leaves the owners of a claim alone if something else controls it. */
function* taken(world: World, { object: claim, before }: Change): Iterable<Suspicion> {
  if (claim.record.kind !== CLAIM) return;
  const isOwn = ({ kind }: { kind: string }) => kind === 'StatefulSet' || kind === 'Pod';
  const [was, owners] = [before?.owners ?? [], claim.record.owners ?? []];
  const other = was.find((each) => each.controls && !isOwn(each));
  if (!other) return;
  const isJoined = owners.some((each) => isOwn(each) && !was.some(({ uid }) => uid === each.uid));
  if (!isJoined && owners.some(({ uid }) => uid === other.uid)) return;
  yield {
    clause: 'claim-taken',
    subject: about(world, claim),
    by: writeBy('statefulset-controller', ['update'], claim),
    message: `a StatefulSet changed the owners of ${label(claim)}, which a ${other.kind} controlled`,
  };
}

/** Another owner has a say of its own in the claim's end. */
const isOnlyOwnedBy = ({ set, pod }: Use, { record: { owners = [] } }: StoredObject): boolean =>
  owners.every(({ uid }) => uid === set.record.uid || uid === pod.record.uid);
