// Questions that several invariants, mechanisms and scenarios ask of the world.
import type { Event } from '../../history/events.ts';
import type { ContainerRecord, PodRecord } from '../../history/records.ts';
import type { ContainerState, HoldingState, MountState, NodeState, Placement, PodState, VolumeState } from './state.ts';
import { API_LAG } from './tolerances.ts';
import type { World } from './world.ts';

/** In a cluster that exists, an agent's first reports are of what it found there. */
export const isFirstLook = (world: World, { heardAt }: NodeState): boolean =>
  world.existing !== undefined && !heardAt.has('census');

export const isTerminal = (phase: string | undefined): boolean => phase === 'Succeeded' || phase === 'Failed';

/** An older history has no readiness, restarts, conditions or requests, and what rests on them is not judged in it. */
export const isFull = (record: PodRecord | undefined): record is PodRecord =>
  record?.containers[0]?.revision !== undefined;

/** Whether its rules, or else its restart policy, run it again after that exit. An older history lacks the rules. */
export function restartsAfter(record: PodRecord, container: ContainerRecord, exitCode: number): boolean | undefined {
  const { role, restartRules, restartsOn, restartPolicy = record.restartPolicy } = container;
  if (restartRules && !restartsOn) return undefined;
  if (role === 'sidecar') return true;
  if (role === 'init' && exitCode === 0) return false;
  if (restartsOn?.some(({ exitCodes, except = false }) => exitCodes.includes(exitCode) !== except)) return true;
  return restartPolicy === 'Always' || (restartPolicy !== 'Never' && exitCode !== 0);
}

/** Every main container has ended for good, or an init container has failed for good. */
export const hasNoMainToRun = ({ containers }: PodRecord, isFinal: (container: ContainerRecord) => boolean): boolean =>
  containers.every((each) => each.role !== 'main' || isFinal(each)) ||
  containers.some((each) => each.role === 'init' && each.exitCode !== 0 && isFinal(each));

export const podLabel = (pod: PodState): string =>
  pod.record ? `pod/${pod.record.namespace}/${pod.record.name}` : `pod/${pod.uid}`;

export const podName = (pod: PodState): string => pod.record?.name ?? pod.uid;

/** Its containers that have processes. The sandbox is not one. */
export const liveContainers = (pod: PodState): ContainerState[] =>
  pod.containers.filter(({ name, diedAt }) => name !== undefined && diedAt === undefined);

/** When the oldest of them started. */
export const runsSince = (pod: PodState): number => Math.min(...liveContainers(pod).map(({ startedAt }) => startedAt));

/** Those that the API has shown on it. */
export const podsOn = (world: World, node: NodeState | undefined): PodState[] =>
  [...world.pods.values()].filter((pod) => pod.record && pod.node === node);

export function lastDeath(pod: PodState): number {
  let last = -Infinity;
  for (const { name, diedAt } of pod.containers)
    if (name !== undefined && diedAt !== undefined && diedAt > last) last = diedAt;
  return last;
}

export function volumesOf(world: World, { record }: PodState): VolumeState[] {
  if (!record?.claims) return [];
  return record.claims
    .filter((claim) => !record.unusedClaims?.includes(claim))
    .map((claim) => world.volumesByClaim.get(`${record.namespace}/${claim}`))
    .filter((volume) => volume !== undefined);
}

/** PersistentVolumes with one handle are one volume. */
export const handleOf = ({ record, name }: VolumeState): string => record?.uniqueName ?? name;

export const withSameHandle = (world: World, volume: VolumeState): VolumeState[] => [
  ...(world.volumesByHandle.get(handleOf(volume)) ?? [volume]),
];

export const podsDeclaring = (world: World, volumes: VolumeState[], node: NodeState): PodState[] =>
  [...node.claimants].filter(
    (pod) => pod.node === node && volumesOf(world, pod).some((each) => volumes.includes(each)),
  );

/** Those that have neither finished nor gone, by any PersistentVolume with its handle. The world may have forgotten this one. */
export const podsNeeding = (world: World, volume: VolumeState, node: NodeState): PodState[] =>
  podsDeclaring(world, [volume, ...withSameHandle(world, volume)], node).filter(
    ({ goneAt, record }) => goneAt === undefined && !isTerminal(record?.phase),
  );

/** The mounts that releasing the volume should remove. */
export const releasable = ({ mounts }: Placement): MountState[] => [...mounts].filter(({ isSource }) => !isSource);

/** When the node last let go of these: Infinity while it has a mount or a use of one, and -Infinity if it never had. */
export function releasedAt(volumes: VolumeState[], node: NodeState): number {
  const placements = volumes.flatMap((volume) => volume.placements.get(node.name) ?? []);
  if (placements.some((each) => releasable(each).length + each.uses.size > 0)) return Infinity;
  return Math.max(
    ...placements.flatMap(({ unmountedAt, abandonedAt }) => [unmountedAt ?? -Infinity, abandonedAt ?? -Infinity]),
  );
}

/** A sidecar waits for the main containers and for the sidecars that were declared after it. */
export function awaitedBy({ spec, pod }: ContainerState): string[] {
  if (spec?.role !== 'sidecar') return [];
  const specs = pod.record!.containers;
  return specs.slice(specs.indexOf(spec) + 1).flatMap(({ name, role }) => (role === 'init' ? [] : name));
}

export const wasMounted = ({ placements }: VolumeState): boolean =>
  [...placements.values()].some(({ mountedAt }) => mountedAt > -Infinity);

export const hasRun = (pod: PodState): boolean => pod.containers.some(({ name }) => name !== undefined);

/** It may be on one node only. A volume that also allows a many-node mode makes no such promise. */
export const isSingleNode = ({ record }: VolumeState): boolean =>
  record !== undefined && record.accessModes.every((mode) => mode.startsWith('ReadWriteOnce'));

export const isSinglePod = ({ record }: VolumeState): boolean =>
  record?.accessModes.includes('ReadWriteOncePod') ?? false;

export const ownerOf = (node: NodeState, holding: HoldingState): string | undefined =>
  holding.pod ?? node.sandboxOwners.get(holding.sandbox ?? holding.id);

export const mountsOf = (pod: PodState) =>
  [...(pod.node?.mounts.values() ?? [])].filter(({ of }) => of?.pod === pod.uid);

/** The runtime's alone, a volume's, or a process's. */
const NEVER_COLLECTED: HoldingState['what'][] = [
  'shim',
  'file',
  'firewall-rule',
  'plugin-folder',
  'descriptor',
  'terminal',
];

/** What a kubelet can have removed for a pod. */
export const collectable = ({ holdings }: NodeState): HoldingState[] =>
  [...holdings.values()].filter(({ what }) => !NEVER_COLLECTED.includes(what));

export const holdingsOf = ({ node, uid }: PodState): HoldingState[] =>
  node ? collectable(node).filter((holding) => ownerOf(node, holding) === uid) : [];

export const uidsIn = (line: string): string[] => line.match(/[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}/g) ?? [];

/** The pod that a kubelet's log line is about, in the structured form or the one before 1.21. */
export function podInLogLine(world: World, line: string): PodState | undefined {
  const [uid] = uidsIn(line);
  const name = /\bpod="([^"]+)"/.exec(line)?.[1];
  return world.pods.get(uid ?? '') ?? world.podsByName.get(name ?? '')?.findLast((pod) => pod.deletions.length > 0);
}

/** Asked before the world takes the event in: is a mount, a use or a container about to let go of a volume? */
export function releasesVolume(world: World, event: Event): boolean {
  const { kind } = event;
  if ((kind !== 'mount' && kind !== 'container' && kind !== 'use') || !event.gone) return false;
  const node = world.node(event.node);
  if (kind === 'container') return (node.containers.get(event.id)?.devices.length ?? 0) > 0;
  return (kind === 'mount' ? node.mounts : node.uses).get(event.id)?.volume !== undefined;
}

/** It was deleted, and was not already Terminating when the history began. */
export const wasSeenDeleted = ({ deletions: [first], preexisting, firstSeenAt }: PodState): boolean =>
  first !== undefined && !(preexisting && first.t <= firstSeenAt + API_LAG);

/** The earliest that its deletion can have begun: the audit log's time is exact, and the watch's is late. */
export function deletedAt({ deletions: [first], causes: [request] }: PodState): number {
  const earliest = (first?.t ?? Infinity) - API_LAG;
  return first && request ? Math.min(first.t, Math.max(earliest, request.t - request.tookMs)) : earliest;
}

/** When the node was last unable to talk to the API server: Infinity while it is, and -Infinity if it never was. */
export const apiLostUntil = (world: World, node: NodeState): number =>
  Math.max(
    world.conditions.until('api-down'),
    world.conditions.until('api-paused'),
    node.conditions.until('partition'),
  );
