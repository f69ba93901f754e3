// A stop or a removal is answered, and does not fail for having been done already. Part of runtime-follows-cri.
import { POD_WORKER_RETRY, RUNTIME_REQUEST, SECOND } from '../kubernetes/timers.ts';
import { podLabel } from '../world/queries.ts';
import type { Call, PodState } from '../world/state.ts';
import { API_LAG } from '../world/tolerances.ts';
import type { World } from '../world/world.ts';
import { seconds, type Listeners, type Reporter } from './invariant.ts';

export const ENDING_CALL = /^(Stop|Remove)(Container|PodSandbox)$/;

/** The kubelet gives up then, by a timer that it started before the call was seen. */
const PATIENCE = RUNTIME_REQUEST - API_LAG;
const KEPT_PER_POD = 64;
/** The caller left, or the runtime was not reached. */
const NO_ANSWER = ['Canceled', 'DeadlineExceeded', 'Unavailable'];
/** As a runtime begins a plugin's error, and as libcni words it from 1.0. A long message keeps only its start and its end. */
const OF_CNI_PLUGIN = /destroy network|network teardown|plugin type=/;

interface Calls {
  /** By the call's id. */
  open: Map<string, Call>;
  /** When each method first succeeded for each container or sandbox. */
  doneAt: Map<string, number>;
}

export function endingCalls(world: World, report: Reporter): Listeners {
  const byPod = new WeakMap<PodState, Calls>();
  /** By node, when a fault last began or ended. */
  const faultedAt = new Map<string, number>();

  /** A fault on a mount or a CNI plugin leaves no mark on the call that it holds up. */
  function isDisturbed({ t, node }: Call): boolean {
    const { conditions } = world.node(node);
    const awayUntil = Math.max(conditions.until('runtime-down'), conditions.until('node-off'));
    return (
      awayUntil >= t - POD_WORKER_RETRY ||
      (faultedAt.get(node) ?? -Infinity) >= t ||
      [...world.faults.values()].some((fault) => fault.node === node)
    );
  }

  function judgeDuration(pod: PodState, begun: Call, { t, method, container, timeout = 0 }: Call): void {
    if (t - begun.t < PATIENCE + timeout * SECOND) return;
    // No runtime can answer while a frozen or blocked process outlives SIGKILL, and CRI-O may be giving it grace.
    const awaited = pod.containers.filter((each) => each.id === container || each.sandboxId === container);
    if (awaited.some(({ name, diedAt = t }) => name !== undefined && diedAt > t - PATIENCE / 2)) return;
    const allowed = method === 'StopContainer' ? `, which allowed ${timeout} s` : '';
    report.violated({
      clause: 'unanswered',
      subject: { pods: [pod] },
      doubt: world.starvation.since(begun.t, t) > PATIENCE / 2 ? 'on a starved host' : undefined,
      message: `for ${seconds(t - begun.t)} the runtime did not answer ${method} for ${container} of ${podLabel(pod)}${allowed}`,
    });
  }

  function judgeRepeat(
    pod: PodState,
    { method, container, code = 'OK', message = '' }: Call,
    isRemoved: boolean,
  ): void {
    if (code === 'OK' || NO_ANSWER.includes(code) || OF_CNI_PLUGIN.test(message)) return;
    // The CRI does not say what a stop answers once the thing has been removed.
    if ((isRemoved || code === 'NotFound') && method.startsWith('Stop')) return;
    report.violated({
      clause: 'not-idempotent',
      subject: { pods: [pod] },
      message: `the runtime answered OK to ${method} for ${container} of ${podLabel(pod)}, and ${code} to a repeat: ${message}`,
    });
  }

  return {
    fault: ({ t, node = '' }) => void faultedAt.set(node, t),
    call(call) {
      const { t, id, method, stage, container, effect, rule } = call;
      const pod = ENDING_CALL.test(method) ? world.pods.get(call.pod ?? '') : undefined;
      if (!pod || container === undefined) return;
      const { open, doneAt } = byPod.get(pod) ?? byPod.set(pod, { open: new Map(), doneAt: new Map() }).get(pod)!;
      if (stage === 'begin') keep(open, id, call);
      const begun = open.get(id);
      if (stage !== 'end' || !begun) return;
      open.delete(id);
      const key = `${method}/${container}`;
      const firstAt = doneAt.get(key) ?? Infinity;
      if (effect && firstAt === Infinity) keep(doneAt, key, t);
      if (rule !== undefined || isDisturbed(begun)) return;
      judgeDuration(pod, begun, call);
      // After a reboot there may be more to undo, and no network yet.
      if (firstAt >= begun.t || firstAt <= world.node(call.node).bootedAt) return;
      judgeRepeat(pod, call, doneAt.has(key.replace('Stop', 'Remove')));
    },
  };
}

function keep<Value>(map: Map<string, Value>, key: string, value: Value): void {
  if (map.set(key, value).size > KEPT_PER_POD) map.delete(map.keys().next().value!);
}
