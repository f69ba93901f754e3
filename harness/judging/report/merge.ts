import { RESULTS_FORMAT, type Result, type Results } from '../judge/results.ts';

/** A result that is in two of the parts counts once. Separate attempts at one scenario and version get separate numbers. */
export function mergeResults(parts: Results[], tool: string): Results {
  const taken = new Set<string>();
  const lastAttempts = new Map<string, number>();
  const results: Result[] = [];
  for (const result of parts.flatMap((part) => part.results)) {
    const cell = JSON.stringify([result.scenario, result.kubernetes]);
    const identity = JSON.stringify([cell, result.run, result.startedAt]);
    if (result.startedAt && taken.has(identity)) continue;
    taken.add(identity);
    const isNumberFree = !taken.has(`${cell}/${result.attempt}`);
    const attempt = isNumberFree ? result.attempt : lastAttempts.get(cell)! + 1;
    taken.add(`${cell}/${attempt}`);
    lastAttempts.set(cell, Math.max(attempt, lastAttempts.get(cell) ?? 0));
    results.push({ ...result, attempt });
  }
  const [first, ...others] = parts.flatMap(({ unusedWaivers }) => (unusedWaivers ? [unusedWaivers] : []));
  const unusedWaivers = first?.filter((waiver) => others.every((unused) => unused.includes(waiver)));
  return { format: RESULTS_FORMAT, tool, results, ...(unusedWaivers && { unusedWaivers }) };
}
