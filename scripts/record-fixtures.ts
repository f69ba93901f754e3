// Keeps the histories of track-record runs as tests of the checker, one for each release.
// usage: node --import tsx scripts/record-fixtures.ts DIR...
import { rm } from 'node:fs/promises';
import { join } from 'node:path';
import { openHistory } from '../harness/history/reader.ts';
import { createHistory, type HistoryWriter } from '../harness/history/writer.ts';
import { packageRoot } from '../harness/package.ts';

const FIXTURES = join(packageRoot, 'test', 'fixtures', 'track-record');

for (const folder of process.argv.slice(2)) {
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
        console.log(fixture);
      }
      if (event.kind !== 'usage') writer?.append(event);
    }
  }
  await writer?.close();
}
