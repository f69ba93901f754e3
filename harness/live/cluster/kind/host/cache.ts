import { createHash } from 'node:crypto';
import { createReadStream, existsSync } from 'node:fs';
import { mkdir, readdir, rename, rm, stat } from 'node:fs/promises';
import { basename, dirname, join } from 'node:path';
import { pipeline } from 'node:stream/promises';
import { setTimeout as delay } from 'node:timers/promises';
import { tryLock } from '../../../host/lock.ts';
import type { ProgressMonitor } from '../../types.ts';
import { cacheFolder } from './folders.ts';
import { stopStrays } from './strays.ts';

const LOCK_POLL_MS = 200;
const PARTIAL = '.partial';

/** The folder that `build` fills, built once for each set of inputs. A build that fails leaves nothing behind. */
export async function cached(
  name: string,
  inputs: unknown,
  monitor: ProgressMonitor,
  build: (folder: string) => Promise<unknown>,
): Promise<string> {
  const folder = join(cacheFolder(), `${name}-${digestOf(inputs)}`);
  if (existsSync(folder)) return folder;
  await withWorkFolder(folder, name, monitor, async (partial) => {
    if (existsSync(folder)) return;
    await build(partial);
    await rename(partial, folder);
  });
  return folder;
}

/** Holds the lock on a path in the cache, and lends `work` an empty folder that `clean` can find if this process dies. */
export function withWorkFolder(
  path: string,
  what: string,
  monitor: ProgressMonitor,
  work: (folder: string) => Promise<void>,
): Promise<void> {
  const partial = path + PARTIAL;
  return locked(path, what, monitor, async () => {
    await discard(partial);
    await mkdir(partial);
    try {
      await work(partial);
    } finally {
      await discard(partial);
    }
  });
}

/** Removes the work folders of builds that nobody is running, and gives their names. */
export async function discardAbandonedBuilds(): Promise<string[]> {
  const discarded: string[] = [];
  for (const name of await readdir(cacheFolder()).catch(() => [])) {
    const release = name.endsWith(PARTIAL) && (await tryLockOn(join(cacheFolder(), basename(name, PARTIAL))));
    if (!release) continue;
    await discard(join(cacheFolder(), name)).finally(release);
    discarded.push(basename(name, PARTIAL));
  }
  return discarded;
}

/** Runs `work` while no other process, and no other call, holds the lock on `path`. */
export async function locked<T>(
  path: string,
  what: string,
  { signal, progress }: ProgressMonitor,
  work: () => Promise<T>,
): Promise<T> {
  await mkdir(dirname(path), { recursive: true });
  for (let attempt = 0; ; attempt++) {
    signal.throwIfAborted();
    const release = await tryLockOn(path);
    if (release) return work().finally(release);
    if (attempt === 5) progress(`Waiting for another run, which is busy with ${what}`);
    await delay(LOCK_POLL_MS);
  }
}

export const digestOf = (inputs: unknown): string =>
  createHash('sha256').update(JSON.stringify(inputs)).digest('hex').slice(0, 12);

export async function sha256Of(file: string): Promise<string> {
  const hash = createHash('sha256');
  await pipeline(createReadStream(file), hash);
  return hash.digest('hex');
}

async function discard(partial: string) {
  if (!existsSync(partial)) return;
  // The programs of a build that was killed may still be writing there.
  await stopStrays();
  await rm(partial, { recursive: true, force: true });
}

async function tryLockOn(path: string) {
  const { dev, ino } = await stat(dirname(path), { bigint: true });
  return tryLock(digestOf(`${dev}/${ino}/${basename(path)}`));
}
