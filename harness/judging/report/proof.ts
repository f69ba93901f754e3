// What results proved, and what they did not. The text is raw, and each report escapes it in its own way.
import type { Excused, Result } from '../judge/results.ts';
import { counted, duration } from './wording.ts';

/** Such as `judged 41 pods and 6 volumes; 2 deadlines excused; 1 clause unchecked`. Older results have no such counts. */
export function proofOf(results: Result[]): string | undefined {
  const judged = results.flatMap((result) => result.judged ?? []);
  if (judged.length === 0) return undefined;
  const total = (kind: 'pods' | 'volumes') => judged.reduce((sum, each) => sum + each[kind], 0);
  const older = results.filter((result) => !result.judged && result.verdict !== 'skipped').length;
  return [
    `judged ${counted(total('pods'), 'pod')} and ${counted(total('volumes'), 'volume')}`,
    `${counted(countOf(results.flatMap(({ excused = [] }) => excused)), 'deadline')} excused`,
    `${counted(uncheckedOf(results).length, 'clause')} unchecked`,
    ...(older > 0 ? [`${counted(older, 'older result')} without counts`] : []),
  ].join('; ');
}

/** The lists that qualify a pass, less the empty ones. */
export const caveatsOf = (results: Result[], unusedWaivers: string[] = []): { title: string; items: string[] }[] =>
  [
    { title: 'Excused', items: excusedOf(results) },
    { title: 'Not checked', items: uncheckedOf(results) },
    { title: 'Waivers that matched nothing', items: unusedWaivers },
  ].filter(({ items }) => items.length > 0);

export function excuseOf({ invariant, objects, condition, seconds, count = 1 }: Excused): string {
  const late = `${count > 1 ? ` and ${count - 1} more, up to` : ','} ${duration(Math.ceil(seconds))} late`;
  return `${invariant}: ${objects.join(' ') || 'the cluster'}${late} (${condition})`;
}

const uncheckedOf = (results: Result[]) => [...new Set(results.flatMap(({ unchecked }) => unchecked))];

/** For each invariant and condition, the latest stands for the rest. */
function excusedOf(results: Result[]) {
  const groups = new Map<string, Excused>();
  for (const each of results.flatMap(({ excused = [] }) => excused).sort((a, b) => b.seconds - a.seconds)) {
    const key = `${each.invariant}/${each.condition}`;
    const latest = groups.get(key);
    groups.set(key, latest ? { ...latest, count: countOf([latest, each]) } : each);
  }
  return [...groups.values()].map(excuseOf);
}

const countOf = (excused: Excused[]) => excused.reduce((sum, { count = 1 }) => sum + count, 0);
