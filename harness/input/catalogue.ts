// Finds scenarios: the suite's own by id or prefix, a sweep's cells by id, and anyone's by file.
import { existsSync } from 'node:fs';
import { resolve } from 'node:path';
import { messageOf, UsageError } from '../errors.ts';
import { nearest } from '../judging/nearest.ts';
import type { Selected } from '../live/session/runner.ts';
import { builtInScenarios } from '../live/scenario/built-in.ts';
import { checkScenario, isSlow, type Scenario } from '../live/scenario/scenario.ts';
import { Skip } from '../live/scenario/script/skip.ts';
import { defaultExportOf, isScript } from './user-module.ts';

/** A prefix, like no pattern at all, leaves out the slow ones unless that would leave nothing. */
export async function selectScenarios(patterns: string[], { slow }: { slow: boolean }): Promise<Selected[]> {
  const all = await builtInScenarios();
  const selected = new Map<string, Selected>();
  const distinct = new Map(patterns.map((pattern) => [isScript(pattern) ? resolve(pattern) : pattern, pattern]));
  for (const pattern of distinct.size > 0 ? distinct.values() : ['']) {
    const isFile = isScript(pattern);
    for (const scenario of isFile ? await loadFile(pattern) : await matching(all, pattern, slow)) {
      const other = selected.get(scenario.id);
      if (other && other.scenario.run !== scenario.run) {
        throw new UsageError(`Two scenarios have the id ${scenario.id}: ${other.pattern} and ${pattern}`);
      }
      selected.set(scenario.id, { scenario, pattern: isFile ? pattern : scenario.id });
    }
  }
  return [...selected.values()];
}

async function matching(all: Scenario[], pattern: string, slow: boolean): Promise<Scenario[]> {
  if (pattern.startsWith('sweep/'))
    return [(await import('../live/modes/sweep/cell-scenario.ts')).sweepScenario(pattern)];
  const exact = all.filter(({ id }) => id === pattern);
  if (exact.length > 0) return exact;
  const found = all.filter(({ id }) => id.startsWith(pattern));
  if (found.length === 0) {
    const choices = nearest(
      pattern,
      all.map(({ id }) => id),
    );
    throw new UsageError(
      `No scenario matches "${pattern}". The nearest are ${choices.join(', ')}. See kube-teardown list.`,
    );
  }
  return slow || found.every(isSlow) ? found : found.filter((each) => !isSlow(each));
}

async function loadFile(file: string): Promise<Scenario[]> {
  if (!existsSync(file)) throw new UsageError(`There is no scenario file ${resolve(file)}`);
  const definitions = [(await defaultExportOf(file)) ?? []].flat();
  if (definitions.length === 0)
    throw new UsageError(`${file} must have a scenario, or an array of them, as its default export`);
  try {
    return definitions.map(checkScenario).map(withOurSkip);
  } catch (error) {
    throw new UsageError(`Cannot load ${file}: ${messageOf(error)}`);
  }
}

/** A user's file has its own copy of this library, and so a `Skip` of its own. */
const withOurSkip = (scenario: Scenario): Scenario => ({
  ...scenario,
  async run(context) {
    try {
      await scenario.run(context);
    } catch (error) {
      throw error instanceof Error && error.constructor.name === Skip.name ? new Skip(error.message) : error;
    }
  },
});
