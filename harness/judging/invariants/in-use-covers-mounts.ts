// A node reports a volume in use before it mounts it, and does not report it released while it still has it mounted.
// The attach-detach controller takes a volume's absence from the node's status.volumesInUse as leave to detach it.
import { handleOf, releasable, releasesVolume } from '../world/queries.ts';
import type { Placement, VolumeState } from '../world/state.ts';
import { API_LAG } from '../world/tolerances.ts';
import type { Invariant, Obligation } from './invariant.ts';

export const inUseCoversMounts: Invariant = {
  promise: 'A node keeps a volume in status.volumesInUse for as long as it has it mounted.',
  needs: ['node', 'mount'],
  watch: (world, report) => ({
    judges: {
      volume: ({ placements }) =>
        [...placements.values()].some(({ wasListed, mountedAt }) => wasListed && mountedAt > -Infinity),
    },
    on: {
      volume(event) {
        if (event.volume.uniqueName !== undefined) return;
        const volumes = [world.volume(event.volume.name)];
        report.unchecked({ volumes }, `volumesInUse, for volumes of the ${event.volume.plugin} plugin`);
      },
    },
    endedBy: (event) => event.kind === 'node' || releasesVolume(world, event),
    *obligations() {
      for (const volume of world.volumes.values()) {
        for (const placement of volume.placements.values()) {
          const { node, mountedAt, releasedAt } = placement;
          if (releasedAt === undefined) yield* unlisted(volume, placement);
          if (releasedAt === undefined || releasable(placement).length === 0) continue;
          yield {
            key: `${volume.name}/${node.name}`,
            clause: 'released',
            subject: { volumes: [volume], nodes: [node] },
            since: Math.max(releasedAt, mountedAt),
            allowed: API_LAG,
            message: () => `${node.name} reported pv/${volume.name} released while it still had it mounted`,
          };
        }
      }
    },
  }),
};

/** The kubelet mounts a volume that needs attaching only once the API has it in use. */
function* unlisted(volume: VolumeState, { node, mounts, mountedAt, attachedAt }: Placement): Iterable<Obligation> {
  if (attachedAt === undefined || mounts.size === 0 || node.record!.inUse.includes(handleOf(volume))) return;
  if (![...mounts].some(({ isNamed }) => isNamed)) return;
  yield {
    key: `${volume.name}/${node.name}/unlisted`,
    clause: 'unlisted',
    subject: { volumes: [volume], nodes: [node] },
    since: Math.max(attachedAt, mountedAt),
    allowed: API_LAG,
    message: () => `${node.name} had pv/${volume.name} mounted without having reported it in use`,
  };
}
