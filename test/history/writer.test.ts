import assert from 'node:assert/strict';
import { readdir, readFile, stat } from 'node:fs/promises';
import { join } from 'node:path';
import { gunzipSync } from 'node:zlib';
import { execa } from 'execa';
import { openHistory } from '../../harness/history/reader.ts';
import { MAX_LINE_LENGTH } from '../../harness/history/segments.ts';
import { createHistory } from '../../harness/history/writer.ts';
import { suite } from '../support/test.ts';
import { HEADER, lifecycle, load, save, tick } from './synthetic.ts';

const test = suite('history writer');

const program = (folder: string, body: string) => `
  import { createHistory } from '${import.meta.resolve('../../harness/history/writer.ts')}';
  const history = createHistory(${JSON.stringify(folder)}, ${JSON.stringify(HEADER)});
  ${body}`;
const NODE_FLAGS = ['--import', 'tsx', '--input-type=module', '--eval'];

test('a closed segment is plain gzipped JSON Lines', async ({ folder }) => {
  const path = await save(await folder(), [tick(1), tick(2)]);
  const lines = gunzipSync(await readFile(join(path, '000001.jsonl.gz')))
    .toString()
    .trimEnd()
    .split('\n');
  assert.deepEqual(
    lines.map((line) => JSON.parse(line)),
    [{ history: 'kube-teardown', format: 1, ...HEADER, segment: 1 }, tick(1), tick(2)],
  );
});

test('what was flushed survives SIGKILL, and a resumed writer leaves it untouched', async ({ folder }) => {
  const path = await folder();
  const body = `for (const t of [1, 2]) { history.append({ t, kind: 'tick', load: 0.5 }); await history.flush(); }
    process.kill(process.pid, 'SIGKILL');`;
  const killed = await execa(process.execPath, [...NODE_FLAGS, program(path, body)], { reject: false });
  assert.equal(killed.signal, 'SIGKILL');
  const before = await readFile(join(path, '000001.jsonl.gz'));
  const away = { t: 2, kind: 'gap', source: 'api', open: true, since: 2, reason: 'the harness was away' } as const;
  await save(path, [away, tick(3)], { ...HEADER, bootId: 'rebooted' });
  assert.ok(before.equals(await readFile(join(path, '000001.jsonl.gz'))));
  assert.deepEqual(await load(path), [tick(1), tick(2), away, tick(3)]);
  assert.equal((await openHistory(path)).header.bootId, 'rebooted');
});

test('segments roll, overlapping flushes keep the order, and bytes counts every segment', async ({ folder }) => {
  const path = await save(await folder(), [tick(0)]);
  const history = createHistory(path, HEADER, { segmentBytes: 500 });
  const events = Array.from({ length: 100 }, (_, t) => tick(t));
  for (let from = 0; from < events.length; from += 10) {
    const flushes = events.slice(from, from + 10).map((event) => (history.append(event), history.flush()));
    await Promise.all(flushes);
  }
  await history.close();
  const sizes = await Promise.all((await readdir(path)).map(async (name) => (await stat(join(path, name))).size));
  assert.ok(sizes.length > 4);
  assert.equal(
    history.bytes,
    sizes.reduce((sum, size) => sum + size),
  );
  assert.deepEqual(await load(path), [tick(0), ...events]);
});

test('a pod lifecycle takes under 4 KB, even flushed in small pieces', async ({ folder }) => {
  const history = createHistory(await folder(), HEADER);
  const pods = 10;
  for (let index = 0; index < pods; index++) {
    const start = index * 10_000;
    const events = lifecycle({ name: `pod-${index}`, namespace: 'ns', node: 'worker', start, deleteAt: start + 4000 });
    assert.ok(events.length >= 65);
    for (const [position, event] of events.entries()) {
      history.append(event);
      if (position % 10 === 0) await history.flush();
    }
  }
  await history.close();
  assert.ok(history.bytes / pods < 4000, `${history.bytes / pods} bytes`);
});

test('a failed write rejects that flush and all that follow, and what came before stays readable', async ({
  folder,
}) => {
  const path = await folder();
  const body = `const report = (error) => console.log(error.constructor.name, error.message);
    history.append({ t: 1, kind: 'tick', load: 0.5 });
    await history.flush();
    const line = Buffer.from(crypto.getRandomValues(new Uint8Array(60000))).toString('hex');
    history.append({ t: 2, kind: 'log', node: 'worker', unit: 'kubelet', line });
    await history.flush().catch(report);
    await history.flush().catch(report);
    await history.close().catch(report);`;
  const limited = ['-c', 'ulimit -f 16; exec "$@"', 'sh', process.execPath, ...NODE_FLAGS, program(path, body)];
  const { stdout } = await execa('sh', limited, { env: { TSX_DISABLE_CACHE: '1' } });
  assert.equal(stdout.match(/^EnvironmentError Cannot write the history to .*000001.jsonl.gz: EFBIG/gm)?.length, 3);
  assert.deepEqual(await load(path), [tick(1)]);
});

test('an event that would make the history unreadable is refused', async ({ folder }) => {
  const path = await folder();
  const history = createHistory(path, HEADER);
  history.append(tick(5));
  assert.throws(() => history.append(tick(4)), /t=4 was appended after one at t=5/);
  assert.throws(() => history.append(tick(Number.NaN)), /t=NaN/);
  const line = 'x'.repeat(MAX_LINE_LENGTH);
  assert.throws(() => history.append({ t: 6, kind: 'log', node: 'worker', unit: 'kubelet', line }), /the limit is/);
  await history.close();
  assert.throws(() => history.append(tick(7)), /closed history/);
  assert.deepEqual(await load(path), [tick(5)]);
});

test.run();
