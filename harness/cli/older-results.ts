// Fills in what earlier releases did not record, where it can still be told. No verdict changes.
import { readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { z } from 'zod';
import { statRegularFile } from '../history/regular-file.ts';
import { cellOf } from '../judging/grid/cell.ts';
import type { Result } from '../judging/judge/results.ts';
import { builtInScenarios } from '../live/scenario/built-in.ts';

/** As such a sweep's command began, with nothing but its cluster's flags to follow. */
const BARE_SWEEP = /^kube-teardown sweep(?!.* --seed )/;

const sweepFile = z.object({
  settings: z.object({
    patterns: z.array(z.string().regex(/^sweep\/[\w/-]*$/)),
    seed: z.int(),
    shard: z.object({ index: z.int(), count: z.int() }).optional(),
  }),
});

/** `folder` is the run's that they came from. */
export async function completed(results: Result[], folder: string): Promise<Result[]> {
  return withTitles(await withSweepCommand(results, folder));
}

/** A scenario of the suite has today's title, if it was run by its id and not from a user's file. */
async function withTitles(results: Result[]) {
  const lacksOne = ({ title, scenario, again }: Result) =>
    !title && !cellOf(scenario) && `${again} `.includes(` run ${scenario} `);
  if (!results.some(lacksOne)) return results;
  const titles = new Map((await builtInScenarios()).map(({ id, title }) => [id, title]));
  return results.map((result) => (lacksOne(result) ? { ...result, title: titles.get(result.scenario) } : result));
}

async function withSweepCommand(results: Result[], folder: string) {
  if (!results.some(({ again }) => BARE_SWEEP.test(again))) return results;
  const path = join(folder, 'sweep.json');
  const saved = await statRegularFile(path)
    .then(async () => sweepFile.parse(JSON.parse(await readFile(path, 'utf8'))))
    .catch(() => undefined);
  if (!saved) return results;
  const { patterns, seed, shard } = saved.settings;
  const words = [...patterns, '--seed', seed, ...(shard ? ['--shard', `${shard.index}/${shard.count}`] : [])];
  return results.map((result) => ({ ...result, again: result.again.replace(BARE_SWEEP, `$& ${words.join(' ')}`) }));
}
