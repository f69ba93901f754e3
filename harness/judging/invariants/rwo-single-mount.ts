// A ReadWriteOnce volume is in use on at most one node: mounted, in whatever mount namespace, or open as a raw device.
// https://kubernetes.io/docs/concepts/storage/persistent-volumes/#access-modes
import type { EventOf } from '../../history/events.ts';
import { writersOf } from '../world/apply-mounts.ts';
import { holdersOf, type Holder } from '../world/holders.ts';
import { handleOf, isSingleNode, podName, releasesVolume, wasMounted } from '../world/queries.ts';
import type { VolumeState } from '../world/state.ts';
import { NODE_LAG, USE_LAG } from '../world/tolerances.ts';
import type { World } from '../world/world.ts';
import type { Finding, Invariant } from './invariant.ts';

/** The plugins whose volumes are a different thing on each node, whatever their access mode says. */
const NODE_LOCAL = ['hostPath', 'local'];

export const rwoSingleMount: Invariant = {
  promise: 'A ReadWriteOnce volume is mounted on at most one node.',
  needs: [],
  watch: (world, report) => ({
    judges: { volume: (volume) => isExclusive(volume) && wasMounted(volume) },
    on: {
      ledger(event) {
        const finding = writersInTurn(world, event);
        if (finding) report.violated(finding);
      },
    },
    endedBy: (event) => releasesVolume(world, event),
    *obligations() {
      for (const pair of overlaps(world)) {
        const volumes = [...new Set(pair.map(({ volume }) => volume))];
        const subject = { volumes, nodes: pair.map(({ node }) => node) };
        yield {
          key: `${pair[0].volume.name}/${pair[0].node.name}/${pair[1].node.name}`,
          clause: 'mounted',
          subject,
          needs: pair.map(sourceOf),
          weight: 'decisive',
          since: pair[1].since,
          allowed: pair.some((holder) => sourceOf(holder) === 'use') ? USE_LAG : NODE_LAG,
          message: () => describe(pair),
        };
        if (volumes.every(({ ledger }) => !ledger) && pair.every(({ containers }) => containers.length > 0)) {
          report.unchecked(subject, 'whether both nodes write to a doubly mounted volume whose pods keep no ledger');
        }
      }
    },
  }),
};

const isExclusive = (volume: VolumeState): boolean =>
  isSingleNode(volume) && !NODE_LOCAL.includes(volume.record!.plugin);

const sourceOf = ({ inTable, containers }: Holder) =>
  inTable ? 'mount' : containers.some(({ devices }) => devices.length > 0) ? 'container' : 'use';

/** Each two nodes that have one volume, the first to have it first. */
function* overlaps(world: World): Iterable<[Holder, Holder]> {
  const byHandle = new Map<string, VolumeState[]>();
  for (const volume of world.volumes.values()) {
    if (!isExclusive(volume)) continue;
    const handle = handleOf(volume);
    if (!byHandle.get(handle)?.push(volume)) byHandle.set(handle, [volume]);
  }
  for (const volumes of byHandle.values()) {
    if (volumes.length === 1 && volumes[0]!.placements.size < 2) continue;
    const holders: Holder[] = [];
    for (const volume of volumes) holders.push(...holdersOf(world, volume));
    if (holders.length < 2) continue;
    holders.sort((a, b) => a.since - b.since);
    for (const [index, first] of holders.entries()) {
      for (const second of holders.slice(index + 1)) if (second.node !== first.node) yield [first, second];
    }
  }
}

/** Lines that alternate prove two writers, whatever the other observers saw. */
function writersInTurn(world: World, event: EventOf<'ledger'>): Finding | undefined {
  const { volume, pods } = writersOf(world, event);
  if (!volume || !isExclusive(volume) || event.writers.length < 2) return undefined;
  const nodes = [...new Set(pods.flatMap(({ node }) => node ?? []))];
  if (nodes.length < 2) {
    const message = `pv/${volume.name} had ${event.writers.length} writers in turn`;
    const doubt = 'with a pod whose node is not known';
    return pods.length < event.writers.length
      ? { clause: 'mounted', subject: { volumes: [volume] }, message, doubt }
      : undefined;
  }
  const holders = holdersOf(world, volume).filter(({ node }) => nodes.includes(node));
  const first = holders.find(({ node }) => node === nodes[0]);
  const writers = `with two live writers: ${pods.map(podName).join(' and ')}${first ? whereHeld(first) : ''}`;
  const message = `${headline(volume, nodes)}, ${writers}`;
  return { clause: 'mounted', subject: { volumes: [volume], nodes }, message, amends: holders.length > 1 };
}

function describe(pair: [Holder, Holder]): string {
  const [first] = pair;
  const start = headline(first.volume, [first.node, pair[1].node]);
  const [container] = first.containers;
  if (container)
    return `${start}, and pod ${podName(container.pod)} still ran on ${first.node.name}${whereHeld(first)}`;
  if (first.uses.length > 0) return `${start}${whereHeld(first)}`;
  // The history may not say what a container holds.
  const mounts = [...first.volume.placements.get(first.node.name)!.mounts];
  if ([...first.node.containers.values()].some(({ name, pod }) => name && mounts.some(({ of }) => of?.pod === pod.uid)))
    return start;
  return `${start}: a leftover mount on ${first.node.name}, with no writer there`;
}

const headline = ({ name, record }: VolumeState, nodes: { name: string }[]): string =>
  `pv/${name} (${record?.accessModes.join()}) was mounted on ${nodes.map((node) => node.name).join(' and ')} at once`;

function whereHeld({ node, inTable, containers, uses: [use] }: Holder): string {
  if (containers.length > 0) return inTable ? '' : `; on ${node.name} the mount lives on only inside the container`;
  return use ? `; on ${node.name} process ${use.pid} (${use.command}) has it ${use.how}` : '';
}
