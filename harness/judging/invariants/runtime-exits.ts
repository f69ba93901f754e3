// The runtime knows how each container exited, and goes on saying the same. Part of runtime-follows-cri.
import type { EventOf } from '../../history/events.ts';
import { podLabel } from '../world/queries.ts';
import { API_LAG } from '../world/tolerances.ts';
import type { World } from '../world/world.ts';
import type { Listeners, Reporter } from './invariant.ts';

/** containerd says so by its reason, and CRI-O by -1. CRI-O's 255 looks like a program's own. */
export const isUnknown = ({ exitCode, reason }: EventOf<'exit'>): boolean => reason === 'Unknown' || exitCode < 0;

export function exitCodes(world: World, report: Reporter, downAt: ReadonlyMap<string, number>): Listeners {
  return {
    exit(exit) {
      const pod = world.pod(exit.pod);
      const before = pod.progress.runs.get(exit.container)?.exits.at(-2);
      const container = pod.containers.find(({ id }) => id === exit.container);
      const label = `container ${container?.name ?? exit.container} of ${podLabel(pod)}`;
      const subject = { pods: [pod], container };
      // A node that loses power may not have written the exit down.
      if (world.node(exit.node).conditions.until('node-off') > (before?.t ?? container?.startedAt ?? Infinity)) return;
      // A code that was not known may be found. containerd may hear of a process's end before it knows that its start failed.
      if (before && before.exitCode !== exit.exitCode && !isUnknown(before) && exit.reason !== 'StartError') {
        const message = `the runtime said that ${label} had exited with ${before.exitCode}, and then with ${exit.exitCode}`;
        return report.violated({ clause: 'exit-changed', subject, message });
      }
      if (before || !container || container.lost || !isUnknown(exit)) return;
      const { startedAt, diedAt = exit.t } = container;
      // A runtime that is cut off in the middle of a start, or of an exit, cannot know.
      const down = downAt.get(exit.node) ?? -Infinity;
      if (down >= diedAt - API_LAG || Math.abs(down - startedAt) <= API_LAG) return;
      const message = `the runtime lost the exit code of ${label}, and gave ${exit.exitCode}${exit.reason ? ` (${exit.reason})` : ''}`;
      // CRI-O waits only a few seconds for conmon to write the code down.
      const doubt =
        exit.exitCode < 0 && world.starvation.since(diedAt, exit.t) > API_LAG ? 'on a starved host' : undefined;
      report.violated({ clause: 'exit-lost', subject, message, doubt });
    },
  };
}
