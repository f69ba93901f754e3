// From plans that may show a finding to the smallest that does. It only asks whether a run of a plan showed it.
import { whyPlanIsLeftOut } from '../../../judging/grid/plan/left-out.ts';
import type { Plan } from '../../../judging/grid/plan/plan.ts';
import { RUNNING } from '../../../judging/grid/plan/points.ts';
import { allFinished } from '../../host/all-finished.ts';

/** Each is a race, so a plan is given up only after this many runs. The smallest gets the last for its hit rate. */
export const RUNS = { origin: 3, simpler: 2, smallest: 5 };

export interface Tried {
  plan: Plan;
  hits: number;
  runs: number;
}

/** Gives nothing if no origin shows it. `shows` is called for many plans at once. */
export async function smallestPlan(
  origins: Plan[],
  shows: (plan: Plan) => Promise<boolean>,
): Promise<Tried | undefined> {
  async function tried(plan: Plan, runs: number): Promise<Tried> {
    const outcomes = await allFinished(Array.from({ length: runs }, () => shows(plan)));
    return { plan, runs, hits: outcomes.filter(Boolean).length };
  }

  let best = (await allFinished(origins.map((plan) => tried(plan, RUNS.origin)))).find(({ hits }) => hits > 0);
  const needed = new Set<string>();
  while (best) {
    const options = [...simplerThan(best.plan)].filter(([part]) => !needed.has(part));
    const outcomes = await allFinished(options.map(([, plan]) => tried(plan, RUNS.simpler)));
    for (const [index, [part]] of options.entries()) if (outcomes[index]!.hits === 0) needed.add(part);
    const simpler = outcomes.find(({ hits }) => hits > 0);
    if (simpler) best = simpler;
    else break;
  }
  if (!best) return undefined;
  const more = await tried(best.plan, RUNS.smallest - best.runs);
  return { plan: best.plan, hits: best.hits + more.hits, runs: RUNS.smallest };
}

/** By the part that each does without. Faults come first. */
export function simplerThan(plan: Plan): Map<string, Plan> {
  const { workload, faults, ending, successor } = plan;
  const changes: [string, Partial<Plan> | false][] = [
    ...faults.map((fault): [string, Partial<Plan>] => [
      `${fault.at.id}/${fault.action}`,
      { faults: faults.filter((each) => each !== fault) },
    ]),
    ['successor', successor !== 'no-successor' && { successor: 'no-successor' }],
    ['ending', ending.action !== 'delete' && { ending: { ...ending, action: 'delete' } }],
    ['shape', workload !== 'filesystem' && workload !== 'no-volume' && { workload: 'filesystem' }],
    ['volume', workload === 'filesystem' && { workload: 'no-volume', successor: 'no-successor' }],
  ];
  const allowed = (changed: Plan) =>
    [changed, { ...changed, ending: { ...changed.ending, at: RUNNING } }].find((each) => !whyPlanIsLeftOut(each));
  return new Map(
    changes.flatMap(([part, change]) => {
      const simpler = change && allowed({ ...plan, ...change });
      return simpler ? [[part, simpler]] : [];
    }),
  );
}
