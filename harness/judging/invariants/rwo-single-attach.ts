// The API shows a ReadWriteOnce volume attached to at most one node.
// https://kubernetes.io/docs/concepts/storage/persistent-volumes/#access-modes
//
// Nodes' volumesAttached and VolumeAttachments are judged apart: each comes in order on one watch, so neither needs a
// tolerance. volumesInUse is no evidence, as the node that waits for a volume lists it too.
import { isSingleNode } from '../world/queries.ts';
import type { Placement, VolumeState } from '../world/state.ts';
import type { Invariant } from './invariant.ts';

export const rwoSingleAttach: Invariant = {
  promise: 'The API shows a ReadWriteOnce volume attached to at most one node.',
  needs: ['node', 'volume'],
  watch(world, report) {
    const judge = (volume: VolumeState, clause: string, names: string[]) => {
      if (names.length < 2 || !isSingleNode(volume)) return;
      report.violated({
        clause,
        subject: { volumes: [volume], nodes: names.map((name) => world.node(name)) },
        message: `pv/${volume.name} (${volume.record?.accessModes.join()}) was attached to ${names.join(' and ')} at once, by ${clause}`,
      });
    };
    const judgeNodes = (isNew: (placement: Placement) => boolean) => {
      for (const volume of world.volumes.values()) {
        const attached = [...volume.placements.values()].filter(({ attachedAt }) => attachedAt !== undefined);
        if (!attached.some(isNew)) continue;
        const names = attached.sort((a, b) => a.attachedAt! - b.attachedAt!).map(({ node }) => node.name);
        judge(volume, 'volumesAttached', names);
      }
    };
    const judgeAttachments = (isNew: (attachment: { uid: string; since: number }) => boolean) => {
      const attached = [...world.attachments.values()].filter((each) => each.attached);
      for (const name of new Set(attached.filter(isNew).map(({ volume }) => volume))) {
        const volume = world.volumes.get(name);
        const nodes = new Set(attached.filter((each) => each.volume === name).map(({ node }) => node));
        if (volume) judge(volume, 'VolumeAttachments', [...nodes]);
      }
    };
    // A relist brings objects up to date one at a time, so what it changed is judged once it is over.
    const isRelisting = () => world.conditions.until('observer-blind') === Infinity;

    return {
      judges: {
        volume: (volume) => isSingleNode(volume) && [...volume.placements.values()].some(({ wasListed }) => wasListed),
      },
      on: {
        node({ t, record }) {
          if (!isRelisting()) judgeNodes(({ node, attachedAt }) => node.name === record.name && attachedAt === t);
        },
        attachment({ t, attachment }) {
          if (!isRelisting()) judgeAttachments(({ uid, since }) => uid === attachment.uid && since === t);
        },
        gap(gap) {
          if (gap.source !== 'api' || isRelisting()) return;
          judgeNodes(({ attachedAt }) => attachedAt! >= gap.since);
          judgeAttachments(({ since }) => since >= gap.since);
        },
      },
    };
  },
};
