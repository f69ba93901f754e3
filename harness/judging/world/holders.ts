import { volumesOf } from './queries.ts';
import type { ContainerState, NodeState, Placement, UseState, VolumeState } from './state.ts';
import type { World } from './world.ts';

/** A node that has a volume in any way: in its own mount table, in a container that declares it, or in any process. */
export interface Holder {
  volume: VolumeState;
  node: NodeState;
  since: number;
  inTable: boolean;
  containers: ContainerState[];
  uses: UseState[];
}

export function holderAt(world: World, volume: VolumeState, placement: Placement): Holder | undefined {
  const { node, mounts, mountedAt, device = volume.disk } = placement;
  const uses = [...placement.uses];
  const containers = [...node.containers.values()].filter(
    ({ name, devices, pod }) =>
      name !== undefined &&
      (devices.includes(device ?? '') || uses.some((use) => use.pod === pod.uid)) &&
      volumesOf(world, pod).includes(volume),
  );
  const inTable = mounts.size > 0;
  const starts = [...containers.map(({ startedAt }) => startedAt), ...uses.map(({ since }) => since)];
  const since = Math.min(inTable ? mountedAt : Infinity, ...starts);
  return since < Infinity ? { volume, node, since, inTable, containers, uses } : undefined;
}

export const holdersOf = (world: World, volume: VolumeState): Holder[] =>
  [...volume.placements.values()]
    .map((placement) => holderAt(world, volume, placement))
    .filter((holder) => holder !== undefined);
