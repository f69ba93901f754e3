import assert from 'node:assert/strict';
import { readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { sha256Of } from '../../../../../harness/live/cluster/kind/host/cache.ts';
import { command } from '../../../../../harness/live/cluster/kind/host/command.ts';
import { writeImageArchive } from '../../../../../harness/live/cluster/kind/image/archive.ts';
import { suite } from '../../../../support/test.ts';

const test = suite('image archives');

test("holds the program and its loader, under the layer's true digest", async ({ folder }) => {
  const root = await folder();
  const archive = join(root, 'image.tar');
  await writeImageArchive(archive, { name: 'localhost/sh:1', program: '/bin/sh', command: ['sh'], aliases: ['ash'] });
  await command('tar', ['-xf', archive, '-C', root]);
  const read = async (name: string) => JSON.parse(await readFile(join(root, name), 'utf8'));
  const [{ Config, Layers, RepoTags }] = await read('manifest.json');
  assert.deepEqual(RepoTags, ['localhost/sh:1']);
  assert.deepEqual((await read(Config)).rootfs.diff_ids, [`sha256:${await sha256Of(join(root, Layers[0]))}`]);
  const listing = await command('tar', ['-tvf', join(root, Layers[0])]);
  assert.ok(listing.includes('bin/ash -> /usr/local/bin/sh'), listing);
  assert.match(listing, /\/ld-/);
});

test('two images share no name for their layers', async ({ folder }) => {
  const root = await folder();
  const layers = ['/bin/sh', '/bin/ls'].map(async (program, index) => {
    const archive = join(root, `${index}.tar`);
    await writeImageArchive(archive, { name: `localhost/image:${index}`, program, command: [] });
    return JSON.parse(await command('tar', ['-xOf', archive, 'manifest.json']))[0].Layers[0];
  });
  assert.equal(new Set(await Promise.all(layers)).size, 2);
});

test.run();
