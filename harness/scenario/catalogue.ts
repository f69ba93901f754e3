// Finds scenarios: the suite's own by id or prefix, and anyone's by file.
import { existsSync } from 'node:fs';
import { readdir } from 'node:fs/promises';
import { extname, resolve } from 'node:path';
import { pathToFileURL } from 'node:url';
import { messageOf, UsageError } from '../errors.ts';
import { nearest } from '../nearest.ts';
import { checkScenario, isSlow, type Scenario } from './scenario.ts';

const SUITES = new URL('../../suites/', import.meta.url);
/** `.ts` in the sources, and `.js` once built. */
const EXTENSION = extname(import.meta.url);
const SCRIPT = /\.[cm]?[jt]s$/;

export interface Selected {
  scenario: Scenario;
  /** What selects it alone. */
  pattern: string;
}

export interface Attempt extends Selected {
  attempt: number;
}

export const attemptsAt = (selected: Selected[], repeat = 1): Attempt[] =>
  Array.from({ length: repeat }).flatMap((_, index) => selected.map((each) => ({ ...each, attempt: index + 1 })));

/** Every file in a topic's folder is one scenario. */
export async function builtInScenarios(): Promise<Scenario[]> {
  const files = (await readdir(SUITES, { recursive: true })).filter(
    (file) => file.includes('/') && file.endsWith(EXTENSION),
  );
  const load = async (file: string) => ((await import(new URL(file, SUITES).href)) as { default: Scenario }).default;
  return (await Promise.all(files.map(load))).sort((a, b) => a.id.localeCompare(b.id));
}

/** A prefix, like no pattern at all, leaves out the slow ones unless that would leave nothing. */
export async function selectScenarios(patterns: string[], { slow }: { slow: boolean }): Promise<Selected[]> {
  const all = await builtInScenarios();
  const selected = new Map<string, Selected>();
  for (const pattern of patterns.length > 0 ? patterns : ['']) {
    const isFile = SCRIPT.test(pattern);
    for (const scenario of isFile ? await loadFile(pattern) : matching(all, pattern, slow)) {
      const other = selected.get(scenario.id);
      if (other && other.scenario.run !== scenario.run) {
        throw new UsageError(`Two scenarios have the id ${scenario.id}: ${other.pattern} and ${pattern}`);
      }
      selected.set(scenario.id, { scenario, pattern: isFile ? pattern : scenario.id });
    }
  }
  return [...selected.values()];
}

function matching(all: Scenario[], pattern: string, slow: boolean): Scenario[] {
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
  try {
    const { tsImport } = await import('tsx/esm/api');
    let exported = ((await tsImport(pathToFileURL(file).href, import.meta.url)) as { default?: unknown }).default;
    // In a project that is not of type module, the file is compiled to CommonJS and its default export is one level down.
    if (typeof exported === 'object' && exported !== null && 'default' in exported) exported = exported.default;
    const definitions = [exported ?? []].flat();
    if (definitions.length === 0)
      throw new Error('it must have a scenario, or an array of them, as its default export');
    return definitions.map(checkScenario);
  } catch (error) {
    throw new UsageError(`Cannot load ${file}: ${messageOf(error)}`);
  }
}
