// A driver's containers do not crash. Part of driver-follows-spec.
import type { EventOf } from '../../history/events.ts';
import { podLabel } from '../world/queries.ts';
import type { World } from '../world/world.ts';
import { passingFault, type Finding } from './invariant.ts';

/** A panic of Go's, SIGABRT and SIGSEGV. A sidecar that loses its socket or its lease exits with another. */
const CRASHES = [2, 134, 139];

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
    driverFault: passingFault(driver.name),
  };
}
