import assert from 'node:assert/strict';
import { mkdir, readFile, symlink, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { isDeepStrictEqual } from 'node:util';
import { gzipSync } from 'node:zlib';
import { execa } from 'execa';
import fc from 'fast-check';
import { UsageError } from '../../harness/errors.ts';
import type { Event } from '../../harness/history/events.ts';
import { MAX_LINE_LENGTH, segmentName } from '../../harness/history/segments.ts';
import { suite } from '../support/test.ts';
import { HEADER, lifecycle, load, save, tick } from './synthetic.ts';

const test = suite('history reader');
const SEED = 20260101;
const MIB = 1024 * 1024;

const header = (segment: number, extra = {}) => ({ history: 'kube-teardown', format: 1, ...HEADER, segment, ...extra });
const zipped = (...lines: unknown[]) =>
  gzipSync(lines.map((line) => `${typeof line === 'string' ? line : JSON.stringify(line)}\n`).join(''));
const log = (line: string): Event => ({ t: 1, kind: 'log', node: 'worker', unit: 'kubelet', line });
const flipped = (data: Buffer, index: number, bit = 0) =>
  Buffer.from(data.map((byte, position) => (position === index ? byte ^ (1 << bit) : byte)));

const bomb = (text: Uint8Array | string, times: number) => Buffer.concat(Array<Buffer>(times).fill(gzipSync(text)));

async function refusalOr(folder: string) {
  return load(folder).catch((error: unknown) => {
    assert.ok(error instanceof UsageError, String(error));
    return (error as Error).message;
  });
}

const good = zipped(header(1), tick(1));
const refused: [string, (Uint8Array | undefined)[], RegExp][] = [
  ['no segments', [], /holds no history/],
  ['an empty file', [Buffer.alloc(0)], /000001.jsonl.gz, line 1: the history is empty/],
  ['a header alone', [zipped(header(1))], /line 2: the history is empty/],
  ['a file that is not gzip', [Buffer.from('hello there')], /line 1: .*not gzip/],
  ['foreign text', [gzipSync('no newline')], /line 1: this is not a kube-teardown history/],
  ['foreign JSON Lines', [zipped({ level: 'info' })], /line 1: this is not a kube-teardown history/],
  ['a newer format', [zipped({ history: 'kube-teardown', format: 2 })], /line 1: the history has format 2/],
  ['a bad header', [zipped(header(1, { startedAt: 'noon' }))], /line 1: invalid header: startedAt/],
  ['a bad checksum', [flipped(good, good.length - 6)], /000001.jsonl.gz, line \d+: .*damaged.*data check/],
  ['a missing segment', [good, undefined, zipped(header(3), tick(2))], /000002.jsonl.gz: this segment .* is missing/],
  ['a missing first segment', [undefined, zipped(header(2), tick(2))], /000001.jsonl.gz: this segment .* is missing/],
  [
    'a cut middle segment',
    [good.subarray(0, -9), zipped(header(2), tick(2))],
    /missing .* 000001.jsonl.gz has been cut/,
  ],
  ['an emptied middle segment', [good, Buffer.alloc(0), zipped(header(3), tick(2))], /000002.jsonl.gz has been cut/],
  ['swapped segments', [zipped(header(2), tick(2)), good], /000001.jsonl.gz, line 1: the file is named as segment 1/],
  ['two segments in one file', [Buffer.concat([good, zipped(header(2), tick(2))])], /line 3: invalid event/],
  ['a renamed segment', [good, good], /000002.jsonl.gz, line 1: the file is named as segment 2, but is 1/],
  ['mixed histories', [good, zipped(header(2, { startedAt: '2027-01-01T00:00:00.000Z' }))], /two histories are mixed/],
  ['time going backwards', [good, zipped(header(2), tick(0))], /000002.jsonl.gz, line 2: time goes backwards/],
  ['a line that is not JSON', [zipped(header(1), tick(1), '{"t":')], /line 3: the line is not JSON/],
  ['an invalid event', [zipped(header(1), { ...tick(1), load: 'high' })], /line 2: invalid event: load: .*number/],
  [
    'a million invalid items',
    [zipped(header(1), { t: 1, kind: 'lease', run: 'a', nodes: Array(1e6).fill(0) })],
    /line 2: invalid event: nodes.0: /,
  ],
  ['an unknown kind', [zipped(header(1), { t: 1, kind: 'new' })], /line 2: invalid event: its kind/],
  ['deep nesting', [zipped(header(1), '['.repeat(100_000))], /line 2: the line nests deeper/],
  ['a gigabyte of zeros', [bomb(Buffer.alloc(MIB), 1024)], /line 1: the line is longer/],
  [
    'a gigabyte of events',
    [Buffer.concat([good, bomb(`${JSON.stringify(tick(1)).padEnd(MIB)}\n`, 1024)])],
    /line 130: the segment unzips to more than/,
  ],
  ['an endless line', [zipped(header(1), 'x'.repeat(MAX_LINE_LENGTH + 1))], /line 2: the line is longer/],
];

for (const [what, segments, message] of refused) {
  test(`${what} is refused with the place and the cause`, async ({ folder }) => {
    const path = await folder();
    for (const [index, data] of segments.entries()) if (data) await writeFile(join(path, segmentName(index + 1)), data);
    assert.match((await refusalOr(path)) as string, message);
  });
}

test('a missing folder is refused', async ({ folder }) => {
  assert.match((await refusalOr(join(await folder(), 'none'))) as string, /there is no such folder/);
});

const notFiles: Record<string, (path: string) => Promise<unknown>> = {
  folder: (path) => mkdir(path),
  FIFO: (path) => execa('mkfifo', [path]),
  device: (path) => symlink('/dev/zero', path),
};

for (const [what, make] of Object.entries(notFiles)) {
  test(`a ${what} in place of a segment is refused`, async ({ folder }) => {
    const path = await folder();
    await make(join(path, segmentName(1)));
    assert.match((await refusalOr(path)) as string, /000001.jsonl.gz: it is not a regular file/);
  });
}

test('long lines keep their multi-byte characters, and brackets in strings are not nesting', async ({ folder }) => {
  const events = [log('é€😀'.repeat(100_000)), log('\\"['.repeat(2000))];
  assert.ok(isDeepStrictEqual(await load(await save(await folder(), events)), events));
});

test('a segment torn at any byte is read up to the tear, first or last', async ({ folder }) => {
  const path = await folder();
  const resume = { t: 10, kind: 'resume', run: 'soak' };
  await writeFile(join(path, segmentName(2)), zipped(header(2), resume));
  const [first, last] = [zipped(header(1), tick(1), tick(2)), zipped(header(3), tick(11), tick(12))];
  const seen = new Set<string>();
  for (let length = 0; length <= Math.max(first.length, last.length); length++) {
    await writeFile(join(path, segmentName(1)), first.subarray(0, length));
    await writeFile(join(path, segmentName(3)), last.subarray(0, length));
    seen.add((await load(path)).map(({ t }) => t).join());
  }
  assert.ok(seen.has('10') && seen.has('1,2,10,11,12'));
  for (const times of seen) assert.match(times, /^(1,(2,)?)?10(,11(,12)?)?$/);
});

test('a flipped bit is refused, or changes no event', async ({ folder }) => {
  const events = lifecycle({ name: 'pod', namespace: 'ns', node: 'worker', start: 0, deleteAt: 5000 });
  const path = await save(await folder(), events);
  const data = await readFile(join(path, segmentName(1)));
  const property = fc.asyncProperty(fc.nat(data.length - 1), fc.nat(7), async (index, bit) => {
    await writeFile(join(path, segmentName(1)), flipped(data, index, bit));
    const read = await refusalOr(path);
    return typeof read === 'string' || isDeepStrictEqual(read, events.slice(0, read.length));
  });
  await fc.assert(property, { seed: SEED, numRuns: 300 });
});

test('arbitrary bytes, lines and fields never give anything but a UsageError', async ({ folder }) => {
  const path = await folder();
  const events = lifecycle({ name: 'pod', namespace: 'ns', node: 'worker', start: 0, deleteAt: 5000 });
  const mutated = fc
    .tuple(fc.constantFrom<object>(header(1), ...events), fc.nat(), fc.jsonValue())
    .map(([line, key, value]) => {
      const keys = Object.keys(line);
      return { ...line, [keys[key % keys.length]!]: value };
    });
  const line = fc.oneof(mutated, fc.json(), fc.string({ unit: 'binary' }));
  const file = fc.oneof(
    fc.uint8Array(),
    fc.uint8Array().map((bytes) => Buffer.concat([good.subarray(0, 10), bytes])),
    line.map((first) => zipped(first, tick(1))),
    fc.array(line, { maxLength: 3 }).map((lines) => zipped(header(1), ...lines)),
  );
  const property = fc.asyncProperty(file, async (data) => {
    await writeFile(join(path, segmentName(1)), data);
    await refusalOr(path);
  });
  await fc.assert(property, { seed: SEED, numRuns: 400 });
});

test.run();
