// Keeps the histories of track-record runs as tests of the checker, and prints the table that it makes of them all.
// A history replaces those of its release or, with --add, is kept beside them.
// usage: node --import tsx scripts/record-fixtures.ts [--add] [DIR...]
import { readdir, rm } from 'node:fs/promises';
import { join } from 'node:path';
import { parseArgs } from 'node:util';
import { openHistory } from '../harness/history/reader.ts';
import { createHistory, type HistoryWriter } from '../harness/history/writer.ts';
import { judgeHistory } from '../harness/judging/judge/check.ts';
import type { Result } from '../harness/judging/judge/results.ts';
import { packageRoot } from '../harness/package.ts';
import { claimsOf } from '../harness/live/modes/track-record/claims.ts';
import { outcomeOf } from '../harness/live/modes/track-record/outcome.ts';
import { trackRecordTable } from '../harness/live/modes/track-record/table.ts';
import { KNOWN_ISSUES } from '../suites/known-issues.ts';

const FIXTURES = join(packageRoot, 'test', 'fixtures', 'track-record');

const { values, positionals } = parseArgs({ options: { add: { type: 'boolean' } }, allowPositionals: true });
for (const folder of positionals) await record(folder);

const results: Result[] = [];
for (const release of await readdir(FIXTURES)) {
  results.push(...(await judgeHistory(join(FIXTURES, release), KNOWN_ISSUES)).results());
}
console.log(trackRecordTable(claimsOf(KNOWN_ISSUES).map((claim) => outcomeOf(claim, results))));

async function record(folder: string): Promise<void> {
  const history = await openHistory(join(folder, 'history'));
  let writer: HistoryWriter | undefined;
  for await (const batch of history.batches()) {
    for (const event of batch) {
      if (event.kind === 'cluster') {
        writer?.append({ t: event.t, kind: 'close' });
        await writer?.close();
        writer = createHistory(await placeFor(event.kubernetes), history.header);
      }
      writer?.append(event);
    }
  }
  await writer?.close();
}

async function placeFor(release: string): Promise<string> {
  const earlier = (await readdir(FIXTURES)).filter((name) => name.split('-')[0] === release);
  if (values.add && earlier.length > 0) return join(FIXTURES, `${release}-${earlier.length + 1}`);
  for (const name of earlier) await rm(join(FIXTURES, name), { recursive: true });
  return join(FIXTURES, release);
}
