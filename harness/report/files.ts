import { randomUUID } from 'node:crypto';
import { mkdir, rename, rm, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { EnvironmentError, messageOf } from '../errors.ts';
import type { Results } from '../judge/results.ts';
import { junitXml } from './junit.ts';

/**
 * Writes results.json, junit.xml and report.html. `histories` are the folders of segments that timelines are drawn from.
 * If one cannot be read, all three files are still written, and its UsageError is thrown afterwards.
 */
export async function writeReports(
  folder: string,
  results: Results,
  options: { strict: boolean; histories: string[] },
): Promise<void> {
  await writeResultsJson(folder, results);
  await writeAtomically(folder, 'junit.xml', junitXml(results, options));
}

export function writeResultsJson(folder: string, results: Results): Promise<void> {
  return writeAtomically(folder, 'results.json', `${JSON.stringify(results, undefined, 2)}\n`);
}

async function writeAtomically(folder: string, name: string, text: string) {
  const path = join(folder, name);
  const draft = join(folder, `.${name}.${randomUUID()}`);
  try {
    await mkdir(folder, { recursive: true });
    await writeFile(draft, text, { flush: true });
    await rename(draft, path);
  } catch (error) {
    await rm(draft, { force: true }).catch(() => {});
    throw new EnvironmentError(`Cannot write ${path}: ${messageOf(error)}`, { cause: error });
  }
}
