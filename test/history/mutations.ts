// Seeded changes to real data that mostly keep it valid, so that they reach the judge and the reports.
import fc from 'fast-check';
import { HOSTILE } from '../judging/report/samples.ts';

const STRINGS = ['', HOSTILE, '__proto__', 'constructor', 'api', 'v2.0', 'a/b', '7:0', '-', 'x'.repeat(5000)];
const NUMBERS = [0, -1, 0.5, 1e9, -1e9, 3e12, 1e308, -1e308, 5e-324];
const LEAPS_MS = [2000, 400_000, 1e9, 1e12];
const HOWS = ['drop', 'repeat', 'move', 'leap', 'odd', 'all-odd', 'borrow', 'omit', 'retype'] as const;

type Container = Record<string, unknown>;

export const mutations = fc.array(
  fc.noBias(
    fc.record({ how: fc.constantFrom(...HOWS), where: fc.nat(), what: fc.nat(), which: fc.nat(), length: fc.nat(40) }),
  ),
  { minLength: 1, maxLength: 12 },
);

export type Mutation = typeof mutations extends fc.Arbitrary<(infer Each)[]> ? Each : never;

/** The items are events or results. Events keep the times of the places where they end up. */
export function mutated(original: object[], changes: Mutation[]): object[] {
  const items = structuredClone(original) as Container[];
  for (const change of changes) if (items.length > 0) mutate(items, change);
  return items;
}

function mutate(items: Container[], { how, where, what, which, length }: Mutation): void {
  // By kind first, or the rare kinds would never be picked.
  const kind = pick([...new Set(items.map((item) => item.kind))], where);
  const item = pick(
    items.filter((each) => each.kind === kind),
    where >> 5,
  );
  const index = items.indexOf(item);
  if (how === 'drop') items.splice(index, length + 1);
  else if (how === 'repeat' || how === 'move') {
    const taken = how === 'move' ? items.splice(index, 1) : structuredClone(items.slice(index, index + length + 1));
    const to = what % (items.length + 1);
    items.splice(to, 0, ...taken.map((each) => ({ ...each, t: items[to - 1]?.t ?? items[0]?.t })));
  } else if (how === 'leap') {
    for (const each of items.slice(index)) if (typeof each.t === 'number') each.t += pick(LEAPS_MS, what);
  } else {
    const fields = fieldsOf(item).filter(([, key]) => key !== 't' && key !== 'kind');
    if (fields.length === 0) return;
    const [container, key] = pick(fields, what);
    const others = items.flatMap(fieldsOf).filter(([, each]) => each === key);
    if (how === 'omit') delete container[key];
    if (how === 'odd') container[key] = oddLike(container[key], which);
    if (how === 'all-odd') {
      const alike = items.filter((each) => each.kind === kind).flatMap(fieldsOf);
      for (const [each, name] of alike) if (name === key) each[key] = oddLike(each[key], which);
    }
    if (how === 'borrow') container[key] = structuredClone(pick(others, which)[0][key]);
    if (how === 'retype') container[key] = pick([null, {}, [], [[]], true, 1, 'text'], which);
  }
}

const fieldsOf = (value: unknown): [Container, string][] =>
  typeof value === 'object' && value !== null
    ? Object.entries(value).flatMap(([key, inner]) => [[value, key] as [Container, string], ...fieldsOf(inner)])
    : [];

function oddLike(value: unknown, which: number): unknown {
  if (typeof value === 'string') return pick(STRINGS, which);
  if (typeof value === 'number') return pick(NUMBERS, which);
  if (Array.isArray(value)) return which % 2 ? [] : [...(value as unknown[]), ...(value as unknown[])];
  return typeof value === 'boolean' ? !value : value;
}

const pick = <Item>(items: readonly Item[], number: number): Item => items[number % items.length]!;
