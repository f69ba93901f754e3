// From the calls of an undisturbed run to the cells that it gives.
import type { EventOf } from '../../history/events.ts';
import { METHODS, type Method } from './calls.ts';
import { FAULT_NAMES, MOMENTS, type Cell, type Step } from './cell.ts';
import { whyLeftOut } from './left-out.ts';
import { WORKLOADS, type WorkloadName } from './workloads.ts';

/** In the order in which they ended. The kubelet repeats idempotent calls as it pleases, so only the first is a step. */
export function stepsIn(calls: EventOf<'call'>[]): Step[] {
  const subjects = new Map<Method, Set<string | undefined>>();
  return calls.flatMap((call) => {
    const method = METHODS.find((each) => each === call.method);
    if (!method || call.stage !== 'end' || call.code !== 'OK') return [];
    const seen = subjects.get(method) ?? new Set();
    const subject = call.container ?? call.pod;
    if (seen.has(subject)) return [];
    subjects.set(method, seen.add(subject));
    // A rule can let one call of a method pass and catch the next, but it cannot count further.
    return seen.size > 2 ? [] : MOMENTS.map((when) => ({ method, when, second: seen.size === 2 }));
  });
}

export function cellsOf(workload: WorkloadName, steps: Step[]): Cell[] {
  const definition = WORKLOADS[workload];
  const rows = [
    ...steps.filter(({ method }) => definition.sweptAt(method)).map((step) => [step, 'other-node'] as const),
    ...steps.filter(({ method }) => definition.returnsAt?.(method)).map((step) => [step, 'same-node'] as const),
  ];
  return rows
    .flatMap(([step, successor]) => FAULT_NAMES.map((fault) => ({ workload, step, fault, successor })))
    .filter((cell) => !whyLeftOut(cell));
}
