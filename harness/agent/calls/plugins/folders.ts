// The folders in which drivers make their sockets.
import { createHash } from 'node:crypto';
import { mkdirSync, rmSync, statSync, symlinkSync, watch } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { SocketName } from './socket-name.ts';

/** A socket has its name a moment before it listens. */
const UNTIL_LISTENING_MS = [1, 4, 16, 64];

/** The same by whichever path the socket is reached. Absent once its folder has gone. */
export function placeOf(socket: string): string | undefined {
  try {
    const folder = statSync(dirname(socket), { bigint: true, throwIfNoEntry: false });
    return folder?.isDirectory() ? `${folder.dev}:${folder.ino}/${basename(socket)}` : undefined;
  } catch {
    // The path is another's word, and may be no path at all.
    return undefined;
  }
}

/**
 * A socket's path may have only 107 bytes, which one in an emptyDir exceeds, so its folder is reached by a link in
 * `links`. A descriptor would do as well, but would keep the kubelet from unmounting an emptyDir that is in memory.
 */
export function openFolderOf(socket: string, links: string, onChange: () => void) {
  // A folder that is made anew is opened before the old one is closed.
  const link = join(
    links,
    createHash('sha256')
      .update(`${placeOf(socket)}`)
      .digest('hex')
      .slice(0, 8),
  );
  mkdirSync(links, { recursive: true });
  rmSync(link, { force: true });
  symlinkSync(dirname(socket), link);
  const watcher = watchIfPossible(dirname(socket), (name) => {
    if (name !== basename(socket)) return;
    onChange();
    for (const ms of UNTIL_LISTENING_MS) setTimeout(onChange, ms).unref();
  });
  const close = () => {
    watcher?.close();
    rmSync(link, { force: true });
  };
  return { name: new SocketName(link, basename(socket)), close };
}

/** A host may have no inotify watches left, and then a change is found by the next look. */
function watchIfPossible(folder: string, onChange: (name: string | null) => void) {
  try {
    return watch(folder, { persistent: false }, (_, name) => onChange(name)).on('error', () => {});
  } catch {
    return undefined;
  }
}
