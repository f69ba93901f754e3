import assert from 'node:assert/strict';
import { once } from 'node:events';
import { readdir, readFile, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { execa } from 'execa';
import { readResults } from '../../../../harness/input/read-results.ts';
import { claimFolder, reopenFolder, type SoakSettings } from '../../../../harness/live/modes/soak/folder.ts';
import { assertRefused, onBareHost } from '../../../cli/bare-host.ts';
import { suite } from '../../../support/test.ts';

const test = suite("a soak's folder");
const SETTINGS: SoakSettings = {
  target: { choices: { kubernetes: '1.34.3' }, flags: [] },
  workers: 2,
  duration: 60_000,
  from: 0,
  seed: 7,
  faults: 'safe',
  maxDisk: 2 ** 30,
  failFast: false,
  strict: false,
  keep: false,
};

test('is refused to a second process, and is free the moment that the first is killed', async ({ folder, defer }) => {
  const path = await folder();
  const script = `const { claimFolder } = await import('${import.meta.resolve('../../../../harness/live/modes/soak/folder.ts')}');
    await (await claimFolder(process.argv[1], ${JSON.stringify(SETTINGS)})).markBegun();
    console.log('holding');
    setInterval(() => {}, 1000);`;
  const first = execa(process.execPath, ['--import', 'tsx', '--input-type=module', '--eval', script, path], {
    reject: false,
  });
  defer(() => first.kill('SIGKILL'));
  await once(first.stdout, 'data');
  await assert.rejects(reopenFolder(`${path}/.`, {}), /Another process is running the soak/);
  await assert.rejects(claimFolder(path, SETTINGS), /already holds a soak. Carry on with --resume/);

  first.kill('SIGKILL');
  await first;
  const second = await reopenFolder(path, { maxDisk: 2 ** 31 });
  defer(() => second.release());
  assert.deepEqual([second.begun, second.settings], [true, { ...SETTINGS, maxDisk: 2 ** 31 }]);
  assert.deepEqual(
    JSON.parse(await readFile(join(path, 'soak.json'), 'utf8')).owners.map(({ pid }) => pid),
    [first.pid, process.pid],
  );
});

test('names a soak.json that is missing or damaged', async ({ folder }) => {
  const path = await folder();
  await assert.rejects(reopenFolder(path, {}), /no soak to resume/);
  for (const text of ['{"format', '{"format":2}']) {
    await writeFile(join(path, 'soak.json'), text);
    await assert.rejects(reopenFolder(path, {}), /Cannot read .*soak\.json/);
  }
});

test('is not made for flags that make no soak', async ({ folder }) => {
  const cwd = await folder();
  await Promise.all([
    assertRefused(cwd, ['soak'], /needs --duration/),
    assertRefused(cwd, ['soak', '--duration', '1h', '--k8s', '1.33,1.34'], /one release/),
    assertRefused(cwd, ['soak', '--duration', '1h', '--workers', '1'], /at least 2/),
    assertRefused(cwd, ['soak', '--resume', 'x', '--seed', '3'], /--resume takes --seed from x/),
  ]);
  assert.deepEqual(await readdir(cwd), []);
});

test('holds an inconclusive report if no cluster can be had, and keeps its seed for a resume', async ({ folder }) => {
  const cwd = await folder();
  for (const flags of [['--duration', '1h', '--seed', '42', '--out'], ['--resume']]) {
    assert.equal((await onBareHost(cwd, ['soak', ...flags, 'out'])).exitCode, 3);
    const { results } = await readResults(join(cwd, 'out'));
    assert.deepEqual(
      results.map(({ scenario, verdict }) => [scenario, verdict]),
      [['soak', 'inconclusive']],
    );
    assert.match(results[0]!.again, /--seed 42 /);
  }
});

test.run();
