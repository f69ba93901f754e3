// A plan, and its id: `sweep/WORKLOAD/STEP/ACTION/…/SUCCESSOR`. An action is a fault or, once, the pod's ending.
import { UsageError } from '../../../errors.ts';
import type { PlanRecord } from '../../../history/plans.ts';
import { cellOf, isDeletedAt, oneOf, stepId, SWEEP, type Cell } from '../cell.ts';
import { ENDING_NAMES, type EndingName } from './endings.ts';
import { PLAN_FAULT_NAMES, PLAN_FAULTS, type PlanFaultName } from './faults.ts';
import { placeOf, pointNamed, POINTS, RUNNING, type Point } from './points.ts';
import { PLAN_WORKLOAD_NAMES, PLAN_WORKLOADS, type PlanWorkloadName } from './workloads.ts';

export const SUCCESSORS = ['other-node', 'same-node', 'no-successor'] as const;
const POINT_IDS = POINTS.map(({ id }) => id);
const ACTIONS = [...PLAN_FAULT_NAMES, ...ENDING_NAMES];

export interface Move<Action = PlanFaultName> {
  at: Point;
  action: Action;
}

export interface Plan {
  workload: PlanWorkloadName;
  /** In the order in which they are injected. */
  faults: Move[];
  /** It comes after the faults of its step. */
  ending: Move<EndingName>;
  successor: (typeof SUCCESSORS)[number];
}

/** What the beginning of an id fixes. */
export type Beginning = Pick<Plan, 'workload' | 'faults'> & Partial<Plan>;

export const inOrder = (faults: Move[]): Move[] =>
  faults.toSorted(
    (a, b) => placeOf(a.at) - placeOf(b.at) || PLAN_FAULT_NAMES.indexOf(a.action) - PLAN_FAULT_NAMES.indexOf(b.action),
  );

export const movesOf = ({ faults, ending }: Plan): Move<string>[] =>
  [...faults, ending].sort((a, b) => placeOf(a.at) - placeOf(b.at));

export const planId = (plan: Plan): string =>
  SWEEP + [plan.workload, ...movesOf(plan).flatMap(({ at, action }) => [at.id, action]), plan.successor].join('/');

/** Is it meant as a plan's? One with a single move is a cell's, unless that move is just an ending. */
export function isPlanId(id: string): boolean {
  const parts = id.split('/');
  const isBareEnding = parts.length === 5 && ENDING_NAMES.some((name) => name === parts[3]) && !cellOf(id);
  return id.startsWith(SWEEP) && (parts.length > 5 || isBareEnding);
}

/** Throws, naming the part that is wrong. */
export function parsePlan(id: string): Plan {
  const { ending, successor, ...rest } = parseParts(id, id.split('/').slice(1));
  if (!id.startsWith(SWEEP) || !ending || !successor)
    throw new UsageError(
      `Expected a plan with an ending, such as ${SWEEP}WORKLOAD/STEP/FAULT/running/delete/other-node, got "${id}"`,
    );
  const plan = { ...rest, ending, successor, faults: inOrder(rest.faults) };
  if (planId(plan) !== id)
    throw new UsageError(`The steps of "${id}" are out of order. In order it is ${planId(plan)}`);
  return plan;
}

/** The plan that a result is about, if it is about one. */
export function planOf(id: string): Plan | undefined {
  try {
    return isPlanId(id) ? parsePlan(id) : undefined;
  } catch {
    return undefined;
  }
}

/** Takes the beginning of plans' ids, with or without `sweep/`. Its parts must be whole, and may end in a step. */
export function parseBeginning(typed: string): { pattern: string; beginning: Beginning } {
  const parts = (typed.startsWith(SWEEP) ? typed.slice(SWEEP.length) : typed).replace(/\/$/, '').split('/');
  const beginning = parseParts(typed, parts);
  return { pattern: `${SWEEP}${parts.join('/')}${beginning.successor ? '' : '/'}`, beginning };
}

function parseParts(typed: string, [workload = '', ...rest]: string[]): Beginning {
  const plan: Beginning = { workload: oneOf('workload', workload, PLAN_WORKLOAD_NAMES), faults: [] };
  while (rest.length > 0) {
    const [step = '', typedAction] = rest.splice(0, 2);
    if (typedAction === undefined) {
      const last = oneOf('step or successor', step, [...POINT_IDS, ...SUCCESSORS]);
      return { ...plan, successor: SUCCESSORS.find((each) => each === last) };
    }
    const at = pointNamed(oneOf('step', step, POINT_IDS));
    const action = oneOf('fault or ending', typedAction, ACTIONS);
    const ending = at.phase === 'teardown' ? undefined : ENDING_NAMES.find((name) => name === action);
    if (ending && plan.ending) throw new UsageError(`"${typed}" has two endings`);
    if (ending) plan.ending = { at, action: ending };
    else plan.faults.push({ at, action: oneOf('fault of a teardown', action, PLAN_FAULT_NAMES) });
  }
  return plan;
}

/** A cell is a plan whose ending goes without saying. The second of two pods that share a volume is like one alone. */
export function planOfCell(cell: Cell): Plan {
  const { step, fault, successor } = cell;
  const isLastToShare = cell.workload === 'shared' && step.second;
  const workload = cell.workload === 'starting' || isLastToShare ? 'filesystem' : cell.workload;
  const at = pointNamed(stepId({ ...step, second: step.second && step.method === 'StopContainer' }));
  if (at.phase === 'set-up' && fault === 'force-delete')
    return { workload, faults: [], ending: { at, action: fault }, successor };
  const endsAt = at.phase === 'set-up' && isDeletedAt(cell) ? at : RUNNING;
  // A cell holds the innermost mount that there is.
  const isGlobal = fault === 'busy-mount' && !PLAN_FAULTS[fault].at(at, PLAN_WORKLOADS[workload]);
  const action = isGlobal ? 'busy-global-mount' : fault;
  return { workload, faults: [{ at, action }], ending: { at: endsAt, action: 'delete' }, successor };
}

export const recordOf = (plan: Plan): PlanRecord => ({
  work: [{ kind: plan.workload, successor: plan.successor }],
  moves: movesOf(plan).map(({ at, action }) => ({ step: at.id, action })),
});

/** Throws if this release lacks a part of it. */
export function planInRecord({ work: [work], moves }: PlanRecord): Plan {
  const parts = [work?.kind, ...moves.flatMap(({ step, action }) => [step, action]), work?.successor];
  return parsePlan(SWEEP + parts.map(String).join('/'));
}
