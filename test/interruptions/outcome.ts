// What must be true once a run has ended, however it did.
import assert from 'node:assert/strict';
import { existsSync } from 'node:fs';
import { constants } from 'node:os';
import { join } from 'node:path';
import type { Event } from '../../harness/history/events.ts';
import { openHistory } from '../../harness/history/reader.ts';
import { readResults } from '../../harness/input/read-results.ts';
import type { Home, Run } from './home.ts';

export const SIGNALS = ['SIGINT', 'SIGTERM', 'SIGKILL'] as const;
export type Signal = (typeof SIGNALS)[number];
const EXIT_CODES = { passed: 0, inconclusive: 3 };

export async function assertEndedBy(run: Run, expected: Signal | number): Promise<void> {
  const { exitCode, signal, all } = await run.ended;
  if (expected === 'SIGKILL') return assert.equal(signal, expected, all);
  assert.equal(exitCode, typeof expected === 'number' ? expected : 128 + constants.signals[expected], all);
  for (const name of ['results.json', 'junit.xml', 'report.html']) assert.ok(existsSync(join(run.out, name)), name);
}

/** `check` opens the history and gives only that verdict, and the run's own results, if it wrote any, are the same. */
export async function assertVerdict(
  home: Home,
  run: Run,
  verdict: keyof typeof EXIT_CODES,
  { why = /./, mayPass = false } = {},
): Promise<void> {
  const { exitCode, all } = await home.cli(['check', run.out, '--out', `${run.out}-checked`]);
  assert.equal(exitCode, EXIT_CODES[verdict], all);
  const { results } = await readResults(`${run.out}-checked`);
  const telling = results.filter((result) => !mayPass || result.verdict !== 'passed');
  assert.deepEqual([...new Set(telling.map((result) => result.verdict))], [verdict], all);
  assert.match(telling.flatMap(({ reason, undecided }) => [reason, ...undecided]).join('\n'), why, all);
  if (existsSync(join(run.out, 'results.json'))) assert.deepEqual((await readResults(run.out)).results, results);
}

export async function assertNothingLeft(home: Home): Promise<void> {
  assert.deepEqual(await home.leftovers(), []);
}

export async function eventsOf({ out }: Run): Promise<Event[]> {
  const events: Event[] = [];
  for await (const batch of (await openHistory(join(out, 'history'))).batches()) events.push(...batch);
  return events;
}
