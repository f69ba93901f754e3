// The API shows a ReadWriteOnce volume attached to at most one node.
// https://kubernetes.io/docs/concepts/storage/persistent-volumes/#access-modes
//
// Nodes' volumesAttached and VolumeAttachments are judged apart: each comes in order on one watch, so neither needs a
// tolerance. volumesInUse is no evidence, as the node that waits for a volume lists it too.
import { isSingleNode } from '../world/queries.ts';
import type { VolumeState } from '../world/state.ts';
import type { Invariant } from './invariant.ts';

export const rwoSingleAttach: Invariant = {
  id: 'rwo-single-attach',
  watch(world, report) {
    const judge = (volume: VolumeState, clause: string, names: string[]) => {
      if (names.length < 2 || !isSingleNode(volume)) return;
      report.violated({
        clause,
        subject: { volumes: [volume], nodes: names.map((name) => world.node(name)) },
        message: `pv/${volume.name} (${volume.record?.accessModes.join()}) was attached to ${names.join(' and ')} at once, by ${clause}`,
      });
    };
    return {
      on(event) {
        // A relist brings objects up to date one at a time.
        if (event.kind !== 'node' && event.kind !== 'attachment') return;
        if (world.conditions.until('observer-blind') === Infinity) return;
        if (event.kind === 'node') {
          for (const volume of world.volumes.values()) {
            if (volume.placements.get(event.record.name)?.attachedAt !== event.t) continue;
            const attached = [...volume.placements.values()].filter(({ attachedAt }) => attachedAt !== undefined);
            attached.sort((a, b) => a.attachedAt! - b.attachedAt!);
            judge(
              volume,
              'volumesAttached',
              attached.map(({ node }) => node.name),
            );
          }
          return;
        }
        const volume = world.volumes.get(event.attachment.volume);
        const current = world.attachments.get(event.attachment.uid);
        if (!volume || !current?.attached || current.since !== event.t) return;
        const attached = [...world.attachments.values()].filter((each) => each.volume === volume.name && each.attached);
        judge(volume, 'VolumeAttachments', [...new Set(attached.map(({ node }) => node))]);
      },
    };
  },
};
