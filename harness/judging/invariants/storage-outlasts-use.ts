// A claim stays while a pod uses it and a volume while it is bound, and each goes once that is over.
// https://kubernetes.io/docs/concepts/storage/persistent-volumes/#storage-object-in-use-protection
import { CLAIM_RESYNC } from '../kubernetes/timers.ts';
import type { Change, StoredObject } from '../world/stored-objects.ts';
import type { World } from '../world/world.ts';
import { CACHE_LAG, controllerCheck, type Debt, type Suspicion } from './controller-check.ts';
import type { Invariant } from './invariant.ts';
import { failedScrubs } from './recycling.ts';
import { PROVISIONERS_FINALIZER, sidecarDebts } from './sidecar-debts.ts';
import { about, hasListed, holds, label, losesFinalizer, writeBy } from './stored-queries.ts';

const CLAIM = 'PersistentVolumeClaim';
const CLAIM_PROTECTION = 'kubernetes.io/pvc-protection';
const VOLUME_PROTECTION = 'kubernetes.io/pv-protection';
/** Those by which a provisioner keeps a volume until it has deleted the storage. */
const DELETERS = ['kubernetes.io/pv-controller', PROVISIONERS_FINALIZER];
/** The phases of a volume that has not been released. */
const UNRELEASED: (string | undefined)[] = ['Pending', 'Available', 'Bound'];
const UPDATES = ['patch', 'update'];

export const storageOutlastsUse: Invariant = {
  promise: 'A claim stays while a pod uses it and a volume while it is bound, and each goes once that is over.',
  needs: ['pod', 'volume', 'object', 'audit'],
  watch(world) {
    /** When a volume was given its claim. */
    const claimedAt = new WeakMap<StoredObject, number>();
    /** Volumes that were deleted before their claims, which no provisioner acts on without a finalizer of its own. */
    const unguarded = new WeakSet<StoredObject>();
    const scrubs = failedScrubs(world);
    const sidecars = sidecarDebts(world);

    function* suspect(change: Change): Iterable<Suspicion> {
      const { t, object, before } = change;
      if (object.record.kind === CLAIM && losesFinalizer(change, CLAIM_PROTECTION)) {
        // No kubelet starts a pod whose claim is being deleted, and one is done with a pod that has no grace left.
        const user = usersOf(world, object).find(
          (pod) => pod.subject.pods![0]!.progress.boundAt < object.deletedAt! && pod.record.pod!.deletionGrace !== 0,
        );
        if (!user) return;
        const message = `${label(object)} lost its protection while ${label(user)} used it`;
        const by = writeBy('pvc-protection-controller', UPDATES, object);
        yield { clause: 'claim-removed', subject: about(world, object, user), by, message };
      }

      if (unguarded.has(object) && losesFinalizer(change, VOLUME_PROTECTION) && object.record.volume!.deletesStorage) {
        const message = `${label(object)} went with nothing to delete its storage, though its reclaim policy was Delete`;
        yield {
          clause: 'not-reclaimed',
          subject: about(world, object),
          by: writeBy('pv-protection-controller', UPDATES, object),
          message,
        };
      }

      // A CSI volume's storage is its provisioner's to delete, so the controller has nothing to fail at.
      const { plugin, reclaimPolicy, phase: reached } = object.record.volume ?? {};
      if (plugin === 'csi' && reclaimPolicy === 'Delete' && reached === 'Failed' && before?.volume?.phase !== reached) {
        const message = `${label(object)} was made Failed, where its driver was to delete it`;
        yield { clause: 'reclaim-failed', subject: about(world, object), message };
      }

      yield* scrubs(change);
      yield* releasedEarly(world, change);

      const claim = before?.volume?.phase === 'Bound' && world.stored.get(before.volume.claimUid);
      if (!claim) return;
      const subject = about(world, claim, object);
      if (losesFinalizer(change, VOLUME_PROTECTION) && (claimedAt.get(object) ?? Infinity) < t - CACHE_LAG) {
        const message = `${label(object)} lost its protection while it was bound to ${label(claim)}`;
        yield { clause: 'volume-removed', subject, by: writeBy('pv-protection-controller', UPDATES, object), message };
      }
    }

    return controllerCheck(world, {
      judges: { volume: ({ record }) => record?.terminating === true || record?.phase === 'Released' },
      on: sidecars.on,
      note({ t, object, before, isInOrder }) {
        const { volume } = object.record;
        if (
          volume?.terminating &&
          !before?.terminating &&
          volume.phase === 'Bound' &&
          world.stored.get(volume.claimUid)
        )
          unguarded.add(object);
        if (volume && DELETERS.some((finalizer) => holds(volume, finalizer))) unguarded.delete(object);
        if (volume?.phase === 'Bound' && before?.volume?.phase !== 'Bound')
          claimedAt.set(object, isInOrder || before ? t : -Infinity);
      },
      suspect,
      owed: () => (hasListed(world, 'Pod', CLAIM) ? [...owed(world), ...sidecars.owed()] : []),
    });
  },
};

/** The controller asks the API server before it takes a claim to be gone, so its cache is no excuse. */
function* releasedEarly(world: World, { object, before }: Change): Iterable<Suspicion> {
  const { phase, claimUid, deletesStorage } = object.record.volume ?? {};
  const claim = world.stored.get(claimUid);
  if (!claim || phase !== 'Released' || !UNRELEASED.includes(before?.volume?.phase)) return;
  // It does release a provisioned volume whose claim was bound to another meanwhile.
  const isRival = ({ record: { volume } }: StoredObject) => volume!.phase === 'Bound' && volume!.claimUid === claimUid;
  if (deletesStorage && world.stored.ofKind('PersistentVolume').some(isRival)) return;
  const message = `${label(object)} was Released while ${label(claim)} existed`;
  yield { clause: 'released-early', subject: about(world, claim, object), message };
}

const usersOf = ({ stored }: World, { record: { namespace, name } }: StoredObject): StoredObject[] =>
  stored.ofKind('Pod', namespace).filter(({ record }) => record.pod!.claims?.includes(name));

function* owed(world: World): Iterable<Debt> {
  const debt = (clause: string, object: StoredObject, problem: string, timers = 0): Debt => {
    const subject = about(world, object);
    return { clause, uid: object.record.uid, subject, timers, message: `${label(object)} ${problem}` };
  };
  for (const claim of world.stored.ofKind(CLAIM)) {
    if (!claim.record.terminating || !holds(claim.record, CLAIM_PROTECTION)) continue;
    if (usersOf(world, claim).every(({ record }) => record.pod!.node === undefined))
      yield debt('claim-kept', claim, 'stayed protected after its deletion, though no pod used it');
  }
  for (const volume of world.stored.ofKind('PersistentVolume')) {
    const { phase, claimUid } = volume.record.volume!;
    if (UNRELEASED.includes(phase) && claimUid !== undefined && !world.stored.get(claimUid))
      yield debt('not-released', volume, `stayed ${phase}, though its claim had gone`, CLAIM_RESYNC);
    if (phase !== 'Bound' && volume.record.terminating && holds(volume.record, VOLUME_PROTECTION))
      yield debt('volume-kept', volume, 'stayed protected after its deletion, though it was not bound');
  }
}
