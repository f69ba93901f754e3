// The order within a stop, whatever its cause: the preStop hook, then the signal, and a sidecar's after the others'.
// https://kubernetes.io/docs/concepts/workloads/pods/pod-lifecycle/#pod-termination-flow
// https://kubernetes.io/docs/concepts/containers/container-lifecycle-hooks/#hook-handler-execution
import { promises } from '../kubernetes/promises.ts';
import { MINIMUM_GRACE, SECOND } from '../kubernetes/timers.ts';
import { isPodWide } from '../world/endings.ts';
import { awaitedBy, podLabel } from '../world/queries.ts';
import type { ContainerState } from '../world/state.ts';
import { API_LAG, NODE_LAG } from '../world/tolerances.ts';
import type { World } from '../world/world.ts';
import { gracesOf } from './grace-by-cause.ts';
import { seconds, type Obligation } from './invariant.ts';
import { leastEnd, REACTION } from './stops.ts';

/** One container's stop, as its cause frames it. */
export interface Termination {
  /** The earliest that it can have begun. */
  from: number;
  /** When the kubelet has to know of it, if it must act. */
  dueAt?: number;
  /** The earliest that its grace can end. */
  until: number;
  isPodWide: boolean;
  /** What a finding rests on, where that is not the usual. */
  evidence?: Pick<Obligation, 'needs' | 'doubt'>;
}

export function terminationByEnding(container: ContainerState): Termination | undefined {
  const graces = gracesOf(container);
  if (graces.length === 0) return undefined;
  const dueAt = Math.min(...graces.map((each) => each.dueAt ?? Infinity));
  return {
    from: Math.min(...graces.map(({ ending }) => (ending.isLate ? -Infinity : ending.t - API_LAG))),
    dueAt: Number.isFinite(dueAt) ? dueAt : undefined,
    until: Math.min(...graces.map((each) => leastEnd(each, container))),
    // A lost sandbox is replaced with no regard to order.
    isPodWide: graces.every(({ ending }) => isPodWide(ending) && ending.cause !== 'sandbox'),
  };
}

export function* inOrder(world: World, container: ContainerState, termination: Termination): Iterable<Obligation> {
  const { id, name, pod, firstStop, diedAt, lost } = container;
  const names =
    termination.isPodWide && promises(world.kubeletOf(pod.node), 'sidecarsStopLast') ? awaitedBy(container) : [];
  const ahead = pod.containers.filter((each) => each.name !== undefined && names.includes(each.name));
  const running = ahead.find((each) => each.diedAt === undefined);
  const subject = { pods: [pod], container };
  const label = `container ${name} of ${podLabel(pod)}`;

  if (!firstStop) {
    const hook = hookTime(container);
    if (termination.dueAt === undefined || diedAt !== undefined || running || !hook || pod.preexisting) return;
    const turn = Math.max(termination.dueAt, container.startedAt, hook.endedAt, ...ahead.map((each) => each.diedAt!));
    const message = () => `${label} had not been signalled ${seconds(world.now - turn)} after its turn came`;
    const allowed = hook.sleepMs + REACTION;
    return yield { key: `${id}/signal`, clause: 'unsignalled', subject, since: turn, allowed, wait: 'stop', message };
  }

  // Asked of dead containers too, as most exit the moment that they are signalled.
  const hadTime = firstStop.t < termination.until - API_LAG - MINIMUM_GRACE;
  if (firstStop.t < termination.from - NODE_LAG || !hadTime || lost) return;
  const cut = hookCut(world, container, firstStop.t, termination.from);
  if (!running && !cut) return;
  const signalled = { ...termination.evidence, subject, since: firstStop.t, allowed: API_LAG };
  if (running) {
    const message = () => `sidecar ${name} of ${podLabel(pod)} was signalled while container ${running.name} still ran`;
    yield { ...signalled, key: `${id}/order`, clause: 'out-of-turn', message };
  }
  if (cut)
    yield { ...signalled, key: `${id}/hook`, clause: 'hook-cut', message: () => `${label} was signalled ${cut}` };
}

/** Nothing while its hook runs, or if that cannot be seen. */
function hookTime({ spec, hook, node }: ContainerState): { endedAt: number; sleepMs: number } | undefined {
  const action = spec?.preStopAction;
  if (!spec?.preStop || typeof action === 'number')
    return { endedAt: -Infinity, sleepMs: Number(action ?? 0) * SECOND };
  // A new kubelet runs the hook again.
  const isUnderWay = hook && !hook.ended && hook.begun.t >= node.kubeletRestartedAt;
  return action !== 'exec' || isUnderWay ? undefined : { endedAt: hook?.ended?.t ?? -Infinity, sleepMs: 0 };
}

function hookCut(world: World, { spec, hook, node }: ContainerState, signalledAt: number, from: number) {
  const action = spec?.preStopAction;
  if (typeof action === 'number' && promises(world.kubeletOf(node), 'sleepHooks')) {
    const isEarly = signalledAt < from + action * SECOND - API_LAG;
    return isEarly ? `before its preStop hook had slept for ${action} s` : undefined;
  }
  if (action !== 'exec') return undefined;
  if (!hook || hook.begun.t < from - NODE_LAG) return 'without its preStop hook having been run';
  const isCut = !hook.ended || hook.ended.t > signalledAt + NODE_LAG || hook.ended.code === 'Canceled';
  return isCut ? 'before its preStop hook had ended' : undefined;
}
