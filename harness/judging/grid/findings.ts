import { VERDICTS, verdictOf, type Result, type Violation } from '../judge/results.ts';
import { cellOf } from './cell.ts';
import { PLAN_FAULTS } from './plan/faults.ts';
import { planOf, type Plan } from './plan/plan.ts';

export interface Sighting {
  result: Result;
  /** The first violation that showed it in that result. */
  violation: Violation;
}

/** What the cells or plans of one release have in common. */
export interface Finding {
  /** The mechanism or, where the checker has no name for it, the first invariant broken and the call that was held or the plan's faults. */
  id: string;
  /** The first is one that was repeated, if any was. */
  sightings: Sighting[];
  cells: string[];
  /** One cell has shown it twice. */
  repeated: boolean;
}

/** Worst first. */
export function findingsIn(results: Result[]): Finding[] {
  const groups = new Map<string, Sighting[]>();
  const nameAmongPlans = namer();
  for (const result of results.filter(({ violations }) => violations.length > 0)) {
    const [method, plan] = [cellOf(result.scenario)?.step.method, planOf(result.scenario)];
    if (!method && !plan) continue;
    const unnamed = result.violations.find(({ mechanism }) => mechanism === undefined);
    const name = unnamed && (plan ? nameAmongPlans(unnamed, plan) : `${unnamed.invariant}-at-${method}`);
    const idOf = ({ mechanism }: Violation) => mechanism ?? name!;
    for (const id of new Set(result.violations.map(idOf))) {
      const [violation] = result.violations.filter((each) => idOf(each) === id).sort(bySeverity);
      groups.set(id, [...(groups.get(id) ?? []), { result, violation: violation! }]);
    }
  }
  return [...groups]
    .map(([id, all]) => {
      const times = ({ result }: Sighting) => all.filter((each) => each.result.scenario === result.scenario).length;
      const sightings = all.toSorted((a, b) => bySeverity(a.violation, b.violation) || times(b) - times(a));
      const cells = [...new Set(all.map(({ result }) => result.scenario))].sort();
      return { id, sightings, cells, repeated: cells.length < all.length };
    })
    .sort((a, b) => bySeverity(a.sightings[0]!.violation, b.sightings[0]!.violation) || a.id.localeCompare(b.id));
}

/**
 * Many plans reach one bug, with other steps and idle faults. So a plan joins the first that broke the same clause and
 * has one of its faults, where an answer is the same fault only at the same call.
 */
function namer(): (violation: Violation, plan: Plan) => string {
  const firsts: { broken: string; faults: string[] }[] = [];
  return ({ invariant, clause }, plan) => {
    const broken = clause ? `${invariant}-${clause}` : invariant;
    const own = plan.faults.map(({ at, action }) => (PLAN_FAULTS[action].code ? `failed-${at.method}` : action));
    const faults = own.length > 0 ? own : [plan.ending.action];
    let first = firsts.find((each) => each.broken === broken && each.faults.some((fault) => faults.includes(fault)));
    if (!first) firsts.push((first = { broken, faults }));
    return `${broken}-after-${first.faults.join('-and-')}`;
  };
}

const bySeverity = (a: Violation, b: Violation): number =>
  VERDICTS.indexOf(verdictOf(a)) - VERDICTS.indexOf(verdictOf(b));
