import assert from 'node:assert/strict';
import { appendFileSync, readdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import fc from 'fast-check';
import { LONGEST_LINE } from '../../harness/agent/line-file.ts';
import { segmentName, type SpoolLine } from '../../harness/agent/spool-format.ts';
import { Spool } from '../../harness/agent/spool.ts';
import { eventSchema } from '../../harness/history/events.ts';
import { SpoolReader } from '../../harness/live/observe/spool-reader.ts';
import { suite } from '../support/test.ts';
import { damagedJson } from './damage.ts';

const test = suite('spool');
const LOG = { kind: 'log', unit: 'kubelet', line: 'é'.repeat(100) } as const;

function readAll(folder: string): SpoolLine[] {
  const reader = new SpoolReader(folder);
  const all = [];
  for (let lines; (lines = reader.read()).length > 0;) all.push(...lines);
  reader.close();
  return all;
}

test('numbering goes on after a crash in mid-line', async ({ folder }) => {
  const path = await folder();
  const first = new Spool(path, 'boot');
  first.append(LOG);
  first.close();
  appendFileSync(join(path, readdirSync(path)[0]!), '{"seq":2,"at"');
  const second = new Spool(path, 'restart');
  second.append(LOG);
  second.close();
  const told = readAll(path).flatMap(({ header, report, seq }) => header?.cause ?? (report ? seq : []));
  assert.deepEqual(told, ['boot', 1, 'restart', 2]);
});

test('with no reader it keeps only the newest segments', async ({ folder }) => {
  const path = await folder();
  const spool = new Spool(path, 'boot', { segmentBytes: 1000, segments: 3 });
  for (let count = 0; count < 100; count++) spool.append(LOG);
  spool.close();
  const numbers = readAll(path).flatMap(({ report, seq }) => (report ? seq : []));
  assert.equal(readdirSync(path).length, 3);
  assert.deepEqual(
    numbers,
    numbers.map((_, index) => 101 - numbers.length + index),
  );
});

test('a report is never dated before an earlier line, and may be long', async ({ folder }) => {
  const path = await folder();
  const spool = new Spool(path, 'boot');
  spool.append(LOG);
  spool.append({ ...LOG, line: 'x'.repeat(600_000) }, 0);
  spool.close();
  const [earlier, later] = readAll(path).filter(({ report }) => report);
  assert.equal(later?.at, earlier?.at);
});

test('a damaged line gives a valid line or none, and numbering goes on after it', async ({ folder }) => {
  const path = await folder();
  const header = { cause: 'boot', bootId: 'b', wallOffset: 1 };
  const lines = [
    { seq: 1, at: 1, report: LOG },
    { seq: 1, at: 1, header },
  ].map((line) => damagedJson(JSON.stringify(line)));
  const damaged = fc.sample(fc.oneof(...lines), { seed: 1, numRuns: 1000 });
  writeFileSync(join(path, segmentName(1, 0)), `${damaged.join('\n')}\n{"seq":41,"at":2}\nnull\n`);
  const spool = new Spool(path, 'restart');
  spool.append(LOG);
  spool.close();
  const read = readAll(path);
  for (const { seq, at, report, header } of read) {
    assert.ok(Number.isSafeInteger(seq) && Number.isFinite(at + (header?.wallOffset ?? 0)));
    if (report !== undefined) eventSchema.parse({ t: 0, node: 'worker', ...report });
  }
  assert.deepEqual([read.at(-1)?.seq, read.at(-1)?.report], [42, LOG]);
});

test('a line that is too long is passed over, and deep nesting is not passed on', async ({ folder }) => {
  const path = await folder();
  const line = (seq: number, more = '') =>
    `{"seq":${seq},"at":1,"report":${JSON.stringify(LOG).slice(0, -1)}${more}}}\n`;
  const deep = `,"deep":${'['.repeat(100_000)}${']'.repeat(100_000)}`;
  writeFileSync(join(path, segmentName(1, 0)), line(1) + ' '.repeat(2 * LONGEST_LINE) + line(2) + line(3, deep));
  assert.deepEqual(
    readAll(path),
    [1, 3].map((seq) => ({ seq, at: 1, report: LOG })),
  );
});

test.run();
