import { once } from 'node:events';
import { createServer } from 'node:net';

/**
 * Gives what releases the lock, or nothing if another process has it. The lock is an abstract socket, which goes with its
 * process and not before: it is never stale after a SIGKILL, nor lost on a slow host.
 */
export async function tryLock(name: string): Promise<(() => void) | undefined> {
  const server = createServer((socket) => socket.destroy()).unref();
  try {
    await once(server.listen(`\0kube-teardown-${name}`), 'listening');
    return () => void server.close();
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code !== 'EADDRINUSE') throw error;
    return undefined;
  }
}
