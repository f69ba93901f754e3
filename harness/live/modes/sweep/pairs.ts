// The pairs of faults that a search tries first. Two faults matter together only if the second comes while the first
// has left something undone, and upsets the same work or the kubelet that has to remember it. So these are all the
// related pairs at each step where a pod stands still: while it runs, and while one of its calls keeps failing.
import { PLAN_FAULT_NAMES, PLAN_FAULTS } from '../../../judging/grid/plan/faults.ts';
import { whyPlanIsLeftOut } from '../../../judging/grid/plan/left-out.ts';
import { stalls } from '../../../judging/grid/plan/life.ts';
import type { Move, Plan } from '../../../judging/grid/plan/plan.ts';
import { isCollection, POINTS, RUNNING, type Point } from '../../../judging/grid/plan/points.ts';
import type { PlanWorkloadName } from '../../../judging/grid/plan/workloads.ts';

const FIRST = PLAN_FAULT_NAMES.filter((name) => PLAN_FAULTS[name].tried === 'first');
const RESTART: Move = { at: RUNNING, action: 'kill-kubelet' };

/** Each with the plainest ending and successor that it allows. */
export function firstPairs(workload: PlanWorkloadName): Plan[] {
  return POINTS.filter((point) => !isCollection(point))
    .flatMap(pairsAt)
    .flatMap((faults) => plainPlans(workload, faults));
}

function pairsAt(at: Point): Move[][] {
  const moves = FIRST.map((action) => ({ at, action }));
  if (at.phase === 'recovery') return moves.filter(stalls).map((move) => [RESTART, move]);
  const sideOf = (move: Move) => PLAN_FAULTS[move.action].side ?? at.side;
  const areRelated = (a: Move, b: Move) => sideOf(a) === sideOf(b) || [sideOf(a), sideOf(b)].includes('kubelet');
  return moves.flatMap((first, index) =>
    at === RUNNING || stalls(first)
      ? moves.slice(index + 1).flatMap((second) => (areRelated(first, second) ? [[first, second]] : []))
      : [],
  );
}

function plainPlans(workload: PlanWorkloadName, faults: Move[]): Plan[] {
  const { at } = faults.at(-1)!;
  // A kubelet that is away for a force delete comes back to no word of the pod.
  const isKubeletAway = at.phase !== 'teardown' && faults.some(({ action }) => PLAN_FAULTS[action].blocks === 'all');
  const actions = isKubeletAway ? (['delete', 'force-delete'] as const) : (['delete'] as const);
  // A volume that is half released can be wanted back.
  const returns = at.phase === 'teardown' && at.side === 'volume' && at.when === 'after';
  return actions.flatMap((action) => {
    const ending = { at: at.phase === 'teardown' ? RUNNING : at, action };
    const allowed = (...successors: Plan['successor'][]) =>
      successors
        .map((successor) => ({ workload, faults, ending, successor }))
        .find((plan) => !whyPlanIsLeftOut(plan)) ?? [];
    return [allowed('other-node', 'no-successor'), returns ? allowed('same-node') : []].flat();
  });
}
