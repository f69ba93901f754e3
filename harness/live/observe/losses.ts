import type { Event, EventOf } from '../../history/events.ts';

/** Counted in ticks, which do not pass while the harness is suspended. A kubelet restarts a static pod well within it. */
const MOST_BLIND_TICKS = 60;
const POWERING_OFF = ['kill-node', 'shut-down-node'];

/**
 * Gives a reason when the cluster has lost a part that no fault took and none will bring back. Scenarios would otherwise
 * wait out each deadline in turn, or take a pod that went down with its node for one that Kubernetes stopped.
 * A run that takes every finding is left alone: a watched command may do as it likes to its cluster, and a soak goes on.
 */
export function lossDetector(controlPlane: string): (event: Event) => string | undefined {
  const faults = new Map<string, EventOf<'fault'>>();
  const blindTicks = new Map<string, number>();
  let isCatchAll = false;
  const isDisturbed = (node: string) => [...faults.values()].some((fault) => fault.node === node);
  const isMeantToBeOff = (node: string) =>
    [...faults.values()].some((fault) => fault.node === node && POWERING_OFF.includes(fault.name));

  function tick() {
    for (const [source, ticks] of blindTicks) {
      const isExcused = source === 'api' ? isDisturbed(controlPlane) : isMeantToBeOff(source);
      blindTicks.set(source, isExcused ? 0 : ticks + 1);
      if (ticks < MOST_BLIND_TICKS) continue;
      return `${source === 'api' ? 'the API server' : `the agent on ${source}`} has not been heard for a minute`;
    }
    return undefined;
  }

  return (event) => {
    isCatchAll ||= event.kind === 'resume' || (event.kind === 'begin' && event.catchAll === true);
    if (isCatchAll) return undefined;
    if (event.kind === 'fault' && event.stage === 'healed') faults.delete(event.id);
    else if (event.kind === 'fault') faults.set(event.id, event);
    else if (event.kind === 'gap' && event.open) blindTicks.set(event.source, 0);
    else if (event.kind === 'gap') blindTicks.delete(event.source);
    else if (event.kind === 'tick') return tick();
    else if (event.kind === 'power' && !event.on && !isMeantToBeOff(event.node))
      return `${event.node} was stopped or removed, and not by a fault`;
    return undefined;
  };
}
