// A driver's provisioner forgets no volume that may exist. Part of driver-follows-spec.
// https://github.com/kubernetes-csi/external-provisioner#csi-error-and-timeout-handling
import { isFinalError } from '../kubernetes/csi-codes.ts';
import { SIDECAR_BACKOFF, STATUS_PERIOD } from '../kubernetes/timers.ts';
import type { Call } from '../world/state.ts';
import type { World } from '../world/world.ts';
import { REACTION } from './controller-check.ts';
import { passingFault, seconds, type Check } from './invariant.ts';

/** A CreateVolume that succeeded, or may have, is repeated until the volume has a PersistentVolume or is deleted. */
export function leakedVolumes(world: World): Required<Pick<Check, 'on' | 'obligations'>> {
  /** By the name that was asked for, which its PersistentVolume will have. */
  const unaccounted = new Map<string, Call>();
  return {
    on: {
      call(call) {
        const { method, stage, driver, requested = '', handle, code, effect } = call;
        if (driver === undefined || stage === 'caught') return;
        if (method === 'DeleteVolume')
          for (const [name, each] of unaccounted) if (each.handle === handle) unaccounted.delete(name);
        if (method !== 'CreateVolume') return;
        unaccounted.delete(requested);
        const mayExist = stage === 'end' && effect !== false && !isFinalError(code);
        if (mayExist && !world.volumes.get(requested)?.record) unaccounted.set(requested, call);
      },
      volume: ({ volume }) => void unaccounted.delete(volume.name),
    },
    *obligations() {
      for (const [name, { t, driver: driverName = '', node, code }] of unaccounted) {
        // Only the provisioner's memory has it once the claim has gone, so a restart may forget it.
        const driver = world.drivers.get(driverName);
        const lostAt = Math.max(
          driver?.conditions.until('controller-away') ?? Infinity,
          driver?.missedUntil.get(undefined) ?? -Infinity,
          ...[world, world.node(node)].map(({ conditions }) => conditions.until('observer-blind')),
        );
        if (lostAt >= t - STATUS_PERIOD) unaccounted.delete(name);
        else if (world.now - t > STATUS_PERIOD)
          yield {
            key: `${name}/leaked`,
            clause: 'volume-leaked',
            subject: { nodes: [world.node(node)] },
            since: t,
            allowed: SIDECAR_BACKOFF + REACTION,
            wait: 'move',
            driverFault: passingFault(driverName),
            message: () =>
              `CreateVolume for ${name} ended with ${code} ${seconds(world.now - t)} ago, and no repeat, PersistentVolume or DeleteVolume has followed`,
          };
      }
    },
  };
}
