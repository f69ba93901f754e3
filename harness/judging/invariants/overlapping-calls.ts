// A node has one operation at a time under way for a volume. Part of stage-before-publish.
// https://github.com/container-storage-interface/spec/blob/master/spec.md#concurrency
//
// The kubelet publishes and unpublishes for different pods side by side. The specification excuses a caller that has
// lost its state, as one has that restarted or gave up waiting.
import { CSI_CALL_TIMEOUT } from '../kubernetes/timers.ts';
import type { Call, NodeState, Placement } from '../world/state.ts';
import { API_LAG } from '../world/tolerances.ts';

/** Gives what takes each call in, and answers with a call that was still under way when this one began. */
export function overlapsOfCalls(): (call: Call, placement: Placement) => Call | undefined {
  const underWay = new WeakMap<Placement, Call[]>();
  return (call, placement) => {
    if (call.stage === 'caught' || !call.method.startsWith('Node')) return undefined;
    const others = (underWay.get(placement) ?? []).filter(
      (other) => other.id !== call.id && isAwaited(other, placement.node, call.t),
    );
    underWay.set(placement, call.stage === 'begin' ? [...others, call] : others);
    return call.stage === 'begin' ? others.find(({ pod }) => !pod || !call.pod || pod === call.pod) : undefined;
  };
}

/** The end of a call is lost with the agent or the driver that had it. */
const isAwaited = ({ t }: Call, { conditions }: NodeState, now: number): boolean =>
  now - t < CSI_CALL_TIMEOUT - API_LAG &&
  (['kubelet-down', 'driver-down', 'node-off', 'observer-blind'] as const).every((name) => conditions.until(name) < t);
