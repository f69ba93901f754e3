// Keeps the world bounded by the objects alive.
import { REQUEST_TIMEOUT, SECOND } from '../kubernetes/timers.ts';
import { releaseDisk } from './apply-mounts.ts';
import { dropHandle } from './apply-volumes.ts';
import { handleOf, ownerOf } from './queries.ts';
import type { PodState, VolumeState } from './state.ts';
import { API_LAG } from './tolerances.ts';
import type { World } from './world.ts';

/** Late log lines, Events and leftovers still find their pod. */
const LINGER = 20 * SECOND;
/** A pod whose deleter is not known yet is kept until `deletion-has-a-cause` has had its say, even on a starved host. */
const LINGER_WITHOUT_CAUSE = 10 * REQUEST_TIMEOUT;
/** Longer than any deadline of a volume that was on it. */
const LINGER_OF_NODE = 15 * 60 * SECOND;

export function forget(world: World): void {
  const onNodes = new Set<string | undefined>();
  for (const node of world.nodes.values()) {
    for (const holding of node.holdings.values()) onNodes.add(ownerOf(node, holding));
    for (const { of } of node.mounts.values()) onNodes.add(of?.pod);
    for (const { pod } of node.containers.values()) onNodes.add(pod.uid);
    for (const { pod } of node.uses.values()) onNodes.add(pod);
  }
  const claims = new Set<string>();
  for (const pod of world.pods.values()) {
    const goneAt = pod.record ? pod.goneAt : pod.firstSeenAt;
    const linger = pod.record && pod.causes.length === 0 && !world.existing ? LINGER_WITHOUT_CAUSE : LINGER;
    if (onNodes.has(pod.uid)) pod.onNodeAt = world.now;
    const hasLeft = world.now - (pod.onNodeAt ?? -Infinity) > LINGER;
    if (goneAt !== undefined && world.now - goneAt > linger && hasLeft) forgetPod(world, pod);
    else for (const claim of pod.record?.claims ?? []) claims.add(`${pod.record?.namespace}/${claim}`);
  }
  for (const node of world.nodes.values()) {
    for (const [sandbox, pod] of node.sandboxOwners) if (!world.pods.has(pod)) node.sandboxOwners.delete(sandbox);
  }
  const declared = new Set<VolumeState>();
  for (const [claim, volume] of world.volumesByClaim) {
    if (claims.has(claim)) declared.add(volume);
    else if (volume.record?.claim !== claim) world.volumesByClaim.delete(claim);
  }
  for (const volume of world.volumes.values()) {
    const isHeld = [...volume.placements.values()].some(
      ({ node, mounts, uses }) => mounts.size + uses.size > 0 || node.record?.inUse.includes(handleOf(volume)),
    );
    // A late call can name a volume that the API will never show again.
    const goneAt = volume.record || volume.disk !== undefined ? volume.goneAt : volume.firstSeenAt;
    if (world.now - (goneAt ?? Infinity) > LINGER && !isHeld && !declared.has(volume)) forgetVolume(world, volume);
  }
  forgetNodes(world);
  world.recentRequests = world.recentRequests.filter(({ t }) => world.now - t <= API_LAG);
}

function forgetNodes({ now, nodes, pods, volumes }: World): void {
  const departed = new Set(
    [...nodes.values()].filter(({ isGone, leftAt = now }) => isGone && now - leftAt > LINGER_OF_NODE),
  );
  if (departed.size === 0) return;
  for (const { node } of pods.values()) if (node) departed.delete(node);
  for (const { name } of departed) {
    nodes.delete(name);
    for (const { placements } of volumes.values()) placements.delete(name);
  }
}

function forgetPod(world: World, pod: PodState): void {
  world.pods.delete(pod.uid);
  pod.node?.claimants.delete(pod);
  if (!pod.record) return;
  const { namespace, name } = pod.record;
  const neighbours = world.podsByNamespace.get(namespace);
  if (neighbours?.delete(pod) && neighbours.size === 0) world.podsByNamespace.delete(namespace);
  const key = `${namespace}/${name}`;
  const namesakes = world.podsByName.get(key)?.filter((other) => other !== pod) ?? [];
  if (namesakes.length > 0) world.podsByName.set(key, namesakes);
  else world.podsByName.delete(key);
}

function forgetVolume(world: World, volume: VolumeState): void {
  world.volumes.delete(volume.name);
  dropHandle(world, volume);
  releaseDisk(world, volume);
  const claim = volume.record?.claim ?? '';
  if (world.volumesByClaim.get(claim) === volume) world.volumesByClaim.delete(claim);
}
