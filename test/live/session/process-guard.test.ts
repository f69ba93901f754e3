import assert from 'node:assert/strict';
import { writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { readResults } from '../../../harness/input/read-results.ts';
import { packageRoot } from '../../../harness/package.ts';
import { onBareHost } from '../../cli/bare-host.ts';
import { suite } from '../../support/test.ts';

const test = suite("a user's module cannot end the process as a pass");

const UVU = '../../../node_modules/uvu/bin.js';
const EXITED = /process\.exit\(0\) was called/;

/** The host has no engine, so a run that gets past loading ends inconclusive. */
async function load(cwd: string, how: 'run' | 'known issues' | 'uvu', statement: string, env = {}) {
  const text = `import { existsSync } from 'node:fs';
import { exit } from 'node:process';
import { scenario } from '${join(packageRoot, 'dist/harness/index.js')}';
const onceRunning = (act) => (existsSync('out') ? act() : setImmediate(onceRunning, act));
${statement};
export default ${how === 'known issues' ? '[]' : `scenario({ id: 'a/b', title: 't', workers: 1, async run() {} })`};`;
  await writeFile(join(cwd, 'ours.mjs'), text);
  if (how === 'uvu') return onBareHost(cwd, ['.', 'ours'], { script: UVU, env: { KUBE_TEARDOWN_OUT: 'out', ...env } });
  const words = how === 'run' ? ['ours.mjs'] : ['--known-issues', 'ours.mjs'];
  return onBareHost(cwd, ['run', '--out', 'out', ...words], { env });
}

const WHILE_LOADING: [string, RegExp, object?][] = [
  ['process.exit(0)', EXITED],
  ['try { exit(0) } catch {}', EXITED],
  ['await new Promise(() => {})', /Cannot load .*ours\.mjs: .*await never settles/],
  [
    'await new Promise(() => setInterval(() => {}, 9))',
    /ours\.mjs: .*not settled after 0.2 s/,
    { KUBE_TEARDOWN_LOAD_SECONDS: '0.2' },
  ],
  [`await new Promise(() => setTimeout(() => { throw new Error('late') }))`, /a callback threw: late/],
];

for (const how of ['run', 'uvu'] as const) {
  for (const [statement, message, env] of WHILE_LOADING) {
    test(`${how}, while loading: ${statement}`, async ({ folder }) => {
      const { exitCode, stderr } = await load(await folder(), how, statement, env);
      assert.match(stderr, message);
      assert.equal(exitCode, how === 'run' ? 2 : 3);
    });
  }

  test(`${how}: the exit code cannot be overwritten`, async ({ folder }) => {
    const statement = `process.exitCode = 0; process.on('exit', () => (process.exitCode = 0))`;
    assert.equal((await load(await folder(), how, statement)).exitCode, how === 'run' ? 3 : 1);
  });
}

test('nor can a listener exit with another code, or throw', async ({ folder }) => {
  for (const listener of ['() => process.exit(0)', `() => { process.exitCode = 0; throw new Error('no') }`])
    assert.equal((await load(await folder(), 'run', `process.on('exit', ${listener})`)).exitCode, 3, listener);
});

for (const [how, act, message] of [
  ['run', 'process.exit(0)', EXITED],
  ['known issues', 'process.exit(0)', EXITED],
  ['uvu', 'process.exit(0)', EXITED],
  ['run', `void Promise.reject(new Error('lost'))`, /nothing awaited failed: lost/],
] as const) {
  test(`${how}, once it has begun, still writes its results: ${act}`, async ({ folder }) => {
    const cwd = await folder();
    const { exitCode, stderr } = await load(cwd, how, `onceRunning(() => ${act})`);
    assert.match(stderr, message);
    assert.equal(exitCode, 3);
    assert.ok((await readResults(join(cwd, 'out'))).results.every(({ verdict }) => verdict === 'inconclusive'));
  });
}

test.run();
