// A driver's sidecars delete a released volume, and lift their finalizers once these guard nothing. Part of storage-outlasts-use.
// https://kubernetes.io/docs/concepts/storage/persistent-volumes/#delete
// syncClaim in external-provisioner, and SyncNewOrUpdatedPersistentVolume in external-attacher.
//
// Only a volume that was seen to be made is judged, and only while the socket that made it is served: nothing else shows
// that the driver has a provisioner, and one that runs on each node looks after that node's volumes alone.
import type { Event } from '../../history/events.ts';
import { SIDECAR_BACKOFF } from '../kubernetes/timers.ts';
import { callsMissedUntil, pluginsOf } from '../world/drivers.ts';
import type { StoredObject } from '../world/stored-objects.ts';
import type { World } from '../world/world.ts';
import { REACTION, type Debt } from './controller-check.ts';
import { passingFault } from './invariant.ts';
import { about, holds, label } from './stored-queries.ts';

export const PROVISIONERS_FINALIZER = 'external-provisioner.volume.kubernetes.io/finalizer';
const CLONING_PROTECTION = 'provisioner.storage.kubernetes.io/cloning-protection';
const attachersFinalizer = (driver: string): string => `external-attacher/${driver.replaceAll(/[^a-z\d-]/gi, '-')}`;

interface Provisioned {
  driver: string;
  handle: string;
  node: string;
  /** When a DeleteVolume last ended, or Infinity while one is under way. */
  triedAt?: number;
  /** Its provisioner has given a reason for not deleting it, other than an attachment. */
  isExplained?: true;
}

export function sidecarDebts(world: World): { on: (event: Event) => void; owed: () => Iterable<Debt> } {
  /** By the name of its PersistentVolume. */
  const provisioned = new Map<string, Provisioned>();

  function on(event: Event): void {
    if (event.kind === 'volume' && event.gone) provisioned.delete(event.volume.name);
    if (event.kind === 'warning' && event.reason === 'VolumeFailedDelete') {
      const made = provisioned.get(event.object.split('/').at(-1)!);
      if (made && !event.message.includes('is still attached')) made.isExplained = true;
    }
    if (event.kind !== 'call' || event.driver === undefined || event.handle === undefined) return;
    const { t, method, stage, code, driver, handle, node, requested } = event;
    if (method === 'CreateVolume' && code === 'OK' && requested) provisioned.set(requested, { driver, handle, node });
    if (method !== 'DeleteVolume') return;
    for (const made of provisioned.values())
      if (made.driver === driver && made.handle === handle) made.triedAt = stage === 'end' ? t : Infinity;
  }

  function* owed(): Iterable<Debt> {
    if (provisioned.size === 0) return;
    for (const volume of world.stored.ofKind('PersistentVolume')) {
      const made = provisioned.get(volume.record.name);
      if (made) yield* owedFor(world, volume, made);
    }
  }

  return { on, owed };
}

function* owedFor(world: World, volume: StoredObject, made: Provisioned): Iterable<Debt> {
  const { driver, triedAt, isExplained } = made;
  const plugin = pluginsOf(world, driver, 'controller').find(({ node, serving }) => serving && node.name === made.node);
  if (!plugin) return;
  const debt = (clause: string, object: StoredObject, problem: string): Debt => ({
    clause,
    uid: object.record.uid,
    subject: { ...about(world, object, volume), nodes: [plugin.node] },
    needs: ['volume', 'object', 'attachment', 'plugin', 'call'],
    wait: 'move',
    timers: SIDECAR_BACKOFF,
    pause: REACTION,
    driverFault: passingFault(driver),
    message: `${label(object)} ${problem}`,
  });

  const { name, phase, terminating, claimUid, deletesStorage } = volume.record.volume!;
  const claim = world.stored.get(claimUid);
  if (claim?.record.terminating && holds(claim.record, CLONING_PROTECTION) && !mayBeCloned(world, claim))
    yield debt('clone-source-kept', claim, "kept its provisioner's finalizer, though no clone of it was pending");

  if (!terminating && phase !== 'Released') return;
  if ([...world.attachments.values()].some((attachment) => attachment.volume === name)) return;
  if (terminating && plugin.attaches && holds(volume.record, attachersFinalizer(driver)))
    yield debt('detached-volume-kept', volume, "kept its attacher's finalizer, though it had no VolumeAttachment");

  // Without its finalizer, a provisioner takes a deleted volume for one that it is done with.
  if (phase !== 'Released' || !deletesStorage || (terminating && !holds(volume.record, PROVISIONERS_FINALIZER))) return;
  const missedUntil = callsMissedUntil(world, volume.subject.volumes![0]!, plugin.node, 'controller');
  const since = Math.max(triedAt ?? -Infinity, missedUntil);
  if (isExplained || since === Infinity) return;
  const problem =
    'stayed Released with reclaim policy Delete, and its provisioner neither tried to delete it nor said why';
  // Each try begins the wait afresh.
  yield { ...debt('not-deleted', volume, problem), uid: `${volume.record.uid}/${since}` };
}

/** A claim's source is not recorded, so any other in the namespace that is not bound may be a clone. */
function mayBeCloned({ stored }: World, source: StoredObject): boolean {
  const volumes = stored.ofKind('PersistentVolume').map(({ record }) => record.volume!);
  const bound = new Set(volumes.flatMap(({ phase, claimUid }) => (phase === 'Bound' ? claimUid : [])));
  const claims = stored.ofKind(source.record.kind, source.record.namespace);
  return claims.some((claim) => claim !== source && !bound.has(claim.record.uid));
}
