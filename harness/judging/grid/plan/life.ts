// The steps that a plan's pod goes through, and which of them each fault holds up.
import { ENDINGS } from './endings.ts';
import { PLAN_FAULTS } from './faults.ts';
import type { Move, Plan } from './plan.ts';
import { placeOf, pointNamed, POINTS, RUNNING, type Point } from './points.ts';
import { makesCall, PLAN_WORKLOADS } from './workloads.ts';

/** A teardown call is made only if the set-up got this far. */
const UNDOES: Record<string, string | undefined> = {
  StopContainer: 'after-start-container',
  StopPodSandbox: 'after-run-pod-sandbox',
  NodeUnpublishVolume: 'after-node-publish-volume',
  NodeUnstageVolume: 'after-node-stage-volume',
  RemoveContainer: 'after-create-container',
  RemovePodSandbox: 'after-run-pod-sandbox',
};
const OF_LAST_USER = ['NodeUnstageVolume', 'ControllerUnpublishVolume'];

/** In order. A Fibre Channel volume has its steps too, though it makes no call that could be held. */
export function lifeOf({ workload, faults, ending, successor }: Plan): Point[] {
  const restarts = faults.some(({ at, action }) => at === RUNNING && /^(kill|restart)-kubelet$/.test(action));
  // An ADD that fails half way has left something to undo.
  const hasAddress = faults.some(({ action }) => action === 'failing-cni-add');
  const lastFaultAt = faults.at(-1)?.at ?? RUNNING;
  function isPassed(point: Point): boolean {
    const { phase, method = '' } = point;
    if (phase !== 'teardown') return placeOf(point) <= placeOf(ending.at) && (phase !== 'recovery' || restarts);
    if (method === 'StopContainer' && ENDINGS[ending.action].exitsAlone) return false;
    // The successor comes with the last fault, and a call that is being held then is still carried out.
    const isSpared = placeOf(point) > placeOf(lastFaultAt) && method !== lastFaultAt.method;
    if (successor === 'same-node' && OF_LAST_USER.includes(method) && isSpared) return false;
    const undone = UNDOES[method];
    return !undone || placeOf(pointNamed(undone)) <= placeOf(ending.at) || (hasAddress && method === 'StopPodSandbox');
  }
  const isMade = (point: Point) =>
    makesCall(PLAN_WORKLOADS[workload].storage === 'fibre-channel' ? 'filesystem' : workload, point);
  return POINTS.filter((point) => isMade(point) && isPassed(point));
}

export const isLasting = ({ action }: Move): boolean => PLAN_FAULTS[action].blocks !== undefined;

/** Its call keeps failing, so the pod stays at that step with no call being held. */
export const stalls = ({ action }: Move): boolean => PLAN_FAULTS[action].blocks === 'own';

/** A failed StopContainer alone holds nothing up, as the kubelet goes on to stop the sandbox. */
export const methodsFailedAt = ({ method }: Point): string[] =>
  method === 'StopContainer' ? [method, 'StopPodSandbox'] : [method!];

/** A sandbox that failed is undone at once, so only the kubelet's next try meets this. A pod that has ended gets none. */
export function meetsNextSandbox({ at, action }: Move): boolean {
  return at.method === 'RunPodSandbox' && PLAN_FAULTS[action].blocks?.includes('StopPodSandbox') === true;
}

/** The step at which the plan's life stays for as long as the fault stands. */
export function firstBlockedBy(fault: Move, plan: Plan): Point | undefined {
  const { blocks = [], letsCallsCome, isRule, part } = PLAN_FAULTS[fault.action];
  const { at } = fault;
  const endsHere = plan.ending.at === at;
  if (blocks === 'all') return at;
  if (blocks === 'own') return endsHere ? undefined : at;
  if (!endsHere && meetsNextSandbox(fault)) return at;
  const restart = plan.faults.find((each) => placeOf(each.at) >= placeOf(at) && losesKubelet(each));
  // An outage takes the held call with it, and a call that is tried again meets whatever stands by then.
  const isRetried = restart?.at === at || plan.faults.some((each) => each.at === at && stalls(each));
  if (!endsHere && blocks.includes(at.method ?? '') && (isRetried || !(isRule ?? letsCallsCome))) return at;
  const later = lifeOf(plan).filter((point) => placeOf(point) > placeOf(at));
  // A new kubelet stages and publishes again before it starts a pod.
  if (part === 'driver' && restart?.at.phase === 'set-up' && restart.at !== plan.ending.at)
    return later.find((point) => placeOf(point) > placeOf(restart.at));
  const isOtherCall = (point: Point) => !isRule || point.method !== at.method || point.phase !== at.phase;
  return later.find(
    (point) => blocks.includes(point.method ?? '') && (point.when === 'after' || !letsCallsCome) && isOtherCall(point),
  );
}

function losesKubelet({ action }: Move): boolean {
  const { part, powersOff = false } = PLAN_FAULTS[action];
  return part === 'kubelet' || powersOff;
}
