// A VolumeAttachment does not outlast its node or its volume, nor its deletion by long. Part of attachment-tells-truth.
// https://kubernetes.io/docs/concepts/cluster-administration/node-shutdown/#storage-force-detach-on-timeout
import { ATTACH_RESYNC, FORCE_DETACH } from '../kubernetes/timers.ts';
import { handleOf, podsNeeding } from '../world/queries.ts';
import type { AttachmentState, VolumeState } from '../world/state.ts';
import type { World } from '../world/world.ts';
import { REACTION } from './controller-check.ts';
import { seconds, type Obligation } from './invariant.ts';
import { mayHaveRestartedSince } from './stored-queries.ts';
import { LONGEST_VOLUME_FAILURE } from './suspensions.ts';

export function strandedAttachments(world: World): () => Iterable<Obligation> {
  /** By uid. The world forgets a volume soon after it has gone. */
  const known = new Map<string, { volume: VolumeState; strandedAt?: number }>();
  return function* () {
    for (const uid of known.keys()) if (!world.attachments.has(uid)) known.delete(uid);
    for (const attachment of world.attachments.values()) {
      const { uid, node } = attachment;
      const volume = known.get(uid)?.volume ?? world.volumes.get(attachment.volume);
      if (!volume?.record) continue;
      if (attachment.terminating && attachment.detachFailed) yield stuckDetach(world, attachment, volume);
      const loss = lossOf(world, attachment, volume);
      const strandedAt = loss && (known.get(uid)?.strandedAt ?? world.now);
      known.set(uid, { volume, strandedAt });
      if (strandedAt === undefined) continue;
      // A node that has gone never says that it has unmounted, and a new controller counts its six minutes afresh.
      const wait = REACTION + (loss === 'node' ? FORCE_DETACH : 0);
      const since = Math.max(strandedAt, world.conditions.until('controllers-down')) + wait;
      if (world.now < since) continue;
      yield {
        key: `${uid}/stranded`,
        clause: 'attachment-left',
        subject: { volumes: [volume], nodes: [] },
        since,
        allowed: ATTACH_RESYNC + REACTION,
        wait: 'move',
        message: () => `the VolumeAttachment of pv/${volume.name} to ${node} was not deleted, though its ${loss} was`,
      };
    }
  };
}

/** Its attacher is there, as it has reported an error. The driver's absence from that node holds up no detach. */
const stuckDetach = (
  world: World,
  { uid, node, since, terminatingAt = since }: AttachmentState,
  volume: VolumeState,
): Obligation => ({
  key: `${uid}/stuck`,
  clause: 'detach-stuck',
  subject: { volumes: [volume], nodes: [] },
  since: terminatingAt,
  allowed: LONGEST_VOLUME_FAILURE,
  wait: 'move',
  needs: ['attachment', 'call'],
  message: () =>
    `the VolumeAttachment of pv/${volume.name} to ${node} still had a detachError ${seconds(world.now - terminatingAt)} after its deletion`,
});

function lossOf(world: World, attachment: AttachmentState, volume: VolumeState): 'node' | 'volume' | undefined {
  const node = world.nodes.get(attachment.node);
  if (attachment.terminating || !node || (!node.isGone && volume.goneAt === undefined)) return undefined;
  // A new controller cannot tell what an attachment is of without its PersistentVolume.
  if (volume.goneAt !== undefined && mayHaveRestartedSince(world, volume.goneAt)) return undefined;
  if (podsNeeding(world, volume, node).length > 0 || node.record?.inUse.includes(handleOf(volume))) return undefined;
  return node.isGone ? 'node' : 'volume';
}
