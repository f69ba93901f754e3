// Which plan a deep sweep tries next. It goes by the seed and the results so far, so a resumed one needs only its history.
import { UsageError } from '../../../errors.ts';
import { whyPlanIsLeftOut } from '../../../judging/grid/plan/left-out.ts';
import { parseBeginning, planId, planOf, SUCCESSORS, type Plan } from '../../../judging/grid/plan/plan.ts';
import { PLAN_WORKLOAD_NAMES } from '../../../judging/grid/plan/workloads.ts';
import { corpusOf } from '../../../judging/grid/states.ts';
import type { Result } from '../../../judging/judge/results.ts';
import { randomFor, type Random } from '../random.ts';
import { anyEnding, anyPlan, nearby } from './draw.ts';
import type { SweepSettings } from './folder.ts';
import { isInShard } from './order.ts';
import { firstPairs } from './pairs.ts';

type Source = 'pairs' | 'corpus' | 'chance';

/** Whose turn each plan is. A source that has nothing new gives way to the next. */
const TURNS: Record<NonNullable<SweepSettings['choice']>, Source[]> = {
  guided: ['pairs', 'pairs', 'corpus', 'pairs', 'chance'],
  ordered: ['pairs', 'pairs', 'chance', 'pairs', 'chance'],
  uniform: ['chance'],
};
/** After this many draws with nothing new, a source is taken to have none. */
const DRAWS = { pairs: 500, corpus: 500, chance: 50_000 };

export type SearchSettings = Pick<SweepSettings, 'seed' | 'patterns' | 'shard' | 'choice'> & { depth: number };

export class Search {
  readonly #settings: SearchSettings;
  readonly #tried: Set<string>;
  readonly #pairs: Plan[];
  /** Those that have yet to be tried as they are. */
  readonly #plain: Plan[];
  #isExhausted = false;

  constructor(settings: SearchSettings, tried: string[]) {
    const { seed, patterns } = settings;
    const workloads = new Set(patterns.map((pattern) => parseBeginning(pattern).beginning.workload));
    this.#settings = settings;
    this.#tried = new Set(tried);
    this.#pairs = [...(patterns.length > 0 ? workloads : (['filesystem'] as const))].flatMap(firstPairs);
    this.#plain = randomFor(seed, 'pairs').shuffled(this.#pairs);
  }

  /** Gives nothing once the patterns leave no more to try. */
  next(results: Result[]): string | undefined {
    if (this.#isExhausted) return undefined;
    const { seed, choice = 'guided' } = this.#settings;
    const random = randomFor(seed, 'search', this.#tried.size);
    const turns = TURNS[choice];
    for (const source of new Set([...turns.slice(this.#tried.size % turns.length), ...turns])) {
      const draw = this.#drawFrom(source, random, results);
      for (let left = DRAWS[source] + this.#plain.length; draw && left > 0; left--) {
        const plan = draw();
        if (!this.#isWanted(plan)) continue;
        this.#tried.add(planId(plan));
        return planId(plan);
      }
    }
    this.#isExhausted = true;
    return undefined;
  }

  #drawFrom(source: Source, random: Random, results: Result[]): (() => Plan) | undefined {
    const { depth, patterns } = this.#settings;
    if (source === 'chance') {
      const beginnings = patterns.map((pattern) => parseBeginning(pattern).beginning);
      return () => anyPlan(random, depth, beginnings.length > 0 ? random.pick(beginnings) : undefined);
    }
    if (source === 'pairs')
      return this.#pairs.length > 0 ? () => this.#plain.pop() ?? this.#variedPair(random) : undefined;
    const parent = rarePlanIn(results, random);
    return parent && (() => nearby(random, parent, depth));
  }

  #variedPair(random: Random): Plan {
    const { depth } = this.#settings;
    const { faults } = random.pick(this.#pairs);
    const [workload, successor] = [random.pick(PLAN_WORKLOAD_NAMES), random.pick(SUCCESSORS)];
    const plan = { workload, faults, ending: anyEnding(random, faults), successor };
    return depth > faults.length ? nearby(random, plan, depth) : plan;
  }

  #isWanted(plan: Plan): boolean {
    const { patterns, shard } = this.#settings;
    const id = planId(plan);
    const isChosen = patterns.length === 0 || patterns.some((pattern) => id.startsWith(pattern));
    return isChosen && !this.#tried.has(id) && !whyPlanIsLeftOut(plan) && isInShard(id, shard);
  }
}

/** Of three plans from the corpus, the one with the state that the fewest others have reached. */
function rarePlanIn(results: Result[], random: Random): Plan | undefined {
  const { corpus, visits } = corpusOf(results);
  if (corpus.length === 0) return undefined;
  const fewest = ({ states = [] }: Result) => Math.min(...states.map((state) => visits.get(state)!));
  const [rarest] = Array.from({ length: 3 }, () => random.pick(corpus)).sort((a, b) => fewest(a) - fewest(b));
  const plan = planOf(rarest!.scenario);
  return plan?.faults.length ? plan : undefined;
}

/** Gives the beginning of plans' ids that was meant. Throws unless some plan of that depth has it. */
export function parseSearchPattern(typed: string, depth: number): string {
  const { pattern, beginning } = parseBeginning(typed);
  if (beginning.faults.length > depth) throw new UsageError(`"${typed}" has more faults than --depth ${depth} allows`);
  if (new Search({ seed: 0, depth, patterns: [pattern] }, []).next([])) return pattern;
  const reason = whyPlanIsLeftOut(anyPlan(randomFor(0), Math.max(1, beginning.faults.length), beginning));
  throw new UsageError(`No plan begins with ${pattern}${reason ? `. One that would is left out, as ${reason}` : ''}`);
}
