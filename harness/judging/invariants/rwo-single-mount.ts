// A ReadWriteOnce volume is mounted on at most one node: in the node's own table, or inside a container that declares it.
// https://kubernetes.io/docs/concepts/storage/persistent-volumes/#access-modes
import { containersUsing, isSingleNode, podName, releasesVolume } from '../world/queries.ts';
import type { ContainerState, NodeState, VolumeState } from '../world/state.ts';
import { NODE_LAG } from '../world/tolerances.ts';
import type { World } from '../world/world.ts';
import type { Invariant } from './invariant.ts';

interface Holder {
  node: NodeState;
  since: number;
  inTable: boolean;
  containers: ContainerState[];
}

/** The plugins whose volumes are a different thing on each node, whatever their access mode says. */
const NODE_LOCAL = ['hostPath', 'local'];

export const rwoSingleMount: Invariant = {
  watch: (world, report) => ({
    endedBy: (event) => releasesVolume(world, event),
    *obligations() {
      for (const volume of world.volumes.values()) {
        if (volume.placements.size < 2 || !isSingleNode(volume) || NODE_LOCAL.includes(volume.record!.plugin)) continue;
        const holders = holdersOf(world, volume);
        if (holders.length < 2) continue;
        const since = holders[1]!.since;
        const subject = { volumes: [volume], nodes: holders.map(({ node }) => node) };
        const both = { clause: 'mounted', subject, since, allowed: NODE_LAG, message: () => describe(volume, holders) };
        yield { ...both, key: volume.name };
        if (writeInTurn(volume, holders)) yield { ...both, key: `${volume.name}/writers`, amends: true };
        else if (volume.ledger === undefined && holders.every(({ containers }) => containers.length > 0)) {
          report.unchecked(subject, 'whether both nodes write to a doubly mounted volume whose pods keep no ledger');
        }
      }
    },
  }),
};

/** The first to have it comes first. */
function holdersOf(world: World, volume: VolumeState): Holder[] {
  const holders: Holder[] = [];
  for (const { node, mounts, mountedAt } of volume.placements.values()) {
    const containers = containersUsing(world, volume, node);
    const inTable = mounts.size > 0;
    const since = Math.min(inTable ? mountedAt : Infinity, ...containers.map(({ startedAt }) => startedAt));
    if (since < Infinity) holders.push({ node, since, inTable, containers });
  }
  return holders.sort((a, b) => a.since - b.since);
}

function writeInTurn({ ledger }: VolumeState, holders: Holder[]): boolean {
  const writing = holders.filter(({ containers }) => containers.some(({ pod }) => ledger?.writers.includes(pod.uid)));
  return writing.length > 1;
}

function describe(volume: VolumeState, holders: Holder[]): string {
  const nodes = holders.map(({ node }) => node.name).join(' and ');
  const headline = `pv/${volume.name} (${volume.record?.accessModes.join()}) was mounted on ${nodes} at once`;
  const { node, inTable, containers } = holders[0]!;
  if (containers.length === 0) return `${headline}: a leftover mount on ${node.name}, with no writer there`;
  const hidden = inTable ? '' : `; on ${node.name} the mount lives on only inside the container`;
  if (!writeInTurn(volume, holders))
    return `${headline}, and pod ${podName(containers[0]!.pod)} still ran on ${node.name}${hidden}`;
  const pods = holders.flatMap((holder) => holder.containers.map(({ pod }) => podName(pod)));
  return `${headline}, with two live writers: ${[...new Set(pods)].join(' and ')}${hidden}`;
}
