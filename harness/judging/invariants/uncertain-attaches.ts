// When the controller may undo an attach that failed or had no answer. Part of attachment-tells-truth.
// It takes such a volume to be mounted (AddVolumeNode in pkg/controller/volume/attachdetach) until the Node is next updated.
import type { EventOf } from '../../history/events.ts';
import { CSI_TIMEOUT, NODE_STATUS_REPORT } from '../kubernetes/timers.ts';
import type { AttachmentState, Placement, VolumeState } from '../world/state.ts';
import type { World } from '../world/world.ts';
import { CACHE_LAG, REACTION } from './controller-check.ts';
import { mayHaveRestartedSince } from './stored-queries.ts';

export class UncertainAttaches {
  readonly #world: World;
  /** When its Node first changed after the controller had given up. A heartbeat is not recorded. */
  readonly #nodeChangedAt = new WeakMap<Placement, number>();
  /** When the controller manager last exited. In another's cluster that need not have been the leader. */
  #exitedAt = -Infinity;

  constructor(world: World) {
    this.#world = world;
  }

  noteDaemon({ t, daemon, state }: EventOf<'daemon'>): void {
    if (daemon === 'kube-controller-manager' && state === 'down' && !this.#world.existing) this.#exitedAt = t;
  }

  noteNode({ t, record }: EventOf<'node'>): void {
    for (const asked of this.#world.attachments.values()) {
      if (asked.attached || asked.node !== record.name) continue;
      const placement = this.#world.volumes.get(asked.volume)?.placements.get(asked.node);
      if (placement && this.#heardAt(asked, placement) === Infinity) this.#nodeChangedAt.set(placement, t);
    }
  }

  /** Of a VolumeAttachment that is still not attached: when the first wait for it is over, and when a detach can begin. */
  of({ name }: VolumeState, placement: Placement): { firstEndsAt: number; detachableAt: number } | undefined {
    const asked = [...this.#world.attachments.values()].find(
      (each) => !each.attached && each.volume === name && each.node === placement.node.name,
    );
    if (!asked) return undefined;
    return {
      firstEndsAt: asked.since + (asked.failed ? 0 : CSI_TIMEOUT),
      detachableAt: Math.min(this.#heardAt(asked, placement), this.#givenUpAt(asked, placement) + NODE_STATUS_REPORT),
    };
  }

  /** Infinity unless the Node has changed so much later that the controller must have had it in that order. */
  #heardAt(asked: AttachmentState, placement: Placement): number {
    const changedAt = this.#nodeChangedAt.get(placement) ?? -Infinity;
    return changedAt > this.#givenUpAt(asked, placement) + CACHE_LAG ? changedAt : Infinity;
  }

  /** A new controller finds the VolumeAttachment once it leads, and is as uncertain of it. */
  #givenUpAt(asked: AttachmentState, placement: Placement): number {
    return Math.max(this.#endedAt(asked, placement), this.#world.conditions.until('controllers-down') + REACTION);
  }

  /** When the controller's last wait is over. */
  #endedAt({ since, failed }: AttachmentState, { abandonedAt = Infinity }: Placement): number {
    if (failed) return since;
    // For as long as a pod wants the volume, one wait follows another.
    const isFirstWait = abandonedAt < since + CSI_TIMEOUT && !mayHaveRestartedSince(this.#world, since);
    const lastWantedAt = Math.max(since, abandonedAt);
    const timeoutAt = (isFirstWait ? since : lastWantedAt) + CSI_TIMEOUT;
    return this.#exitedAt >= lastWantedAt ? Math.min(this.#exitedAt, timeoutAt) : timeoutAt;
  }
}
