// Plans by chance: any at all, or one near another. What these give may be left out, and is then drawn again.
import { ENDING_NAMES, ENDINGS } from '../../../judging/grid/plan/endings.ts';
import { PLAN_FAULT_NAMES, PLAN_FAULTS } from '../../../judging/grid/plan/faults.ts';
import { inOrder, SUCCESSORS, type Beginning, type Move, type Plan } from '../../../judging/grid/plan/plan.ts';
import { isCollection, POINTS, RUNNING, type Point } from '../../../judging/grid/plan/points.ts';
import { PLAN_WORKLOAD_NAMES } from '../../../judging/grid/plan/workloads.ts';
import type { Random } from '../random.ts';

const FAULTS = PLAN_FAULT_NAMES.filter((name) => PLAN_FAULTS[name].tried !== 'never');
/** The grid has the collections, each of which takes up to a minute to come. */
const STEPS = POINTS.filter((point) => !isCollection(point));

const anyFault = (random: Random, steps: Point[] = STEPS): Move => ({
  at: random.pick(steps),
  action: random.pick(FAULTS),
});

/** Only the API can end a pod that has yet to run, and it does so at the last fault before the teardown. */
export function anyEnding(random: Random, faults: Move[]): Plan['ending'] {
  const action = random.pick(ENDING_NAMES);
  const last = faults.findLast(({ at }) => at.phase !== 'teardown')?.at ?? RUNNING;
  const isEarly = last.phase === 'recovery' || (ENDINGS[action].by === 'api' && random.pick([true, false]));
  return { at: isEarly ? last : RUNNING, action };
}

/** It has from one to `depth` faults, and keeps what the beginning fixes. */
export function anyPlan(random: Random, depth: number, beginning?: Beginning): Plan {
  const { workload = random.pick(PLAN_WORKLOAD_NAMES), faults: fixed = [] } = beginning ?? {};
  const count = beginning?.successor ? 0 : random.between(Math.max(1, fixed.length), depth) - fixed.length;
  const faults = inOrder([...fixed, ...Array.from({ length: count }, () => anyFault(random))]);
  const { ending = anyEnding(random, faults), successor = random.pick(SUCCESSORS) } = beginning ?? {};
  return { workload, faults, ending, successor };
}

/** One part of it is changed, or a fault is added at one of its steps or the next. */
export function nearby(random: Random, plan: Plan, depth: number): Plan {
  const dropped = random.between(0, plan.faults.length - 1);
  const [fault, others] = [plan.faults[dropped]!, plan.faults.toSpliced(dropped, 1)];
  const around = [...plan.faults, plan.ending].flatMap(({ at }) => {
    const place = STEPS.indexOf(at);
    return [at, ...STEPS.slice(Math.max(0, place - 1), place + 2)];
  });
  const withFault = (kept: Move[], added: Move) => ({ faults: inOrder([...kept, added]) });
  const changes: (() => Partial<Plan>)[] = [
    () => withFault(plan.faults.length < depth ? plan.faults : others, anyFault(random, around)),
    () => withFault(others, { ...fault, action: random.pick(FAULTS) }),
    () => withFault(others, { ...fault, at: random.pick(around) }),
    () => ({ ending: anyEnding(random, plan.faults) }),
    () => ({ workload: random.pick(PLAN_WORKLOAD_NAMES), successor: random.pick(SUCCESSORS) }),
  ];
  return { ...plan, ...random.pick(changes)() };
}
