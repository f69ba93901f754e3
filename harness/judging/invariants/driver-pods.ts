// A driver's containers do not crash, and its provisioner forgets no volume that may exist. Part of driver-follows-spec.
// https://github.com/kubernetes-csi/external-provisioner#csi-error-and-timeout-handling
import type { EventOf } from '../../history/events.ts';
import { isFinalError } from '../kubernetes/csi-codes.ts';
import { SIDECAR_BACKOFF, STATUS_PERIOD } from '../kubernetes/timers.ts';
import { podLabel } from '../world/queries.ts';
import type { Call } from '../world/state.ts';
import type { World } from '../world/world.ts';
import { REACTION } from './controller-check.ts';
import { seconds, type Check, type Finding } from './invariant.ts';

/** A panic of Go's, SIGABRT and SIGSEGV. A sidecar that loses its socket or its lease exits with another. */
const CRASHES = [2, 134, 139];

const ofDriver = (driver: string): Finding['driverFault'] => ({ driver, leaves: 'nothing', stands: () => false });

export function crashOf(world: World, { pod: uid, container: id, exitCode }: EventOf<'exit'>): Finding | undefined {
  if (!CRASHES.includes(exitCode)) return undefined;
  const driver = [...world.drivers.values()].find(({ plugins }) => plugins.some(({ pods }) => pods.includes(uid)));
  const container = world.pods.get(uid)?.containers.find((each) => each.id === id);
  // A Go program that is its container's first process exits 2 on a SIGTERM that it does not handle.
  if (!driver || !container || container.firstStop || container.lost) return undefined;
  if (container.node.conditions.until('node-off') >= container.startedAt) return undefined;
  return {
    clause: 'crashed',
    subject: { pods: [container.pod], container },
    message: `container ${container.name} of ${podLabel(container.pod)} crashed, with exit code ${exitCode}`,
    driverFault: ofDriver(driver.name),
  };
}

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
            driverFault: ofDriver(driverName),
            message: () =>
              `CreateVolume for ${name} ended with ${code} ${seconds(world.now - t)} ago, and no repeat, PersistentVolume or DeleteVolume has followed`,
          };
      }
    },
  };
}
