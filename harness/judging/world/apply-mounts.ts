// Volumes as the kernel has them: mounted in a node's own table, used by a process apart from that, or written to.
import type { EventOf } from '../../history/events.ts';
import { parsePodPath } from '../kubernetes/kubelet-paths.ts';
import { isFirstLook, podName, volumesOf } from './queries.ts';
import type { Backing, MountState, PodState, UseState, VolumeState } from './state.ts';
import { isMount, isWithin, volumeBackedBy, volumeNamedBy } from './which-volume.ts';
import type { World } from './world.ts';

const KEPT_USERS = 16;

type Held = MountState | UseState;

export function applyMount(world: World, event: EventOf<'mount'>): void {
  const node = world.node(event.node);
  const known = node.mounts.get(event.id);
  if (event.gone) return known && unmount(world, known);
  if (known?.path === event.path && known.device === event.device) return;
  // The kernel reuses mount ids, which shows after a gap.
  if (known) unmount(world, known);

  const { t: since, id, path, device, root } = event;
  const of = parsePodPath(path);
  const mount: MountState = { id, node, path, device, root, since, of, isNamed: false, volume: undefined };
  node.mounts.set(id, mount);
  if (of) {
    const pod = world.pod(of.pod);
    pod.node ??= node;
    if (pod.unmounted.delete(of.volume)) pod.changedAt = since;
  }
  if (!of?.inline) track(world, mount);
}

export function applyUse(world: World, event: EventOf<'use'>): void {
  const node = world.node(event.node);
  const known = node.uses.get(event.id);
  const { t: since, id, how, device, root, pid, command, pod } = event;
  if (!event.gone && known?.device === device && known.root === root)
    return void Object.assign(known, { pid, command, pod });
  if (known) {
    node.uses.delete(id);
    untrack(world, known);
  }
  if (event.gone) return;
  const use: UseState = { id, node, how, device, root, since, pid, command, pod, volume: undefined };
  node.uses.set(id, use);
  track(world, use);
}

export function applyDisk(world: World, volume: VolumeState, device: string): void {
  releaseDisk(world, world.volumesByDisk.get(device));
  releaseDisk(world, volume);
  // The name is about to be used again, so the volume must not be forgotten just now.
  if (volume.goneAt !== undefined) volume.goneAt = world.now;
  volume.disk = device;
  world.volumesByDisk.set(device, volume);
  inferVolumes(world, { device });
}

export function releaseDisk(world: World, volume: VolumeState | undefined): void {
  if (volume?.disk === undefined) return;
  world.volumesByDisk.delete(volume.disk);
  volume.disk = undefined;
}

/** A node can be heard from before the API is. */
export function identifyAgain(world: World): void {
  for (const onDevice of world.byDevice.values()) {
    for (const held of onDevice) if (isMount(held) && !held.isNamed) identify(world, held);
  }
}

export function applyBusy(world: World, event: EventOf<'busy'>): void {
  const { t, path, device } = event;
  const node = world.node(event.node);
  const mount = [...node.mounts.values()].find((each) => each.path === path);
  const volume = mount?.volume ?? world.volumesByDisk.get(device ?? '');
  const pod = world.pods.get(parsePodPath(path)?.pod ?? '');
  // With no process in it, what holds it may be Kubernetes' own, such as the loop device that locks a raw volume.
  const isProvoked = event.holders.length > 0 || [...world.faults.values()].some((fault) => fault.node === node.name);
  pod?.conditions.touch('unpublish-failing', t, isProvoked);
  volume?.conditions.touch('unstage-failing', t, isProvoked);
  if (volume) world.placement(volume, node).busy = event;
  (volume ?? pod)?.timeline.add(t, node.name, `unmount refused: ${describeBusy(event)}`);
}

export function describeBusy({ holders }: EventOf<'busy'>): string {
  const held = holders.map(({ pid, command }) => `pid ${pid}, ${command}`).join('; ');
  return `target is busy${held ? ` (held by ${held})` : ''}`;
}

export function applyLedger(world: World, event: EventOf<'ledger'>): void {
  const { volume, pods } = writersOf(world, event);
  if (!volume) return;
  volume.ledger = event;
  const names = event.writers.map((uid) => pods.find((pod) => pod.uid === uid)?.record?.name ?? uid).sort();
  if (names.length > 1) volume.timeline.add(event.t, 'ledger', `${names.join(' and ')} write to the volume in turn`);
}

/** The pods come oldest first. If no mount tells which volume it is, it is the one that they have all used. */
export function writersOf(world: World, event: EventOf<'ledger'>): { volume?: VolumeState; pods: PodState[] } {
  const hasUsed = (volume: VolumeState, uid: string) =>
    volume.lastUsers.some((pod) => pod.uid === uid) ||
    (world.pods.has(uid) && volumesOf(world, world.pod(uid)).includes(volume));
  const usedByAll = () => {
    const used = [...world.volumes.values()].filter((volume) => event.writers.every((uid) => hasUsed(volume, uid)));
    return used.length === 1 ? used[0] : undefined;
  };
  const volume = volumeBackedBy(world, event) ?? usedByAll();
  const pods = event.writers.flatMap(
    (uid) => volume?.lastUsers.find((pod) => pod.uid === uid) ?? world.pods.get(uid) ?? [],
  );
  return { volume, pods: pods.sort((a, b) => a.firstSeenAt - b.firstSeenAt) };
}

function track(world: World, held: Held): void {
  world.byDevice.set(held.device, (world.byDevice.get(held.device) ?? new Set()).add(held));
  identify(world, held);
}

function untrack(world: World, held: Held): void {
  const onDevice = world.byDevice.get(held.device);
  if (onDevice?.delete(held) && onDevice.size === 0) world.byDevice.delete(held.device);
  displace(world, held);
}

function identify(world: World, held: Held): void {
  const named = isMount(held) && volumeNamedBy(world, held);
  if (!named) return place(world, held, held.volume ?? volumeBackedBy(world, held, held));
  held.isNamed = true;
  place(world, held, named);
  const placement = world.placement(named, held.node);
  placement.remountedAt = Math.max(placement.remountedAt, held.since);
  const user = held.of && world.pod(held.of.pod);
  if (user && !named.lastUsers.includes(user)) named.lastUsers = [...named.lastUsers, user].slice(-KEPT_USERS);
  // A released volume keeps its claim's name, and the mount of a pod that exists shows which is bound.
  if (user?.record && user.goneAt === undefined) world.volumesByClaim.set(named.record!.claim!, named);
  // The device has passed to another volume.
  const earlier = world.volumesByDisk.get(held.device);
  if (earlier !== named && (held.root ?? '/') === '/') releaseDisk(world, earlier);
  inferVolumes(world, held, world.existing && held.node);
  for (const other of placement.mounts)
    other.isSource ??= !other.isNamed && other.since <= held.since && !other.path.includes('/plugins/');
}

/** What is known of this backing has changed, on one node or on all. */
function inferVolumes(world: World, { device, root = '/' }: Backing, node?: Held['node']): void {
  for (const held of world.byDevice.get(device) ?? []) {
    if (node && held.node !== node) continue;
    if ((isMount(held) && held.isNamed) || !isWithin(held.root ?? root, root)) continue;
    place(world, held, volumeBackedBy(world, held, held));
  }
}

function place(world: World, held: Held, volume: VolumeState | undefined): void {
  if (!volume || held.volume === volume) return;
  displace(world, held);
  held.volume = volume;
  const placement = world.placement(volume, held.node);
  if (!isMount(held)) return void placement.uses.add(held);
  placement.mountedAt = Math.min(placement.mounts.size > 0 ? placement.mountedAt : Infinity, held.since);
  placement.device = held.device;
  placement.wasStaged ||= !held.of;
  placement.mounts.add(held);
  if (held.of?.primary !== false)
    volume.timeline.add(
      held.since,
      held.node.name,
      `${isFirstLook(world, held.node) ? 'had already ' : ''}mounted the volume${purpose(world, held)}`,
    );
}

function displace(world: World, held: Held): void {
  const placement = held.volume && world.placement(held.volume, held.node);
  if (isMount(held)) placement?.mounts.delete(held);
  else placement?.uses.delete(held);
}

function unmount(world: World, mount: MountState): void {
  const { node, volume } = mount;
  node.mounts.delete(mount.id);
  untrack(world, mount);
  if (mount.of?.primary) {
    const { pod, volume: name } = mount.of;
    let remains = false;
    for (const { of } of node.mounts.values()) remains ||= of?.pod === pod && of.primary && of.volume === name;
    const owner = world.pods.get(pod);
    if (owner && !remains) owner.unmounted.set(name, (owner.changedAt = world.now));
  }
  if (!volume) return;
  const placement = world.placement(volume, node);
  placement.unmountedAt = world.now;
  if (mount.of) placement.unpublishedAt = world.now;
  if (mount.of?.primary !== false && node.conditions.until('node-off') !== Infinity) {
    volume.timeline.add(world.now, node.name, `unmounted the volume${purpose(world, mount)}`);
  }
}

const purpose = (world: World, { of }: MountState): string => (of ? ` for pod ${podName(world.pod(of.pod))}` : '');
