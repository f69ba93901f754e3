import { randomUUID } from 'node:crypto';
import { mkdir, rename, rm, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { EnvironmentError, messageOf } from '../../errors.ts';
import { coherence } from '../../history/coherence.ts';
import { gridsOf } from '../grid/grid.ts';
import type { Result, Results } from '../judge/results.ts';
import { draftsFor } from './drafts.ts';
import { type Exit, exitOfError } from './exit-code.ts';
import { page } from './html/page.ts';
import { junitXml } from './junit.ts';
import { gatherEvidence } from './timeline/gather.ts';
import type { Evidence } from './timeline/types.ts';

/**
 * Writes results.json, junit.xml and report.html. `histories` are the folders of segments that timelines are drawn from.
 * If one cannot be read, all three files are still written, and its UsageError is thrown afterwards.
 */
export async function writeReports(
  folder: string,
  results: Results,
  options: { strict: boolean; histories: string[]; exit?: Exit },
): Promise<void> {
  await writeResultsJson(folder, results);
  await writeAtomically(folder, 'junit.xml', junitXml(results, options));
  const grids = gridsOf(results.results);
  for (const { name, text } of draftsFor(grids)) await writeAtomically(join(folder, 'drafts'), name, text);
  const evidence = new Map<Result, Evidence>();
  const failures: unknown[] = [];
  for (const history of options.histories) {
    try {
      for (const [result, found] of await gatherEvidence(history, results.results, coherence()))
        evidence.set(result, found);
    } catch (error) {
      failures.push(error);
    }
  }
  const reasons = failures.map((error) => `Timelines are missing. ${messageOf(error)}`);
  const exit = failures.length > 0 ? { ...exitOfError(failures[0]), reasons } : options.exit;
  await writeAtomically(folder, 'report.html', page(results, grids, evidence, { strict: options.strict, exit }));
  if (failures.length > 0) throw failures[0];
}

export function writeResultsJson(folder: string, results: Results): Promise<void> {
  return writeAtomically(folder, 'results.json', `${JSON.stringify(results, undefined, 2)}\n`);
}

/** A reader, or a kill, finds the old text or the new one. */
export async function writeAtomically(folder: string, name: string, text: string): Promise<void> {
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
