import assert from 'node:assert/strict';
import { appendFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { observeLedgers } from '../../../harness/agent/observers/ledger.ts';
import { suite } from '../../support/test.ts';

const test = suite('ledger');
const line = (letter: string) => `${letter.repeat(32)}\n`;

/** Appends each text and polls. A letter stands for a pod's line. */
function writersAfter(folder: string, ...polls: string[]): string[] {
  const path = join(folder, 'kube-teardown.ledger');
  const told: string[] = [];
  const ledgers = observeLedgers((event) => {
    if (event.kind === 'ledger') told.push(event.writers.map((uid) => uid[0]).join(''));
  });
  for (const letters of polls) {
    appendFileSync(path, letters.replace(/[a-f]/g, line));
    ledgers.poll([{ device: '7:1', root: '/', folder }]);
  }
  return told;
}

test('old lines say nothing', async ({ folder }) => {
  assert.deepEqual(writersAfter(await folder(), 'abab', '', 'cc', 'c'), ['c']);
});

test('a hand-over is one writer and then another', async ({ folder }) => {
  assert.deepEqual(writersAfter(await folder(), '', 'aa', 'ab', 'bb'), ['a', 'b']);
});

test('lines that alternate across reads are two writers, until one stops', async ({ folder }) => {
  assert.deepEqual(writersAfter(await folder(), '', 'a', 'b', 'ab', 'bb', 'bb', 'bb'), ['a', 'b', 'ab', 'b']);
});

test('a ledger that begins anew is reported, although its writer is the same', async ({ folder }) => {
  const [told, volume] = [[], { device: '7:1', root: '/', folder: await folder() }];
  const path = join(volume.folder, 'kube-teardown.ledger');
  const ledgers = observeLedgers(({ first, writers }) => told.push(`${first[0]} ${writers[0][0]}`));
  for (const letters of ['a', 'b', 'b', '', 'b', 'b']) {
    if (letters) appendFileSync(path, line(letters));
    else rmSync(path);
    ledgers.poll([volume]);
  }
  assert.deepEqual(told, ['a b', 'b b']);
});

test.run();
