import assert from 'node:assert/strict';
import { existsSync } from 'node:fs';
import { readFile, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { execa } from 'execa';
import { packageRoot } from '../../harness/package.ts';
import { suite } from '../support/test.ts';
import { copyOfSources, newProject, tarballOf, typeCheck, unpackInto } from './project.ts';

const test = suite('the packed package', { timeoutMs: 240_000 });

const MISUSE = `import { scenario } from 'kube-teardown';
export default scenario({ id: 'a/b', title: 't', workers: 1, run: async ({ pods }) => void pods.strat() });
`;

/** Loads the scenarios as the installed `run` does, and performs the one that skips. */
const SKIPPING = `import { selectScenarios } from './node_modules/kube-teardown/dist/harness/input/catalogue.js';
import './node_modules/kube-teardown/dist/harness/cli/live.js';
import { Skip } from 'kube-teardown';
const selected = await selectScenarios(['./my-scenario.ts'], { slow: false });
const skipped = await selected[1].scenario.run({}).catch((error) => error instanceof Skip);
console.log(selected.map(({ scenario }) => scenario.id).join(), skipped);
`;

test('serves a project of either module type', async ({ folder }) => {
  const tarball = await tarballOf(await copyOfSources(await folder()));
  for (const type of ['module', 'commonjs'] as const) {
    const project = await newProject(await folder(), type);
    const installed = await unpackInto(project, tarball);
    const inProject = execa({ cwd: project });
    for (const file of ['dist/agent.cjs', 'LICENSE']) assert.ok(existsSync(join(installed, file)), file);
    assert.ok((await inProject`${installed}/dist/harness/cli/main.js list`).stdout.includes('volumes/busy-mount'));

    const history = join(packageRoot, 'test/fixtures/track-record/v1.18.2');
    await inProject`${installed}/dist/harness/cli/main.js check ${history} --out checked`;
    assert.match(await readFile(join(project, 'checked/report.html'), 'utf8'), /<script>[^]*new ResizeObserver/);

    await writeFile(join(project, 'skipping.mjs'), SKIPPING);
    assert.equal((await inProject`${process.execPath} skipping.mjs`).stdout, 'ours/delete,ours/skipped true');

    await writeFile(join(project, 'misuse.ts'), MISUSE);
    const errors = (await typeCheck(project)).stdout.split('\n').filter((line) => line.includes('error'));
    assert.equal(errors.length, 1, errors.join('\n'));
    assert.match(errors[0]!, /misuse\.ts.*'strat' does not exist on type 'Pods'/);
  }
});

test.run();
