// What the runtime says of a container's end, against what the node saw of it. Part of runtime-follows-cri.
import type { EventOf } from '../../history/events.ts';
import { CRI_O_LOST_CODE } from '../kubernetes/runtime.ts';
import { SECOND } from '../kubernetes/timers.ts';
import { podLabel } from '../world/queries.ts';
import type { PodState } from '../world/state.ts';
import { API_LAG } from '../world/tolerances.ts';
import type { World } from '../world/world.ts';
import { seconds, type Listeners, type Reporter } from './invariant.ts';
import { isUnknown } from './runtime-exits.ts';

/** conmon syncs the container's log before it writes the file by which CRI-O dates the end. */
const DATING_SLACK = 30 * SECOND;
/** CRI-O waits about this long for that file. */
const WAIT_FOR_CONMON = 4 * SECOND;
/** CRI-O dates the end afresh when it is asked to stop what has ended. */
const REDATING_CALLS = ['StopContainer', 'StopPodSandbox'];

/** Of a failed start or a lost code, the runtime admits that it does not describe the process. */
const isOfTheProcess = (exit: EventOf<'exit'>): boolean => !isUnknown(exit) && exit.reason !== 'StartError';

const wasStoppedSince = ({ calls }: PodState, t: number): boolean =>
  REDATING_CALLS.some((method) => {
    const { begun, ended } = calls.get(method) ?? {};
    return [begun, ended].some((call) => call !== undefined && call.t >= t);
  });

export function accountsOfEnds(world: World, report: Reporter, downAt: ReadonlyMap<string, number>): Listeners {
  function about({ node, pod: uid, container: id }: EventOf<'exit' | 'reaped'>) {
    const pod = world.pods.get(uid);
    const container = pod?.containers.find((each) => each.id === id);
    const exits = pod?.progress.runs.get(id)?.exits ?? [];
    const said = exits.at(-1);
    if (!pod || !said || !isOfTheProcess(said)) return undefined;
    // A node that loses power may not have written the exit down.
    if (world.node(node).conditions.until('node-off') > (container?.startedAt ?? pod.firstSeenAt)) return undefined;
    const label = `container ${container?.name ?? id} of ${podLabel(pod)}`;
    return { pod, container, exits, said, label, down: downAt.get(node) ?? -Infinity };
  }

  return {
    reaped(reaped) {
      const run = about(reaped);
      // An answer that was right and has changed is `exit-changed`.
      if (!run || run.exits.some(({ exitCode }) => exitCode === reaped.exitCode)) return;
      const { pod, container, said, label, down } = run;
      const { startedAt, diedAt = said.t } = container ?? {};
      const mayBeLost = said.exitCode === CRI_O_LOST_CODE;
      // A runtime that is cut off in the middle of a start, or of an exit, cannot know. A brief run has neither time.
      const wasCutOff =
        startedAt === undefined
          ? down >= pod.firstSeenAt
          : [startedAt, diedAt].some((t) => Math.abs(down - t) <= API_LAG);
      if (mayBeLost && wasCutOff) return;
      const isStarved = mayBeLost && world.starvation.since(said.t - WAIT_FOR_CONMON, said.t) > API_LAG;
      report.violated({
        clause: 'exit-untrue',
        subject: { pods: [pod], container },
        message: `the runtime said that ${label} had exited with ${said.exitCode}, although its process exited with ${reaped.exitCode}`,
        doubt: isStarved ? 'on a starved host' : undefined,
      });
    },
    exit(exit) {
      const run = about(exit);
      if (!run?.container || run.exits.length > 1 || exit.ageMs === undefined) return;
      const { pod, container, label, down } = run;
      const { startedAt, diedAt = exit.t } = container;
      const dated = exit.t - exit.ageMs;
      // The agent sees a start and an end late if anything, so its own delay cannot make either of these true.
      const [early, late] = [startedAt - dated, dated - diedAt];
      const isRedated = exit.ageMs >= 0 && (down >= diedAt - API_LAG || wasStoppedSince(pod, diedAt - API_LAG));
      if (early <= DATING_SLACK && (late <= DATING_SLACK || isRedated)) return;
      const when =
        early > 0 ? `${seconds(early)} before it was seen running` : `${seconds(late)} after its last process`;
      report.violated({
        clause: 'end-misdated',
        subject: { pods: [pod], container },
        message: `the runtime dated the end of ${label} ${when}`,
        doubt: late > 0 && world.starvation.since(diedAt, exit.t) > API_LAG ? 'on a starved host' : undefined,
      });
    },
  };
}
