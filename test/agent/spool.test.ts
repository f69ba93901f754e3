import assert from 'node:assert/strict';
import { appendFileSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import type { SpoolLine } from '../../harness/agent/spool-format.ts';
import { Spool } from '../../harness/agent/spool.ts';
import { SpoolReader } from '../../harness/observe/spool-reader.ts';
import { suite } from '../support/test.ts';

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

test('a report is never dated before an earlier line, and may be of any length', async ({ folder }) => {
  const path = await folder();
  const spool = new Spool(path, 'boot');
  spool.append(LOG);
  spool.append({ ...LOG, line: 'x'.repeat(600_000) }, 0);
  spool.close();
  const [earlier, later] = readAll(path).filter(({ report }) => report);
  assert.equal(later?.at, earlier?.at);
});

test.run();
