// Keeps the histories of track-record runs as tests of the checker, one for each release, and prints the table that
// today's checker makes of all that are kept.
// usage: node --import tsx scripts/record-fixtures.ts [DIR...]
import { readdir, rm } from 'node:fs/promises';
import { join } from 'node:path';
import { openHistory } from '../harness/history/reader.ts';
import { createHistory, type HistoryWriter } from '../harness/history/writer.ts';
import { judgeHistory } from '../harness/judge/check.ts';
import type { Result } from '../harness/judge/results.ts';
import { packageRoot } from '../harness/package.ts';
import { claimsOf } from '../harness/track-record/claims.ts';
import { outcomeOf } from '../harness/track-record/outcome.ts';
import { trackRecordTable } from '../harness/track-record/table.ts';
import { KNOWN_ISSUES } from '../suites/known-issues.ts';

const FIXTURES = join(packageRoot, 'test', 'fixtures', 'track-record');

for (const folder of process.argv.slice(2)) await record(folder);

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
        const fixture = join(FIXTURES, event.kubernetes);
        await rm(fixture, { recursive: true, force: true });
        writer = createHistory(fixture, history.header);
      }
      writer?.append(event);
    }
  }
  await writer?.close();
}
