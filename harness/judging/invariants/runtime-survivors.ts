// What the runtime says that it has stopped or removed, or that has exited, has no process. Part of runtime-follows-cri.
import { killsOrphans } from '../kubernetes/runtime.ts';
import { SECOND } from '../kubernetes/timers.ts';
import { podLabel } from '../world/queries.ts';
import type { ContainerState } from '../world/state.ts';
import { API_LAG } from '../world/tolerances.ts';
import type { World } from '../world/world.ts';
import { seconds, type Check } from './invariant.ts';
import { ENDING_CALL } from './runtime-calls.ts';

/** A runtime waits for the first process. The others have been sent SIGKILL, and may have much memory to give back. */
const LAST_EXITS = 10 * SECOND;

export function survivors(world: World): Required<Pick<Check, 'on' | 'obligations'>> {
  const claims = new Map<ContainerState, { t: number; what: string }>();

  function note(container: ContainerState, t: number, what: string): void {
    // One that is still being started is not yet the runtime's to stop.
    if (!claims.has(container) && container.startedAt < t - API_LAG) claims.set(container, { t, what });
  }

  /** Its pod has a sandbox with a process, or it is ephemeral and may have joined another container. */
  const mayLeaveOrphans = ({ pod, sandboxId, spec }: ContainerState) =>
    !killsOrphans(world.runtime) && (spec === undefined || pod.containers.some(({ id }) => id === sandboxId));

  return {
    on: {
      call({ t, node, method, stage, container: id, effect, rule }) {
        if (stage !== 'end' || !effect || rule !== undefined || id === undefined || !ENDING_CALL.test(method)) return;
        for (const each of world.node(node).containers.values()) {
          if (each.id !== id && each.sandboxId !== id) continue;
          if (method.startsWith('Remove') || !mayLeaveOrphans(each)) note(each, t, `answered OK to ${method}`);
        }
      },
      exit({ t, node, container: id }) {
        const container = world.node(node).containers.get(id);
        if (container && !mayLeaveOrphans(container)) note(container, t, 'said that it had exited');
      },
    },
    *obligations() {
      for (const [container, { t, what }] of claims) {
        const { id, name, pod, node } = container;
        if (node.containers.get(id) !== container) {
          claims.delete(container);
          continue;
        }
        yield {
          key: id,
          clause: 'still-running',
          subject: { pods: [pod], container },
          since: t,
          allowed: LAST_EXITS,
          message: () =>
            `${name === undefined ? 'the sandbox' : `container ${name}`} of ${podLabel(pod)} still ran ${seconds(world.now - t)} after the runtime ${what}`,
        };
      }
    },
  };
}
