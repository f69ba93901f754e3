// A cell of the sweep's grid, and its id: `sweep/WORKLOAD/STEP/FAULT/SUCCESSOR`. The id says all that is needed to run it.
import { UsageError } from '../../errors.ts';
import { nearest } from '../nearest.ts';
import { METHODS, traitsOf, type Method } from './calls.ts';
import { WORKLOAD_NAMES, WORKLOADS, type WorkloadName } from './workloads.ts';

export const SWEEP = 'sweep/';

/**
 * The grid's columns, which ids and saved results name. They are here so that a grid can be drawn from results alone.
 * Each completes "While it is held, …".
 */
export const FAULTS = {
  'kill-kubelet': 'kill the kubelet with SIGKILL, and let systemd start it again',
  'restart-runtime': 'restart containerd',
  'restart-driver': 'stop the CSI driver, for ten seconds',
  partition: 'cut the node off, for ten seconds',
  'force-delete': 'force-delete the pod',
  'busy-mount': "park a process in the volume's innermost mount, until it has made the kubelet's unmounts fail",
  'transient-error': 'replace its answer with Unavailable',
  'final-error': 'replace its answer with Internal (CSI) or Unknown (CRI)',
  'not-found': 'replace its answer with NotFound',
};
export type FaultName = keyof typeof FAULTS;
export const FAULT_NAMES = Object.keys(FAULTS) as FaultName[];

const SUCCESSORS = ['other-node', 'same-node'] as const;
export const MOMENTS = ['before', 'after'] as const;

/** A cell records this witness once its fault has had its effect. */
export const LANDED = 'the fault landed at its step';

export interface Step {
  method: Method;
  when: (typeof MOMENTS)[number];
  /** It is the call for the workload's second container or pod. */
  second: boolean;
}

export interface Cell {
  workload: WorkloadName;
  step: Step;
  fault: FaultName;
  successor: (typeof SUCCESSORS)[number];
}

export const stepId = ({ when, second, method }: Step): string =>
  `${when}${second ? '-second' : ''}${method.replace(/[A-Z]/g, (capital) => `-${capital.toLowerCase()}`)}`;

export const stepLabel = ({ when, second, method }: Step): string => `${when} ${second ? 'second ' : ''}${method}`;

export const cellId = ({ workload, step, fault, successor }: Cell): string =>
  `${SWEEP}${workload}/${stepId(step)}/${fault}/${successor}`;

export const undisturbedId = (workload: WorkloadName): string => `${SWEEP}${workload}/undisturbed`;

/** The pod has been deleted by the time that the fault is injected. */
export const isDeletedAt = ({ workload, step }: Cell): boolean =>
  traitsOf(step.method).phase === 'teardown' || WORKLOADS[workload].deletedWhileStarting === true;

const STEPS = new Map(
  METHODS.flatMap((method) => MOMENTS.flatMap((when) => [false, true].map((second) => ({ method, when, second })))).map(
    (step) => [stepId(step), step],
  ),
);

/** Throws, naming the part that is wrong. */
export function parseCell(id: string): Cell {
  const [, workload, step, fault, successor, ...more] = id.split('/');
  if (!id.startsWith(SWEEP) || successor === undefined || more.length > 0)
    throw new UsageError(`Expected a cell such as ${SWEEP}WORKLOAD/STEP/FAULT/other-node, got "${id}"`);
  return {
    workload: oneOf('workload', workload!, WORKLOAD_NAMES),
    step: STEPS.get(oneOf('step', step!, [...STEPS.keys()]))!,
    fault: oneOf('fault', fault!, FAULT_NAMES),
    successor: oneOf('successor', successor, SUCCESSORS),
  };
}

/** Gives the beginning of cells' ids that was meant. The workload must be whole, and the last part after it need not be. */
export function parsePattern(typed: string): string {
  const pattern = typed.startsWith(SWEEP) ? typed : SWEEP + typed;
  const [, workload = '', ...rest] = pattern.split('/');
  oneOf('workload', workload, WORKLOAD_NAMES);
  const parts = Object.entries({ step: [...STEPS.keys()], fault: FAULT_NAMES, successor: SUCCESSORS });
  for (const [index, part] of rest.entries()) {
    const [what, choices] = parts[index] ?? [];
    if (!what || !choices) throw new UsageError(`"${typed}" has more parts than a cell's id`);
    if (index < rest.length - 1 || !choices.some((choice) => choice.startsWith(part))) oneOf(what, part, choices);
  }
  return pattern;
}

/** The cell that a result is about, if it is about one. */
export function cellOf(id: string): Cell | undefined {
  try {
    return id.startsWith(SWEEP) ? parseCell(id) : undefined;
  } catch {
    return undefined;
  }
}

export function oneOf<Choice extends string>(what: string, typed: string, choices: readonly Choice[]): Choice {
  const found = choices.find((choice) => choice === typed);
  if (found) return found;
  throw new UsageError(`The sweep has no ${what} "${typed}". The nearest are ${nearest(typed, choices).join(', ')}.`);
}
