import assert from 'node:assert/strict';
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { writeResultsJson } from '../../harness/judging/report/files.ts';
import { doubleMount, resultsOf } from '../judging/report/samples.ts';
import { suite } from '../support/test.ts';
import { inBareShell } from './bare-host.ts';

const test = suite('standard output');
const FULL = /^error: Cannot write to standard output: ENOSPC.*$/;

for (const line of ['list --json', '--help']) {
  test(`${line} says that it is full`, async ({ folder }) => {
    const { exitCode, stderr } = await inBareShell(await folder(), `${line} >/dev/full`);
    assert.match(stderr, FULL);
    assert.equal(exitCode, 3);
  });
}

test('being full costs neither the reports nor exit 1', async ({ folder }) => {
  const cwd = await folder();
  await writeResultsJson(join(cwd, 'run'), resultsOf(doubleMount));
  const { exitCode, stderr } = await inBareShell(cwd, 'report run --strict --out out >/dev/full');
  assert.match(stderr, FULL);
  assert.equal(exitCode, 1);
  assert.ok(existsSync(join(cwd, 'out/report.html')));
});

test('a reader that has gone is no error', async ({ folder }) => {
  const { exitCode, stderr } = await inBareShell(await folder(), 'list --json | :');
  assert.deepEqual({ exitCode, stderr }, { exitCode: 0, stderr: '' });
});

test.run();
