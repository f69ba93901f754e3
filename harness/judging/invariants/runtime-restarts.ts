// A runtime that starts again takes up the containers that ran on without it, and kills none. Part of stop-has-a-cause.
// https://github.com/containerd/containerd/blob/main/containerd.service, which leaves shims running for that
import { SECOND } from '../kubernetes/timers.ts';
import { podLabel } from '../world/queries.ts';
import type { ContainerState } from '../world/state.ts';
import { API_LAG } from '../world/tolerances.ts';
import type { World } from '../world/world.ts';
import { seconds, type Check } from './invariant.ts';
import { diedOfOom } from './oom-kills.ts';
import { STATUS_DEADLINE } from './pod-status.ts';
import { exitOf, SIGKILLED } from './stops.ts';

/** containerd allows a shim 5 s to answer, and then 5 s to be cleaned up. */
const RECOVERY = 10 * SECOND;

export function killsOnRecovery(world: World): Required<Pick<Check, 'on' | 'obligations'>> {
  /** By node: the runtime's latest absence, and the latest fault that was not about it. */
  const absences = new Map<string, { from: number; until: number }>();
  const otherFaultAt = new Map<string, number>();
  /** With when the runtime came back. */
  const deaths = new Map<ContainerState, number>();

  return {
    on: {
      fault({ t, node = '', daemons }) {
        if (!daemons?.includes('containerd')) otherFaultAt.set(node, t);
      },
      daemon({ t, node, daemon, state }) {
        if (daemon !== 'containerd') return;
        const absence = absences.get(node);
        if (state === 'down' && absence?.until !== Infinity) absences.set(node, { from: t, until: Infinity });
        if (state === 'running' && absence?.until === Infinity) absence.until = t;
      },
      container({ t, node, id, pod, gone }) {
        const absence = gone && absences.get(node);
        if (!absence || t < absence.until || t > absence.until + RECOVERY) return;
        const container = world.pods.get(pod)?.containers.find((each) => each.id === id);
        // One whose start was cut off is cleaned up.
        const isSettled = container && container.startedAt < absence.from - API_LAG;
        if (isSettled && (otherFaultAt.get(node) ?? -Infinity) < absence.from) deaths.set(container, absence.until);
      },
    },
    *obligations() {
      for (const [container, returnedAt] of deaths) {
        const { id, name, pod, diedAt = 0 } = container;
        if (world.now - diedAt > STATUS_DEADLINE) deaths.delete(container);
        if (!wasKilledUnasked(container)) continue;
        yield {
          key: `${id}/recovery`,
          clause: 'killed-by-runtime',
          subject: { pods: [pod], container },
          since: diedAt,
          allowed: API_LAG,
          message: () =>
            `${name === undefined ? 'the sandbox' : `container ${name}`} of ${podLabel(pod)} was killed ${seconds(diedAt - returnedAt)} after the runtime came back, and nobody had asked for that`,
        };
      }
    },
  };
}

/** A sandbox never exits by itself, and can take its containers with it. */
function wasKilledUnasked(container: ContainerState): boolean {
  const { id, name, pod, sandbox, lost, firstStop, sandboxStoppedAt } = container;
  if (lost || firstStop || sandboxStoppedAt !== undefined || pod.deletions.length > 0) return false;
  if (name === undefined) return true;
  const { exitCode, reason } = exitOf(container) ?? {};
  const isKilled = exitCode === SIGKILLED || reason === 'Unknown';
  return isKilled && reason !== 'OOMKilled' && !diedOfOom(pod, id) && sandbox?.diedAt === undefined;
}
