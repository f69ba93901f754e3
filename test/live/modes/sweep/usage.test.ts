import assert from 'node:assert/strict';
import { readdir } from 'node:fs/promises';
import { join } from 'node:path';
import { readResults } from '../../../../harness/input/read-results.ts';
import { assertRefused, onBareHost } from '../../../cli/bare-host.ts';
import { suite } from '../../../support/test.ts';

const test = suite('sweep/usage');

const STAGE = 'sweep/filesystem/after-node-stage-volume';
const REFUSALS = [
  [['sweep', 'blok'], /no workload "blok".*block/],
  [['sweep', 'block/before-node-unstage-volume/kil-'], /no fault "kil-"/],
  [['sweep', 'block/befor/partition'], /no step "befor"/],
  [['sweep', '--budget', '2m'], /--budget must be at least 7m/],
  [['sweep', '--workers', '1'], /--workers must be at least 2/],
  [['sweep', '--resume', 'nowhere'], /no sweep to resume in nowhere/],
  [['sweep', '--resume', 'nowhere', '--seed', '2'], /--resume takes --seed from nowhere/],
  [['sweep', '--depth', '2', 'block/runing'], /no step or successor "runing".*running/],
  [['shrink', '.', '--out', 'small.ts'], /holds no sweep or soak/],
  [['shrink', '.', '--out', 'small.txt'], /--out must name a TypeScript file/],
  [['run', STAGE], /Expected a cell such as/],
  [['run', `${STAGE}/kill-kublet/other-node`], /no fault "kill-kublet".*kill-kubelet/],
  [['run', `${STAGE}/final-error/other-node`], /left out of the sweep: a final error says that nothing was set up/],
];

for (const [words, message] of REFUSALS) {
  test(`refuses ${words.join(' ')}, and makes no folder`, async ({ folder }) => {
    const cwd = await folder();
    await assertRefused(cwd, words, message);
    assert.deepEqual(await readdir(cwd), []);
  });
}

test('with no engine it is no success, and can be resumed but not overwritten', async ({ folder }) => {
  const cwd = await folder();
  for (const flag of ['--out', '--resume']) {
    const { exitCode, stdout } = await onBareHost(cwd, ['sweep', flag, 'out']);
    assert.match(stdout, /Stopped early: .*Carry on with: kube-teardown sweep --resume out/s);
    assert.equal(exitCode, 3);
  }
  for (const command of ['check', 'report']) assert.equal((await onBareHost(cwd, [command, 'out'])).exitCode, 3);
  assert.deepEqual(
    (await readResults(join(cwd, 'out'))).results.map(({ scenario, verdict }) => [scenario, verdict]),
    [['sweep', 'inconclusive']],
  );
  await assertRefused(cwd, ['sweep', '--out', 'out'], /already holds a sweep/);
});

test.run();
