import { copyFile, readdir } from 'node:fs/promises';
import { join } from 'node:path';
import { build } from 'esbuild';
import { writeImageArchive } from '../../../harness/live/cluster/kind/image/archive.ts';

const HERE = import.meta.dirname;
const SCHEMAS = join(HERE, '../../agent/calls/support');

/** Puts the driver's image and manifests in the folder, and gives the file for --driver. */
export async function buildDriver(folder: string): Promise<string> {
  const outfile = join(folder, 'main.cjs');
  const define = { 'import.meta.dirname': '__dirname' };
  await build({ entryPoints: [join(HERE, 'main.ts')], outfile, define, bundle: true, platform: 'node' });
  const schemas = (await readdir(SCHEMAS)).filter((name) => name.endsWith('.proto')).map((name) => join(SCHEMAS, name));
  await writeImageArchive(join(folder, 'folders.tar'), {
    name: 'localhost/folders-csi:1',
    program: process.execPath,
    command: ['node'],
    others: [outfile, '/bin/busybox', ...schemas],
  });
  for (const name of ['driver.yaml', 'deploy.yaml']) await copyFile(join(HERE, name), join(folder, name));
  return join(folder, 'driver.yaml');
}
