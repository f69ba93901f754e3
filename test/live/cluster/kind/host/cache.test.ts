import assert from 'node:assert/strict';
import { readdir, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { cached } from '../../../../../harness/live/cluster/kind/host/cache.ts';
import { suite } from '../../../../support/test.ts';
import { failureOf, fakeHost, quiet } from '../fake-host.ts';

const test = suite('the cache');

test('builds once for each set of inputs, however many ask at once', async (context) => {
  await fakeHost(context);
  let builds = 0;
  const ask = (inputs: number) => cached('thing', inputs, quiet, async () => builds++);
  const folders = await Promise.all([1, 1, 1, 2].map(ask));
  assert.equal(builds, 2);
  assert.equal(new Set(folders).size, 2);
});

test('a build that failed leaves nothing for the next one', async (context) => {
  await fakeHost(context);
  const half = async (folder: string) => {
    await writeFile(join(folder, 'half'), '');
    throw new Error('cut short');
  };
  await failureOf(() => cached('thing', 1, quiet, half));
  const folder = await cached('thing', 1, quiet, (folder) => writeFile(join(folder, 'whole'), ''));
  assert.deepEqual(await readdir(folder), ['whole']);
});

test.run();
