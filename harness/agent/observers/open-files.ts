// What processes hold that no mount table shows: a raw device, or a file system that was unmounted lazily. Only what
// a process already holds is touched, so looking makes nothing busy, and only a local file system is asked anything.
import { closeSync, openSync, statSync } from 'node:fs';
import { deviceNumber } from '../device-number.ts';
import { ifPresent, namesIn, readLink, readText } from './files.ts';
import { isBlock, isLocal, type Backing, type MountEntry } from './mount-table.ts';
import type { NodeStorage } from './node-storage.ts';

export interface OpenVolume extends Backing {
  pid: number;
  /** A way to the root of the mount, if the process has one and it is safe to read. */
  folder?: string;
}

interface OpenFile {
  mountId: string;
  rawDevice: string | undefined;
}

/** Linux's value on every architecture that kind runs on. Node does not name it. */
const O_PATH = 0o10000000;
/** Of one process. The CRI proxy waits while they are read. */
const MOST_DESCRIPTORS = 2000;
/** These ask their server even for O_PATH. */
const REVALIDATES = /^(nfs4?|9p)$/;

export class OpenFiles {
  /** The last mount seen with each id. The kernel does not give an id again while a file holds its mount. */
  readonly #mounts = new Map<string, MountEntry>();
  readonly #volumes = new WeakSet<MountEntry>();
  #files = new Map<string, OpenFile | undefined>();
  #mayFollowFolders = true;

  noteTable(table: MountEntry[], storage: NodeStorage): void {
    for (const entry of table) {
      this.#mounts.set(entry.kernelId, entry);
      if (storage.mayBeVolume(entry) && !storage.isOwnMount(entry)) this.#volumes.add(entry);
      if (REVALIDATES.test(entry.fs)) this.#mayFollowFolders = false;
    }
  }

  /** `attached` has the id of every mount that some table still shows. */
  heldBy(pids: number[], attached: Set<string>): OpenVolume[] {
    const earlier = this.#files;
    this.#files = new Map();
    const held: OpenVolume[] = [];
    for (const pid of pids) {
      for (const link of [
        'cwd',
        ...namesIn(`/proc/${pid}/fd`)
          .slice(0, MOST_DESCRIPTORS)
          .map((fd) => `fd/${fd}`),
      ]) {
        const path = `/proc/${pid}/${link}`;
        const target = readLink(path);
        if (!target?.startsWith('/')) continue;
        const key = `${path} ${target}`;
        const known = earlier.get(key);
        const file = known && attached.has(known.mountId) ? known : this.#inspect(path);
        this.#files.set(key, file);
        if (file?.rawDevice) held.push({ pid, device: file.rawDevice, root: '/' });
        else if (file && !attached.has(file.mountId)) held.push(...this.#detached(file, pid, path, target));
      }
    }
    return held;
  }

  #inspect(link: string): OpenFile | undefined {
    const isFolder = link.endsWith('/cwd');
    if (isFolder && !this.#mayFollowFolders) return undefined;
    const mountId = isFolder ? mountOfFolder(link) : mountIn(link.replace('/fd/', '/fdinfo/'));
    if (!mountId) return undefined;
    const mount = this.#mounts.get(mountId);
    const file = !isFolder && mount && isLocal(mount) ? statOf(link) : undefined;
    return { mountId, rawDevice: file?.isBlockDevice() ? deviceNumber(file.rdev) : undefined };
  }

  #detached({ mountId }: OpenFile, pid: number, link: string, target: string): OpenVolume[] {
    const mount = this.#mounts.get(mountId);
    if (!mount || !this.#volumes.has(mount)) return [];
    const { device, root } = mount;
    if (!isLocal(mount)) return [{ pid, device, root }];
    // The id may have gone to a mount that came and went between two looks.
    if (isBlock(device) && deviceNumber(statOf(link)?.dev ?? 0n) !== device) return [];
    return [{ pid, device, root, folder: target === '/' ? link : undefined }];
  }
}

const mountIn = (fdinfo: string) => /^mnt_id:\s*(\d+)/m.exec(readText(fdinfo) ?? '')?.[1];

function mountOfFolder(link: string): string | undefined {
  const folder = ifPresent(() => openSync(link, O_PATH));
  if (folder === undefined) return undefined;
  try {
    return mountIn(`/proc/self/fdinfo/${folder}`);
  } finally {
    closeSync(folder);
  }
}

/** A file system that was shut down, as when its disk is taken away, answers with an error of its own. */
function statOf(link: string) {
  try {
    return statSync(link, { bigint: true });
  } catch {
    return undefined;
  }
}
