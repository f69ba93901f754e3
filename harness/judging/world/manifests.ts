// What each node's folder of static pods declares.
import type { EventOf } from '../../history/events.ts';
import { addEnding } from './endings.ts';
import type { Manifest, NodeState, PodState } from './state.ts';
import type { World } from './world.ts';

export function applyManifest(world: World, event: EventOf<'manifest'>): void {
  const node = world.node(event.node);
  const before = node.manifests.get(event.file);
  if (!event.gone && before?.digest === event.digest) return;
  if (event.gone) node.manifests.delete(event.file);
  else node.manifests.set(event.file, event);
  if (before) {
    const text = `manifest ${event.file} ${event.gone ? 'removed' : 'changed'}`;
    node.timeline.add(event.t, node.name, text, staticPodName(before.name === undefined ? event : before));
  }
  for (const pod of instancesOf(world, event)) pod.changedAt = event.t;
  // A second file with the same pod takes the place of the first.
  for (const pod of instancesOf(world, before ?? event)) {
    if (before || manifestsOf(pod).length > 1) addEnding(world, pod, { cause: 'manifest', revision: before?.revision });
  }
}

/** As `namespace/name`. */
export const staticPodName = ({ namespace, name, node }: Manifest): string => `${namespace}/${name}-${node}`;

/** Its manifest gives its uid, so it is changed in place, container by container. The kubelet's own have no dashes. */
export const hasFixedUid = ({ uid }: PodState): boolean => uid.includes('-');

/** The static pods of its name that are still remembered, oldest first. */
export const instancesOf = (world: World, manifest: Manifest): PodState[] =>
  (world.podsByName.get(staticPodName(manifest)) ?? []).filter(({ record }) => record?.mirrorOf !== undefined);

/** Those that now declare a pod of its name. */
export const manifestsOf = ({ node, record }: { node?: NodeState; record?: PodState['record'] }): Manifest[] =>
  [...(node?.manifests.values() ?? [])].filter(
    (each) => staticPodName(each) === `${record?.namespace}/${record?.name}`,
  );
