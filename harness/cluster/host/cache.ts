import { createHash } from 'node:crypto';
import { createReadStream, existsSync } from 'node:fs';
import { mkdir, rename, rm } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { pipeline } from 'node:stream/promises';
import { setTimeout as delay } from 'node:timers/promises';
import { lock } from 'proper-lockfile';
import type { SetUp } from '../types.ts';
import { cacheFolder } from './folders.ts';

const LOCK_STALE_MS = 60_000;
const LOCK_POLL_MS = 200;

/** The folder that `build` fills, built once for each set of inputs. A build that fails leaves nothing behind. */
export async function cached(
  name: string,
  inputs: unknown,
  setUp: SetUp,
  build: (folder: string) => Promise<unknown>,
): Promise<string> {
  const folder = join(cacheFolder(), `${name}-${digestOf(inputs)}`);
  if (existsSync(folder)) return folder;
  return locked(folder, name, setUp, async () => {
    if (existsSync(folder)) return folder;
    const partial = `${folder}.partial`;
    await rm(partial, { recursive: true, force: true });
    await mkdir(partial);
    try {
      await build(partial);
      await rename(partial, folder);
      return folder;
    } finally {
      await rm(partial, { recursive: true, force: true });
    }
  });
}

/** Runs `work` while no other process, and no other call, holds the lock on `path`. */
export async function locked<T>(path: string, what: string, setUp: SetUp, work: () => Promise<T>): Promise<T> {
  await mkdir(dirname(path), { recursive: true });
  const release = await acquire(path, what, setUp);
  try {
    return await work();
  } finally {
    await release().catch(() => {});
  }
}

export const digestOf = (inputs: unknown): string =>
  createHash('sha256').update(JSON.stringify(inputs)).digest('hex').slice(0, 12);

export async function sha256Of(file: string): Promise<string> {
  const hash = createHash('sha256');
  await pipeline(createReadStream(file), hash);
  return hash.digest('hex');
}

async function acquire(path: string, what: string, { signal, progress }: SetUp) {
  for (let attempt = 0; ; attempt++) {
    signal.throwIfAborted();
    try {
      // By default a lock that went stale, as when the host slept, would crash the process from a timer.
      return await lock(path, { realpath: false, stale: LOCK_STALE_MS, onCompromised: () => {} });
    } catch (error) {
      if ((error as NodeJS.ErrnoException).code !== 'ELOCKED') throw error;
    }
    if (attempt === 5) progress(`Waiting for another run, which is busy with ${what}`);
    await delay(LOCK_POLL_MS);
  }
}
