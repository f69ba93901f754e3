// What can be shrunk in a sweep's or a soak's folder, and the recorded plans that led to it.
import { UsageError } from '../../../errors.ts';
import type { History } from '../../../history/reader.ts';
import { cellOf } from '../../../judging/grid/cell.ts';
import { findingsIn, type Finding } from '../../../judging/grid/findings.ts';
import { whyPlanIsLeftOut } from '../../../judging/grid/plan/left-out.ts';
import { planInRecord, planOfCell, type Plan } from '../../../judging/grid/plan/plan.ts';
import type { Result, Violation } from '../../../judging/judge/results.ts';
import { worstViolationsOf } from '../../../judging/report/wording.ts';
import { plansAround } from './stretch.ts';

/** Each costs three runs. */
const MOST_ORIGINS = 3;

export type Wanted = Pick<Finding, 'id' | 'sightings'>;

/** The one that was named, or else the gravest. */
export function chooseFinding(folder: string, results: Result[], id: string | undefined): Wanted {
  const ofSoak = results
    .filter(({ soak }) => soak)
    .flatMap((result) =>
      worstViolationsOf(result).map((violation) => ({
        id: violation.mechanism ?? [violation.invariant, violation.clause].filter(Boolean).join('-'),
        sightings: [{ result, violation }],
      })),
    );
  const all: Wanted[] = [...findingsIn(results), ...ofSoak];
  if (all.length === 0) throw new UsageError(`${folder} has no finding to shrink`);
  const chosen = all.find((each) => id === undefined || each.id === id);
  if (chosen) return chosen;
  throw new UsageError(
    `${folder} has no finding "${id}". It has ${[...new Set(all.map((each) => each.id))].join(', ')}.`,
  );
}

/** The same mechanism or, where the checker has no name for it, the same clause. */
export const isSameFinding = (wanted: Violation, { mechanism, invariant, clause }: Violation): boolean =>
  mechanism === wanted.mechanism &&
  (mechanism !== undefined || (invariant === wanted.invariant && clause === (wanted.clause ?? clause)));

/** The fewest faults first. Throws if there is none. */
export async function originsOf(wanted: Wanted, history: History): Promise<Plan[]> {
  const { result, violation } = wanted.sightings[0]!;
  const plans = result.soak ? await plansAround(violation, history) : await recordedFor(wanted, history);
  const distinct = new Map(plans.filter((plan) => !whyPlanIsLeftOut(plan)).map((plan) => [JSON.stringify(plan), plan]));
  if (distinct.size > 0)
    return [...distinct.values()].sort((a, b) => a.faults.length - b.faults.length).slice(0, MOST_ORIGINS);
  const why = result.soak ? "it is about no pod of the soak's recorded plan" : 'no plan can do what its cells do';
  throw new UsageError(`${wanted.id} cannot be shrunk, as ${why}. Replay it with: ${violation.again ?? result.again}`);
}

/** A sweep of the first release recorded no plans, but a cell's id says as much. */
async function recordedFor({ sightings }: Wanted, history: History): Promise<Plan[]> {
  const plans = new Map<string, Plan | undefined>();
  for (const { result } of sightings) {
    const cell = cellOf(result.scenario);
    plans.set(result.run, cell && planOfCell(cell));
  }
  for await (const batch of history.batches())
    for (const event of batch)
      if (event.kind === 'plan' && plans.has(event.run)) plans.set(event.run, planInRecord(event));
  return [...plans.values()].filter((plan) => plan !== undefined);
}
