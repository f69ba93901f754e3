import { VERDICTS, verdictOf, type Result, type Violation } from '../judge/results.ts';
import { cellOf } from './cell.ts';

export interface Sighting {
  result: Result;
  /** The first violation that showed it in that result. */
  violation: Violation;
}

/** What the cells of one release have in common. */
export interface Finding {
  /** The mechanism or, where the checker has no name for it, the first invariant broken and the call that was held. */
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
  for (const result of results) {
    const method = cellOf(result.scenario)?.step.method;
    if (method === undefined) continue;
    const unnamed = result.violations.find(({ mechanism }) => mechanism === undefined);
    const idOf = ({ mechanism }: Violation) => mechanism ?? `${unnamed?.invariant}-at-${method}`;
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

const bySeverity = (a: Violation, b: Violation): number =>
  VERDICTS.indexOf(verdictOf(a)) - VERDICTS.indexOf(verdictOf(b));
