import assert from 'node:assert/strict';
import { writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { assertAcceptable } from '../../harness/cli/uvu-run.ts';
import type { Result, Verdict } from '../../harness/judging/judge/results.ts';
import { packageRoot } from '../../harness/package.ts';
import { judged } from '../support/history-verdicts.ts';
import { History } from '../support/history.ts';
import { suite } from '../support/test.ts';
import { onBareHost } from './bare-host.ts';

const test = suite('the uvu adapter');

const [sample] = judged(new History()).results;
const result = (scenario: string, verdict: Verdict): Result => ({ ...sample!, scenario, verdict });

test('a test fails with its own result, or with what belongs to no scenario', () => {
  for (const verdict of ['violated', 'inconclusive'] as const) {
    assert.throws(() => assertAcceptable([result('a/one', verdict)], 'a/one'), new RegExp(verdict, 'i'));
    assert.throws(() => assertAcceptable([result('a/one', 'passed'), result('cluster', verdict)], 'a/one'), /cluster/);
    assertAcceptable([result('a/one', 'passed'), result('a/two', verdict)], 'a/one');
  }
  assertAcceptable([result('a/one', 'known')], 'a/one');
});

test('a test fails if it did not run, or if nothing did', () => {
  assert.throws(() => assertAcceptable([result('a/two', 'passed')], 'a/one'), /a\/one did not run/);
  assert.throws(() => assertAcceptable([result('a/one', 'skipped')], 'a/one'), /Nothing ran/);
});

test('uvu exits 1 when a scenario proved nothing', async ({ folder }) => {
  const cwd = await folder();
  const source = `import { scenario } from '${join(packageRoot, 'dist/harness/index.js')}';
    scenario({ id: 'mine/one', title: 'One', workers: 1, async run() {} });`;
  await writeFile(join(cwd, 'one.mjs'), source);
  const { exitCode, stdout } = await onBareHost(cwd, ['.', 'one'], { script: '../../../node_modules/uvu/bin.js' });
  assert.match(stdout, /FAIL[^]*INCONCLUSIVE/);
  assert.equal(exitCode, 1);
});

test.run();
