// Reads of files that may vanish at any moment, as all that a node keeps for a process or a pod may.
import {
  closeSync,
  existsSync,
  openSync,
  readdirSync,
  readFileSync,
  readlinkSync,
  readSync,
  type Stats,
} from 'node:fs';

/**
 * ENOTSUP is the answer of a threaded cgroup's `cgroup.procs`, on cgroup v2. A cgroup above it lists its processes.
 * ENAMETOOLONG is that of a process's link to a very deep folder.
 */
const ABSENT = new Set([
  'ENOENT',
  'ESRCH',
  'ENOTDIR',
  'ENODEV',
  'EINVAL',
  'EACCES',
  'EPERM',
  'ENOTSUP',
  'ENAMETOOLONG',
]);
const buffer = Buffer.alloc(1024);

// These two ask first: what they read is often missing, and an exception costs many times what the question does.
export const readText = (path: string): string | undefined =>
  existsSync(path) ? ifPresent(() => readFileSync(path, 'utf8')) : undefined;
export const namesIn = (folder: string): string[] => (existsSync(folder) && ifPresent(() => readdirSync(folder))) || [];

/** It differs once the file has been written or replaced. */
export const versionOf = ({ ino, ctimeMs, size }: Stats): string => `${ino} ${ctimeMs} ${size}`;

export const readLink = (path: string): string | undefined => ifPresent(() => readlinkSync(path));
export const processIds = (): number[] => namesIn('/proc').map(Number).filter(Number.isInteger);

/** Any other failure, such as a lack of descriptors, throws: it must not pass for the thing being gone. */
export function ifPresent<Value>(read: () => Value): Value | undefined {
  try {
    return read();
  } catch (error) {
    if (ABSENT.has((error as NodeJS.ErrnoException).code ?? '')) return undefined;
    throw error;
  }
}

/** A short file of a process, kept open: one system call to read, and never that of another process with its pid. */
export class ProcessFile {
  #file: number | undefined;

  constructor(pid: number, name: 'stat' | 'statm') {
    this.#file = ifPresent(() => openSync(`/proc/${pid}/${name}`, 'r'));
  }

  read(): string | undefined {
    const file = this.#file;
    if (file === undefined) return undefined;
    return ifPresent(() => buffer.toString('latin1', 0, readSync(file, buffer, 0, buffer.length, 0)));
  }

  close(): void {
    if (this.#file !== undefined) closeSync(this.#file);
    this.#file = undefined;
  }
}
