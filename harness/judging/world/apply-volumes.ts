// Where the API says that volumes are.
import type { EventOf } from '../../history/events.ts';
import { globalFoldersOf } from '../kubernetes/kubelet-paths.ts';
import { OUT_OF_SERVICE } from '../kubernetes/taints.ts';
import { CSI_TIMEOUT, VOLUME_BACKOFF } from '../kubernetes/timers.ts';
import { identifyAgain } from './apply-mounts.ts';
import { needsNoVolumes } from './apply-pods.ts';
import { driverDownUntil } from './drivers.ts';
import { apiLostUntil, podsDeclaring, withSameHandle } from './queries.ts';
import type { AttachmentState, NodeState, Placement, VolumeState } from './state.ts';
import { API_LAG } from './tolerances.ts';
import { isRelease, type World } from './world.ts';

export function applyVolume(world: World, { t, volume: record, gone }: EventOf<'volume'>): void {
  const volume = world.volume(record.name);
  // A released volume keeps its claim's name, which a newer volume may have by now.
  const isRebound = volume.record?.claim !== record.claim || volume.record?.uid !== record.uid;
  const { uniqueName } = record;
  if (volume.record?.uniqueName !== uniqueName) dropHandle(world, volume);
  if (uniqueName !== undefined)
    world.volumesByHandle.set(uniqueName, (world.volumesByHandle.get(uniqueName) ?? new Set()).add(volume));
  volume.record = record;
  volume.goneAt = gone ? t : undefined;
  if (gone || !isRebound) return;
  if (record.claim !== undefined) world.volumesByClaim.set(record.claim, volume);
  volume.globalFolders = globalFoldersOf(record);
  identifyAgain(world);
  if (uniqueName !== undefined) adoptListings(world, volume, uniqueName);
}

/** A node's record can come before the volume's, as when both were there before the history. */
function adoptListings(world: World, volume: VolumeState, name: string): void {
  for (const node of world.nodes.values()) {
    const isAttached = node.record?.attached.includes(name);
    if (!volume.preexisting || (!isAttached && !node.record?.inUse.includes(name))) continue;
    const placement = world.placement(volume, node);
    placement.wasListed = true;
    if (isAttached) placement.attachedAt ??= world.now;
  }
}

export function dropHandle({ volumesByHandle }: World, volume: VolumeState): void {
  const handle = volume.record?.uniqueName ?? '';
  const twins = volumesByHandle.get(handle);
  if (twins?.delete(volume) && twins.size === 0) volumesByHandle.delete(handle);
}

export function applyAttachment(world: World, { t, attachment, gone }: EventOf<'attachment'>): void {
  const before = world.attachments.get(attachment.uid);
  const since = before?.attached === attachment.attached && before.failed === attachment.failed ? before.since : t;
  const failedAt = attachment.failed || attachment.detachFailed ? t : before?.failedAt;
  const terminatingAt = before?.terminatingAt ?? (attachment.terminating ? t : undefined);
  // The first list does not show which was made before which.
  const others = before || !world.listed.has('attachment') ? [] : [...world.attachments.values()];
  const uncertainBefore =
    before?.uncertainBefore ??
    others.filter((each) => each.volume === attachment.volume && isUncertain(world, each)).map(({ uid }) => uid);
  if (gone) world.attachments.delete(attachment.uid);
  else world.attachments.set(attachment.uid, { ...attachment, since, failedAt, terminatingAt, uncertainBefore });
}

/** The controller's wait for an attach or a detach has ended in an error, or run out. */
function isUncertain({ volumes, now }: World, attachment: AttachmentState): boolean {
  const { attached, failed, detachFailed, since, failedAt = -Infinity, terminatingAt } = attachment;
  const volume = volumes.get(attachment.volume);
  const { attachedAt, detached, calls } = volume?.placements.get(attachment.node) ?? {};
  if (attachedAt !== undefined) return false;
  // The attacher's own retry may have worked since, but the controller learns of that only when it tries again and lists it.
  const isListingSeen = volume?.record?.uniqueName !== undefined;
  if (failed || detachFailed || (isListingSeen && failedAt > (detached?.t ?? -Infinity))) return true;
  const askedAt = terminatingAt ?? (attached ? Infinity : since);
  // An older history has no `detachFailed`.
  const detach = calls?.get('ControllerUnpublishVolume');
  return now - askedAt >= CSI_TIMEOUT - API_LAG || (detach !== undefined && detach.t > since && detach.code !== 'OK');
}

export function applyNodeRecord(world: World, { t, record, gone }: EventOf<'node'>): void {
  const node = world.node(record.name);
  const before = node.record;
  node.record = gone ? { ...record, ready: false, inUse: [], attached: [] } : record;
  if (before?.kubelet !== record.kubelet) {
    node.release = isRelease(record.kubelet) ? record.kubelet : undefined;
    if (before) node.upgradedAt = t;
    for (const pod of world.pods.values()) if (pod.node === node) pod.changedAt = t;
  }
  const { ready, inUse, attached } = node.record;
  node.conditions.set('node-unready', 'api', !ready, t);
  if (before?.ready && !ready && ![...world.faults.values()].some((fault) => fault.node === node.name))
    node.unreadyUnprovokedAt = t;
  node.isGone = gone;
  if (before && before.ready !== ready) node.timeline.add(t, 'api', `${node.name} is ${ready ? 'Ready' : 'not Ready'}`);

  for (const volume of world.volumes.values()) {
    const name = volume.record?.uniqueName;
    if (name === undefined) continue;
    const [isInUse, isAttached] = [inUse.includes(name), attached.includes(name)];
    if (!isInUse && !isAttached && !volume.placements.has(node.name)) continue;
    const placement = world.placement(volume, node);
    placement.wasListed ||= isInUse || isAttached;
    if (isInUse) placement.releasedAt = undefined;
    else if (!gone && before?.inUse.includes(name)) {
      placement.releasedAt = t;
      if (t > recoveredBy(world, volume, placement)) placement.restart = undefined;
      const yet = placement.mounts.size > 0 ? ' while it was still mounted' : '';
      volume.timeline.add(t, node.name, `dropped the volume from volumesInUse${yet}`);
    }
    if (isAttached && placement.attachedAt === undefined) {
      Object.assign(placement, { attachedAt: t, detached: undefined });
      volume.timeline.add(t, 'api', `attached the volume to ${node.name}`);
    } else if (!isAttached && placement.attachedAt !== undefined) {
      const outOfService = record.taints.includes(OUT_OF_SERVICE);
      const unwantedFor = isWanted(world, volume, node) ? 0 : t - (placement.abandonedAt ?? t);
      placement.attachedAt = undefined;
      placement.detached = { t, inUse: isInUse, nodeReady: ready, outOfService, unwantedFor };
      volume.timeline.add(
        t,
        'api',
        `detached the volume from ${node.name}${isInUse ? ', which still had it in use' : ''}`,
      );
    }
  }
}

const isWanted = (world: World, volume: VolumeState, node: NodeState): boolean =>
  podsDeclaring(world, withSameHandle(world, volume), node).some(
    ({ goneAt, record }) => goneAt === undefined && !needsNoVolumes(record!),
  );

/** By then a restarted kubelet has said what it makes of the volume, so a later release is not the restart's doing. */
function recoveredBy(world: World, volume: VolumeState, { node, restart, abandonedAt = -Infinity }: Placement): number {
  const outages = (['kubelet-down', 'runtime-down'] as const).map((name) => node.conditions.until(name));
  outages.push(driverDownUntil(world, volume, node));
  return Math.max(restart?.t ?? -Infinity, abandonedAt, apiLostUntil(world, node), ...outages) + VOLUME_BACKOFF;
}
