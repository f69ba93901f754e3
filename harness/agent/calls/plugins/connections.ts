// A sidecar keeps the connection that it made before the agent had the socket's name, and its calls are then not seen.
import { namesIn, readLink, readText } from '../../observers/files.ts';

/** A stream that is connected, and its inode. */
const CONNECTED = /^\S+ \S+ \S+ \S+ 0001 03 +(\d+)/gm;

export interface Connection {
  descriptor: string;
  socket: string;
}

/** All of a process' connections to unix sockets. A sidecar has no other than to its driver. */
export function connectionsOf(pid: number): Connection[] {
  const table = readText(`/proc/${pid}/net/unix`) ?? '';
  const connected = new Set([...table.matchAll(CONNECTED)].map(([, inode]) => `socket:[${inode}]`));
  return namesIn(`/proc/${pid}/fd`)
    .filter((number) => Number(number) > 2)
    .map((number) => `/proc/${pid}/fd/${number}`)
    .map((descriptor) => ({ descriptor, socket: readLink(descriptor) ?? '' }))
    .filter(({ socket }) => connected.has(socket));
}

export const isOpen = ({ descriptor, socket }: Connection): boolean => readLink(descriptor) === socket;
