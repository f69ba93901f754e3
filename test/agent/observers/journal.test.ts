import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { busyPathIn } from '../../../harness/agent/observers/busy.ts';
import { observeJournal, parseJournalEntry } from '../../../harness/agent/observers/journal.ts';
import { logFilter } from '../../../harness/agent/observers/log-filter.ts';
import { containerd } from '../../../harness/agent/runtimes/containerd.ts';
import { monotonicMs } from '../../../harness/agent/spool-format.ts';
import { suite } from '../../support/test.ts';

const test = suite('journal');
const REAL = readFileSync(new URL('journal-1.34.3.jsonl', import.meta.url), 'utf8')
  .split('\n')
  .flatMap((line) => parseJournalEntry(line, containerd) ?? []);

function kept(level: string, messages: string[]): string[] {
  const keep = logFilter(containerd);
  const texts = messages.map((message) => `${level}0101 00:00:00.000000     245 file.go:1] ${message}`);
  return texts.flatMap((text) => keep({ unit: 'kubelet', pid: '245', text, at: 0 }) ?? []);
}
const many = (message: (index: number) => string) => Array.from({ length: 100 }, (_, index) => message(index));

test("of a real node's lines, it keeps those that explain a teardown", () => {
  const keep = logFilter(containerd);
  const lines = REAL.flatMap((entry) => (keep(entry) ? `${entry.unit} ${entry.text}` : []));
  const expected = [
    /Killing container/,
    /UnmountDevice failed/,
    /is busy/,
    /Volume detached.*\/fc\//,
    /^systemd Stopping/,
  ];
  assert.equal(lines.length, expected.length);
  for (const [index, pattern] of expected.entries()) assert.match(lines[index]!, pattern);
});

test('a refused unmount gives its path, whether the error is on several lines or one', () => {
  const paths = REAL.flatMap(({ text }) => busyPathIn(text) ?? []);
  assert.deepEqual(paths, ['/var/lib/kubelet/plugins/kubernetes.io/fc/5000000000000001-lun-0']);
  assert.equal(busyPathIn(String.raw`err="exit status 32\nOutput: umount: /a/b: device is busy.\n"`), '/a/b');
});

test("EBUSY is a refused unmount in any driver's words, but not when a folder is removed", () => {
  const path = '/var/lib/kubelet/plugins/x/globalmount';
  assert.equal(busyPathIn(`umount: can't unmount ${path}: Device or resource busy`), path);
  assert.equal(busyPathIn(`UnmountDevice failed: ${path}: device or resource busy`), path);
  assert.equal(busyPathIn(`UnmountDevice: rmdir: failed to remove '${path}': Device or resource busy`), path);
  assert.equal(busyPathIn(`umount: can't unmount ${path}: Resource busy`), path);
  assert.equal(busyPathIn(`unlinkat ${path}: device or resource busy`), undefined);
  assert.equal(busyPathIn(`TearDown failed to clean [${path}]: remove ${path}: device or resource busy`), undefined);
  assert.equal(busyPathIn(`TearDown [${path}]: rpc error: remove ${path}: device or resource busy`), path);
});

function following() {
  const told: { line: string; ageMs?: number }[] = [];
  let onLines: (lines: string[]) => void;
  const journal = observeJournal(
    {
      report: (event) => event.kind === 'log' && told.push(event),
      runtime: containerd,
      check() {},
      onBusy() {},
      cursor: { load: () => undefined, save() {} },
    },
    (_, listener) => ((onLines = listener), { pause() {}, resume() {} }),
  );
  const entry = {
    __CURSOR: 's=1',
    __MONOTONIC_TIMESTAMP: `${(monotonicMs() - 5000) * 1000}`,
    _SYSTEMD_UNIT: 'kubelet.service',
  };
  const say = (...texts: string[]) => onLines(texts.map((MESSAGE) => JSON.stringify({ ...entry, MESSAGE })));
  return { journal, say, told };
}

test("the kubelet's first line after a census is kept, whatever it is", () => {
  const { journal, say, told } = following();
  say('a', 'b');
  journal.proveAlive();
  say('c', 'd');
  assert.deepEqual(
    told.map(({ line }) => line),
    ['a', 'c'],
  );
});

test('a line says how long it had been in the journal', () => {
  const { say, told } = following();
  say('a');
  assert.ok(told[0]!.ageMs! >= 5000 && told[0]!.ageMs! < 8000);
});

test('repeats and floods are cut short', () => {
  assert.equal(
    kept(
      'E',
      many(() => 'the same'),
    ).length,
    1,
  );
  assert.equal(
    kept(
      'E',
      many((index) => `error ${index}`),
    ).length,
    12,
  );
});

test('no flood hides the lines that an invariant rests on', () => {
  assert.equal(
    kept(
      'W',
      many((index) => `"Failed to delete pod" pod="n/p${index % 50}" err="pod not found"`),
    ).length,
    50,
  );
  assert.equal(
    kept(
      'I',
      many(() => '"Could not construct volume information"'),
    ).length,
    100,
  );
});

test('a long line keeps both its ends', () => {
  const [line = ''] = kept('E', [`start ${'x'.repeat(2000)} cause`]);
  assert.equal(line.length, 500);
  assert.match(line, /start.*cause$/);
});

test.run();
