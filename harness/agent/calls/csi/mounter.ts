import { execFile } from 'node:child_process';
import type { BigIntStats } from 'node:fs';
import { readFile, realpath, stat } from 'node:fs/promises';
import { dirname } from 'node:path';
import { deviceNumber } from '../../device-number.ts';

/** All that the driver needs root for. Devices are `major:minor`. */
export interface Mounter {
  /** The block device whose file this is, if it is one. */
  deviceOf(file: string): Promise<string | undefined>;
  /** The device whose filesystem, or whose device file, is mounted right at this path. */
  mountedAt(path: string): Promise<{ device: string; raw: boolean } | undefined>;
  isReadOnly(mountPoint: string): Promise<boolean>;
  /** Without a filesystem type, it is a bind mount. */
  mount(source: string, target: string, how: { fsType?: string; options: string[] }): Promise<void>;
  /** Fails with umount's own words. */
  unmount(path: string): Promise<void>;
}

export const systemMounter: Mounter = {
  async deviceOf(file) {
    const found = await statIfThere(file);
    return found?.isBlockDevice() ? deviceNumber(found.rdev) : undefined;
  },

  // Asks the path itself, because a read of the mount table can skip entries while other mounts come and go.
  async mountedAt(path) {
    const [found, parent] = await Promise.all([statIfThere(path), statIfThere(dirname(path))]);
    if (found?.isBlockDevice()) return { device: deviceNumber(found.rdev), raw: true };
    if (!found?.isDirectory() || found.dev === parent?.dev) return undefined;
    return { device: deviceNumber(found.dev), raw: false };
  },

  async isReadOnly(mountPoint) {
    const escape = (character: string) => `\\${character.charCodeAt(0).toString(8).padStart(3, '0')}`;
    const escaped = (await realpath(mountPoint)).replaceAll(/[ \t\n\\]/g, escape);
    const table = (await readFile('/proc/self/mountinfo', 'utf8')).split('\n').map((line) => line.split(' '));
    const options = table.findLast(([, , , , path]) => path === escaped)?.[5];
    return options?.split(',').includes('ro') ?? false;
  },

  mount: (source, target, { fsType, options }) =>
    run('mount', [
      ...(fsType ? ['-t', fsType] : ['--bind']),
      ...(options.length > 0 ? ['-o', options.join(',')] : []),
      source,
      target,
    ]),

  unmount: (path) => run('umount', [path]),
};

function run(program: string, args: string[]): Promise<void> {
  return new Promise((resolve, reject) => {
    execFile(program, args, { env: { ...process.env, LC_ALL: 'C' } }, (error, _, stderr) =>
      error ? reject(new Error(stderr.trim() || error.message)) : resolve(),
    );
  });
}

function statIfThere(path: string): Promise<BigIntStats | undefined> {
  return stat(path, { bigint: true }).catch((error: NodeJS.ErrnoException) => {
    if (error.code === 'ENOENT' || error.code === 'ENOTDIR') return undefined;
    throw error;
  });
}
