// From plans that may show a finding to the smallest that does. It only asks whether a run of a plan showed it.
import { whyPlanIsLeftOut } from '../../../judging/grid/plan/left-out.ts';
import type { Plan } from '../../../judging/grid/plan/plan.ts';
import { RUNNING } from '../../../judging/grid/plan/points.ts';

/** Each is a race, so a plan is given up only after this many runs. The smallest gets the last for its hit rate. */
const RUNS = { origin: 3, simpler: 2, smallest: 5 };

/** A run that was skipped or left undecided, and did not show the finding, is no evidence either way. */
export type Evidence = 'hit' | 'miss' | 'none';

export interface Tried {
  plan: Plan;
  hits: number;
  /** Only those that gave evidence. */
  runs: number;
}

export interface Shrunk {
  /** Absent if no origin showed it. */
  smallest?: Tried;
  /** How many runs of the origins gave evidence. */
  originRuns: number;
  /** What runs threw. Shrinking stops at that, with the smallest so far. */
  errors: unknown[];
}

/** `run` is called for many plans at once. */
export async function smallestPlan(origins: Plan[], run: (plan: Plan) => Promise<Evidence>): Promise<Shrunk> {
  const errors: unknown[] = [];
  const once = async (plan: Plan): Promise<Evidence> =>
    errors.length > 0 ? 'none' : run(plan).catch((error: unknown) => (errors.push(error), 'none'));
  async function tried(plan: Plan, runs: number): Promise<Tried> {
    const withRetry = () => once(plan).then((evidence) => (evidence === 'none' ? once(plan) : evidence));
    const outcomes = (await Promise.all(Array.from({ length: runs }, withRetry))).filter((each) => each !== 'none');
    return { plan, runs: outcomes.length, hits: outcomes.filter((each) => each === 'hit').length };
  }

  const ofOrigins = await Promise.all(origins.map((plan) => tried(plan, RUNS.origin)));
  const originRuns = ofOrigins.reduce((sum, { runs }) => sum + runs, 0);
  // From one that seldom shows it, each part would seem to be needed.
  let [best] = ofOrigins.filter(({ hits }) => hits > 0).sort((a, b) => b.hits / b.runs - a.hits / a.runs);
  if (!best) return { originRuns, errors };
  const needed = new Set<string>();
  for (;;) {
    const options: [string, Plan][] = [...simplerThan(best.plan)].filter(([part]) => !needed.has(part));
    const outcomes = await Promise.all(options.map(([, plan]) => tried(plan, RUNS.simpler)));
    for (const [index, { hits, runs }] of outcomes.entries())
      if (hits === 0 && runs > 0) needed.add(options[index]![0]);
    const simpler = outcomes.find(({ hits }) => hits > 0);
    if (simpler) best = simpler;
    else break;
  }
  const more = await tried(best.plan, RUNS.smallest - best.runs);
  return { smallest: { ...best, hits: best.hits + more.hits, runs: best.runs + more.runs }, originRuns, errors };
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
