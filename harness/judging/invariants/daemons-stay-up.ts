// The kubelet, the runtime and the control plane restart, and a node ceases to be Ready, only when made to.
// They are made to by a fault in the history or, where someone else drives the cluster, by systemctl or a signal, which
// systemd's journal shows. Nothing shows who stopped a control-plane process, so only a fault excuses that. But none
// sends itself SIGKILL, and none has a memory limit: that comes from a person or from the host, and proves nothing.
import type { Daemon, EventOf } from '../../history/events.ts';
import { daemonName } from '../kubernetes/runtime.ts';
import { POD_WORKER_RETRY, RUNTIME_CHECK, SECOND } from '../kubernetes/timers.ts';
import { apiLostUntil } from '../world/queries.ts';
import type { NodeState } from '../world/state.ts';
import { API_LAG } from '../world/tolerances.ts';
import type { Invariant } from './invariant.ts';
import { unexplainedNotReady } from './not-ready.ts';

const ORDERED_TO_STOP = /^Stopping |code=killed, status=(9\/KILL|15\/TERM)|Deactivated successfully|: Succeeded/;
/** As a kubelet logs it from 1.21 on. */
const KILLED = /container finished" podID="?([0-9a-f]{32})"? .*exitCode=137/;
const OUT_OF_MEMORY = /OOM killer|oom-kill/;
/** The engine is asked about a node only once its agent has gone silent. */
const EXPLANATION_LAG = 2 * API_LAG;

/** These exit when they cannot renew their lease, which lasts 15 s (--leader-elect-lease-duration). */
const LEADERS: Daemon[] = ['kube-controller-manager', 'kube-scheduler'];
const LEASE = 15 * SECOND;

interface Exit {
  t: number;
  node: NodeState;
  daemon: Daemon;
  doubt?: string;
  /** Its explanation has had time to arrive. What happens later explains nothing. */
  settled?: boolean;
}

export const daemonsStayUp: Invariant = {
  promise: 'The kubelet, the runtime and the control plane do not exit by themselves.',
  needs: ['daemon', 'log'],
  watch(world) {
    const notReady = unexplainedNotReady(world);
    const pids = new Map<string, number | undefined>();
    const orderedAt = new Map<string, number>();
    const outOfMemoryAt = new Map<string, number>();
    /** By the name of the static pod. */
    const killedAt = new Map<string, number>();
    const lastWords = new Map<string, string>();
    /** The exits that no fault explains. The first of a crash loop stands until it has been judged. */
    const exits = new Map<string, Exit>();

    function isExplained({ t, node, daemon }: Exit): boolean {
      const key = `${node.name}/${daemon}`;
      const near = (at = -Infinity) => at >= t - EXPLANATION_LAG;
      if (near(outOfMemoryAt.get(key))) return false;
      if (near(orderedAt.get(key)) || node.conditions.until('node-off') >= t - POD_WORKER_RETRY) return true;
      if (LEADERS.includes(daemon)) return apiLostUntil(world, node) >= t - LEASE;
      // A kubelet that starts while the runtime is away exits, and systemd starts it again.
      const justStarted = node.kubeletRestartedAt >= t - POD_WORKER_RETRY;
      return daemon === 'kubelet' && justStarted && node.conditions.until('runtime-down') >= t - RUNTIME_CHECK;
    }

    function whyInDoubt({ t, node, daemon }: Exit): string | undefined {
      if (daemon === 'kubelet' || daemon === 'containerd') return undefined;
      if ((killedAt.get(`${daemon}-${node.name}`) ?? -Infinity) >= t - EXPLANATION_LAG) return 'after a SIGKILL';
      return node.conditions.until('kubelet-down') >= t ? 'with no kubelet to say how' : undefined;
    }

    function onDaemon({ t, daemon, state, pid, ...event }: EventOf<'daemon'>): void {
      const key = `${event.node}/${daemon}`;
      const before = pids.get(key);
      pids.set(key, state === 'down' ? undefined : pid);
      if (before === undefined || (state !== 'down' && before === pid)) return;
      const isFault = [...world.faults.values()].some(
        (fault) => fault.node === event.node && fault.daemons?.includes(daemon),
      );
      if (isFault || t - (exits.get(key)?.t ?? -Infinity) <= 2 * EXPLANATION_LAG) return;
      const lostLease = LEADERS.includes(daemon) && world.starvation.since(t - LEASE, t) > LEASE / 2;
      exits.set(key, { t, node: world.node(event.node), daemon, doubt: lostLease ? 'on a starved host' : undefined });
    }

    function onLog({ t, node, unit, line }: EventOf<'log'>): void {
      const killed = world.pods.get(KILLED.exec(line)?.[1] ?? '')?.record;
      if (killed) killedAt.set(killed.name, t);
      if (unit !== 'systemd') return void lastWords.set(`${node}/${unit}`, line);
      const key = `${node}/${/kubelet/i.test(line) ? 'kubelet' : 'containerd'}`;
      if (ORDERED_TO_STOP.test(line)) orderedAt.set(key, t);
      if (OUT_OF_MEMORY.test(line)) outOfMemoryAt.set(key, t);
    }

    /** What runs there when it is next observed has nothing to do with what ran before. */
    function forgetNode(node: string): void {
      for (const map of [pids, orderedAt, outOfMemoryAt, lastWords, exits])
        for (const key of map.keys()) if (key.startsWith(`${node}/`)) map.delete(key);
    }

    return {
      judges: { node: ({ daemons }) => daemons.size > 0 },
      on: {
        daemon: onDaemon,
        log: onLog,
        coverage({ node, observed }) {
          if (!observed) forgetNode(node);
        },
      },
      *obligations() {
        yield* notReady();
        for (const [key, exit] of exits) {
          if (!exit.settled && isExplained(exit)) {
            exits.delete(key);
            continue;
          }
          if (!exit.settled) exit.doubt ??= whyInDoubt(exit);
          exit.settled = world.now - exit.t > 2 * EXPLANATION_LAG;
          const words = () => (lastWords.has(key) ? `. Its last logged line: ${lastWords.get(key)}` : '');
          yield {
            key: `${key}/${exit.t}`,
            clause: exit.daemon,
            subject: { nodes: [exit.node] },
            since: exit.t,
            doubt: exit.doubt,
            allowed: EXPLANATION_LAG,
            message: () =>
              `${daemonName(world.runtime, exit.daemon)} on ${exit.node.name} exited without being made to${words()}`,
          };
        }
      },
    };
  },
};
