// Keeps the histories of track-record runs as tests of the checker.
// A history replaces those of its release or, with --add, is kept beside them.
// usage: node --import tsx scripts/record-fixtures.ts [--add] DIR...
import { readdir, rm } from 'node:fs/promises';
import { join } from 'node:path';
import { parseArgs } from 'node:util';
import { openHistory } from '../harness/history/reader.ts';
import { createHistory, type HistoryWriter } from '../harness/history/writer.ts';
import { packageRoot } from '../harness/package.ts';

const FIXTURES = join(packageRoot, 'test', 'fixtures', 'track-record');

const { values, positionals } = parseArgs({ options: { add: { type: 'boolean' } }, allowPositionals: true });
if (positionals.length === 0) throw new Error('Expected the output folder of a track-record run');
for (const folder of positionals) await record(folder);

async function record(folder: string): Promise<void> {
  const history = await openHistory(join(folder, 'history'));
  let writer: HistoryWriter | undefined;
  for await (const batch of history.batches()) {
    for (const event of batch) {
      if (event.kind === 'cluster' || event.kind === 'no-cluster') {
        writer?.append({ t: event.t, kind: 'close' });
        await writer?.close();
        // A release that never booted has nothing to keep.
        writer = event.kind === 'cluster' ? createHistory(await placeFor(event.kubernetes), history.header) : undefined;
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
