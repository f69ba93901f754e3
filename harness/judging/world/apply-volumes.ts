// Volumes: where the API says they are, and where the kernel has them.
import type { EventOf } from '../../history/events.ts';
import { parsePodPath } from '../kubernetes/kubelet-paths.ts';
import { podName } from './queries.ts';
import type { MountState, NodeState, VolumeState } from './state.ts';
import { isRelease, type World } from './world.ts';

const LOOP_MAJOR = '7:';

export function applyVolume(world: World, { t, volume: record, gone }: EventOf<'volume'>): void {
  const volume = world.volume(record.name);
  // A released volume keeps its claim's name, which a newer volume may have by now.
  const isRebound = volume.record?.claim !== record.claim || volume.record?.uid !== record.uid;
  volume.record = record;
  volume.goneAt = gone ? t : undefined;
  if (record.claim !== undefined && !gone && isRebound) world.volumesByClaim.set(record.claim, volume);
}

export function applyDisk(world: World, volume: VolumeState, device: string): void {
  const before = world.volumesByDevice.get(device);
  if (before) before.device = undefined;
  if (volume.device !== undefined) world.volumesByDevice.delete(volume.device);
  // The name is about to be used again, so the volume must not be forgotten just now.
  if (volume.goneAt !== undefined) volume.goneAt = world.now;
  volume.device = device;
  world.volumesByDevice.set(device, volume);
  for (const node of world.nodes.values()) {
    for (const mount of node.mounts.values()) {
      if (mount.device === device && !mount.volume) place(world, node, mount, volume);
    }
  }
}

export function applyAttachment(world: World, { t, attachment, gone }: EventOf<'attachment'>): void {
  const before = world.attachments.get(attachment.uid);
  const since = before?.attached === attachment.attached ? before.since : t;
  if (gone) world.attachments.delete(attachment.uid);
  else world.attachments.set(attachment.uid, { ...attachment, since });
}

export function applyNodeRecord(world: World, { t, record, gone }: EventOf<'node'>): void {
  const node = world.node(record.name);
  const before = node.record;
  node.record = gone ? { ...record, ready: false, inUse: [], attached: [] } : record;
  if (before?.kubelet !== record.kubelet) {
    node.release = isRelease(record.kubelet) ? record.kubelet : undefined;
    for (const pod of world.pods.values()) if (pod.node === node) pod.changedAt = t;
  }
  const { ready, inUse, attached } = node.record;
  node.conditions.set('node-unready', 'api', !ready, t);
  if (before && before.ready !== ready) node.timeline.add(t, 'api', `${node.name} is ${ready ? 'Ready' : 'not Ready'}`);

  for (const volume of world.volumes.values()) {
    const name = volume.record?.uniqueName;
    if (name === undefined) continue;
    const [isInUse, isAttached] = [inUse.includes(name), attached.includes(name)];
    if (!isInUse && !isAttached && !volume.placements.has(node.name)) continue;
    const placement = world.placement(volume, node);
    if (isInUse) placement.releasedAt = undefined;
    else if (!gone && before?.inUse.includes(name)) {
      placement.releasedAt = t;
      const yet = placement.mounts.size > 0 ? ' while it was still mounted' : '';
      volume.timeline.add(t, node.name, `dropped the volume from volumesInUse${yet}`);
    }
    if (isAttached && placement.attachedAt === undefined) {
      Object.assign(placement, { attachedAt: t, detached: undefined });
      volume.timeline.add(t, 'api', `attached the volume to ${node.name}`);
    } else if (!isAttached && placement.attachedAt !== undefined) {
      Object.assign(placement, { attachedAt: undefined, detached: { t, inUse: isInUse, nodeReady: ready } });
      volume.timeline.add(
        t,
        'api',
        `detached the volume from ${node.name}${isInUse ? ', which still had it in use' : ''}`,
      );
    }
  }
}

export function applyMount(world: World, event: EventOf<'mount'>): void {
  const node = world.node(event.node);
  const known = node.mounts.get(event.id);
  if (event.gone) return known && unmount(world, node, known);
  if (known?.path === event.path && known.device === event.device) return;
  // The kernel reuses mount ids, which shows after a gap.
  if (known) unmount(world, node, known);

  const { id, path, device } = event;
  const mount: MountState = { id, path, device, since: event.t, of: parsePodPath(path), volume: undefined };
  node.mounts.set(id, mount);
  if (mount.of) {
    const pod = world.pod(mount.of.pod);
    pod.node ??= node;
    if (pod.unmounted.delete(mount.of.volume)) pod.changedAt = event.t;
  }
  // A volume that the harness did not make is known by its path, which may give away its device.
  const named = mount.of && world.volumes.get(mount.of.volume);
  const claimed = named?.record?.claim?.startsWith(`${world.pods.get(mount.of!.pod)?.record?.namespace}/`)
    ? named
    : undefined;
  if (claimed && claimed.device === undefined && mount.device.startsWith(LOOP_MAJOR)) {
    return applyDisk(world, claimed, mount.device);
  }
  const volume = world.volumesByDevice.get(mount.device) ?? claimed;
  if (volume) place(world, node, mount, volume);
}

export function applyBusy(world: World, event: EventOf<'busy'>): void {
  const node = world.node(event.node);
  const mount = [...node.mounts.values()].find(({ path }) => path === event.path);
  const volume = mount?.volume ?? world.volumesByDevice.get(event.device ?? '');
  const pod = world.pods.get(parsePodPath(event.path)?.pod ?? '');
  pod?.conditions.touch('unpublish-failing', event.t);
  volume?.conditions.touch('unstage-failing', event.t);
  if (volume) world.placement(volume, node).busy = event;
  (volume ?? pod)?.timeline.add(event.t, node.name, `unmount refused: ${describeBusy(event)}`);
}

export function describeBusy({ holders }: EventOf<'busy'>): string {
  const held = holders.map(({ pid, command }) => `pid ${pid}, ${command}`).join('; ');
  return `target is busy${held ? ` (held by ${held})` : ''}`;
}

export function applyLedger(world: World, event: EventOf<'ledger'>): void {
  const volume = world.volumesByDevice.get(event.device);
  if (!volume) return;
  volume.ledger = event;
  if (event.writers.length < 2) return;
  const names = event.writers.map((uid) => (world.pods.has(uid) ? podName(world.pod(uid)) : uid)).sort();
  volume.timeline.add(event.t, 'ledger', `${names.join(' and ')} write to the volume in turn`);
}

function place(world: World, node: NodeState, mount: MountState, volume: VolumeState): void {
  mount.volume = volume;
  const placement = world.placement(volume, node);
  if (placement.mounts.size === 0) placement.mountedAt = mount.since;
  placement.mounts.add(mount);
  if (mount.of?.primary !== false)
    volume.timeline.add(world.now, node.name, `mounted the volume${purpose(world, mount)}`);
}

function unmount(world: World, node: NodeState, mount: MountState): void {
  node.mounts.delete(mount.id);
  if (mount.of?.primary) {
    const { pod, volume } = mount.of;
    let remains = false;
    for (const { of } of node.mounts.values()) remains ||= of?.pod === pod && of.primary && of.volume === volume;
    const owner = world.pods.get(pod);
    if (owner && !remains) owner.unmounted.set(volume, (owner.changedAt = world.now));
  }
  if (!mount.volume) return;
  const placement = world.placement(mount.volume, node);
  placement.mounts.delete(mount);
  placement.unmountedAt = world.now;
  if (mount.of) placement.unpublishedAt = world.now;
  if (mount.of?.primary !== false && node.conditions.until('node-off') !== Infinity) {
    mount.volume.timeline.add(world.now, node.name, `unmounted the volume${purpose(world, mount)}`);
  }
}

const purpose = (world: World, { of }: MountState): string => (of ? ` for pod ${podName(world.pod(of.pod))}` : '');
