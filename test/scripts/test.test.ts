import assert from 'node:assert/strict';
import { mkdir, writeFile } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { execa } from 'execa';
import { packageRoot } from '../../harness/package.ts';
import { suite } from '../support/test.ts';

const test = suite('test runner');
const PASSES = `test('works', () => {}); test.run();`;
const SKIPS = `test.skip('needs an engine'); test.run();`;

async function run(cwd: string, files: Record<string, string>, flags: string[] = [], CI = '') {
  await writeFile(join(cwd, 'package.json'), '{"type":"module"}');
  for (const [name, body] of Object.entries(files)) {
    const path = join(cwd, 'test', `${name}.test.ts`);
    await mkdir(dirname(path), { recursive: true });
    await writeFile(
      path,
      `import { suite } from '${import.meta.resolve('../support/test.ts')}'; const test = suite('s'); ${body}`,
    );
  }
  const command = ['--import', import.meta.resolve('tsx'), join(packageRoot, 'scripts/test.ts'), ...flags];
  const { stdout, exitCode } = await execa(process.execPath, command, { cwd, env: { CI }, reject: false });
  return { stdout, outcome: `${stdout.split('\n').at(-1)}: exit ${exitCode}` };
}

test('each way in which uvu exits 0 without success is a failure', async ({ folder }) => {
  const traps = {
    empty: 'test.run();',
    forgotten: `${PASSES} suite('second')('lost', () => {});`,
    unsettled: `test('lost', () => {}); await new Promise(() => {}); test.run();`,
    exits: `test('leaves', () => process.exit(0)); test.run();`,
    string: `test('throws', () => { throw 'text'; }); test.run();`,
    late: `test('works', () => { process.on('beforeExit', () => { throw new Error('late'); }); }); test.run();`,
  };
  const { stdout, outcome } = await run(await folder(), traps);
  for (const name of Object.keys(traps)) assert.ok(stdout.includes(`FAIL  test/${name}.test.ts`), stdout);
  assert.equal(outcome, '2 passed, 6 failed, 0 skipped: exit 1');
});

test("the judge's files share a process, in which a test that is never run still fails", async ({ folder }) => {
  const files = { 'judging/world/a': PASSES, 'judging/world/b': PASSES, 'judging/world/c': `test('lost', () => {});` };
  const { stdout, outcome } = await run(await folder(), files);
  assert.ok(stdout.includes('FAIL  test/judging/world/ '), stdout);
  assert.equal(outcome, '2 passed, 1 failed, 0 skipped: exit 1');
});

test('a file that never ends is stopped', async ({ folder }) => {
  const { outcome } = await run(await folder(), { hangs: `setInterval(() => {}, 1000); ${PASSES}` }, [
    '--timeout',
    '1',
  ]);
  assert.ok(outcome.includes('1 failed, 0 skipped: exit 1'), outcome);
});

test('the interruption tests run only when they are named', async ({ folder }) => {
  const cwd = await folder();
  const files = { 'interruptions/slow': SKIPS, unit: PASSES };
  assert.equal((await run(cwd, files)).outcome, '1 passed, 0 failed, 0 skipped: exit 0');
  assert.equal((await run(cwd, {}, ['test/interruptions'])).outcome, '0 passed, 0 failed, 1 skipped: exit 1');
});

test('cluster tests come last, and may be skipped only outside CI', async ({ folder }) => {
  const cwd = await folder();
  const { stdout, outcome } = await run(cwd, { 'e2e/real': SKIPS, unit: PASSES, 'fixtures/never': 'throw 1;' });
  assert.match(stdout, /unit.test.ts[^]*e2e\/real.test.ts[^]*skipped: s: needs an engine/);
  assert.equal(outcome, '1 passed, 0 failed, 1 skipped: exit 0');
  assert.equal((await run(cwd, {}, ['test/e2e'], 'true')).outcome, '0 passed, 1 failed, 0 skipped: exit 1');
  assert.equal((await run(cwd, {}, ['--unit', 'test/e2e'])).outcome, '0 passed, 0 failed, 0 skipped: exit 1');
  assert.equal((await run(cwd, {}, ['test/typo'])).outcome, '0 passed, 1 failed, 0 skipped: exit 1');
});

test.run();
