import { readdir } from 'node:fs/promises';
import { extname } from 'node:path';
import type { Scenario } from './scenario.ts';

const SUITES = new URL('../../../suites/', import.meta.url);
/** `.ts` in the sources, and `.js` once built. */
const EXTENSION = extname(import.meta.url);

/** Every file in a topic's folder is one scenario. The known issues are no topic. */
export async function builtInScenarios(): Promise<Scenario[]> {
  const files = (await readdir(SUITES, { recursive: true })).filter(
    (file) => file.includes('/') && !file.startsWith('known-issues/') && file.endsWith(EXTENSION),
  );
  const load = async (file: string) => ((await import(new URL(file, SUITES).href)) as { default: Scenario }).default;
  return (await Promise.all(files.map(load))).sort((a, b) => a.id.localeCompare(b.id));
}
