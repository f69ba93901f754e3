// A runtime ends what it says that it has ended, answers in time, bears a repeat, and tells truly how each container ended.
// https://github.com/kubernetes/cri-api/blob/master/pkg/apis/runtime/v1/api.proto
//
// Only its own answer to a call that no rule caught counts. Its keeping of a stop's timeout is for
// grace-period-honoured to judge, and what it leaves on the node for nothing-outlives-pod.
import { together, type Invariant } from './invariant.ts';
import { accountsOfEnds } from './runtime-accounts.ts';
import { endingCalls } from './runtime-calls.ts';
import { exitCodes } from './runtime-exits.ts';
import { survivors } from './runtime-survivors.ts';

/** Go's last words. containerd passes on those of a shim, which takes no daemon with it. */
const PANIC = /^(panic|fatal error): /;

export const runtimeFollowsCri: Invariant = {
  promise: 'The container runtime stops, removes and reports containers as the CRI says.',
  needs: ['container', 'call', 'daemon'],
  watch(world, report) {
    const alive = survivors(world);
    /** By node, when its runtime last exited. */
    const downAt = new Map<string, number>();
    const ends = together(exitCodes(world, report, downAt), accountsOfEnds(world, report, downAt));
    return {
      judges: { pod: ({ calls }) => calls.get('StopPodSandbox')?.ended !== undefined },
      on: together(alive.on, endingCalls(world, report), ends, {
        daemon({ t, node, daemon, state }) {
          if (daemon === 'containerd' && state === 'down') downAt.set(node, t);
        },
        log({ node, unit, line }) {
          if (unit !== 'containerd' || !PANIC.test(line)) return;
          const message = `the runtime on ${node}, or a shim of it, crashed: ${line}`;
          report.violated({ clause: 'panicked', subject: { nodes: [world.node(node)] }, message, needs: [] });
        },
      }),
      obligations: alive.obligations,
    };
  },
};
