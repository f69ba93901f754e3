// Installs with npm and boots two clusters, which is too slow for `make test`. Run it with `make test-package`.
import assert from 'node:assert/strict';
import { join } from 'node:path';
import { execa } from 'execa';
import { readResults } from '../../harness/input/read-results.ts';
import { suite } from '../support/test.ts';
import { copyOfSources, gitUrlOf, newProject, tarballOf, typeCheck } from './project.ts';

const test = suite('the installed package', { timeoutMs: 1_200_000 });

async function verdictsOf(project: string, source: string, pattern: string, signal: AbortSignal) {
  const inProject = execa({ cwd: project, stdio: ['ignore', 'inherit', 'inherit'], cancelSignal: signal });
  await inProject`npm install --prefer-offline --no-audit --no-fund ${source}`;
  const { exitCode, stdout } = await typeCheck(project);
  assert.equal(exitCode, 0, stdout);
  await inProject`${join(project, 'node_modules/.bin/kube-teardown')} run ${pattern} --out out`;
  return (await readResults(join(project, 'out'))).results.map(({ scenario, verdict }) => `${scenario} ${verdict}`);
}

test("from npm pack, runs a CommonJS project's own scenarios", async ({ folder, signal }) => {
  const tarball = await tarballOf(await copyOfSources(await folder()));
  const verdicts = await verdictsOf(await newProject(await folder(), 'commonjs'), tarball, './my-scenario.ts', signal);
  assert.deepEqual(verdicts.sort(), ['ours/delete passed', 'ours/skipped skipped']);
});

test('from a git URL, finds the double mount', async ({ folder, signal }) => {
  const url = await gitUrlOf(await copyOfSources(await folder()));
  const id = 'volumes/busy-mount-kubelet-restart';
  assert.deepEqual(await verdictsOf(await newProject(await folder(), 'module'), url, id, signal), [`${id} known`]);
});

test.run();
