// The name of another's socket, which the agent can take and give back. Each change is one rename, so a caller never
// finds the name missing. Meanwhile the driver's socket has a second name beside it.
import { randomUUID } from 'node:crypto';
import { chmodSync, chownSync, linkSync, lstatSync, renameSync, rmSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { ifPresent } from '../../observers/files.ts';
import { type Handler, listen, type Listener } from '../grpc/listen.ts';

export class SocketName {
  readonly path: string;
  /** The kubelet takes no notice of a socket whose name begins with a dot. */
  readonly aside: string;
  readonly #folder: string;

  constructor(folder: string, name: string) {
    this.#folder = folder;
    this.path = join(folder, name);
    this.aside = join(folder, `.${name}.driver`);
  }

  /** It is not given to another file for as long as anything listens on it. */
  inode(): bigint | undefined {
    return ifPresent(() => lstatSync(this.path, { bigint: true, throwIfNoEntry: false }))?.ino;
  }

  /** Listens in the place of `inode`, unless that has lost the name meanwhile. `isAside` if an earlier agent had the name. */
  async take(inode: bigint, handle: Handler, isAside: boolean): Promise<Listener | undefined> {
    // Closing a listener removes the name that it was made under, which must not be the driver's.
    const own = join(this.#folder, `.${randomUUID().slice(0, 8)}.agent`);
    const listener = await listen(own, handle);
    let isTaken = false;
    try {
      if (this.inode() !== inode) return undefined;
      const { mode, uid, gid } = statSync(this.path);
      chmodSync(own, mode);
      chownSync(own, uid, gid);
      if (!isAside) {
        this.dropAside();
        linkSync(this.path, this.aside);
      }
      renameSync(own, this.path);
      isTaken = true;
      return listener;
    } finally {
      if (!isTaken) await listener.close();
    }
  }

  giveBack(): void {
    ifPresent(() => renameSync(this.aside, this.path));
  }

  dropAside(): void {
    rmSync(this.aside, { force: true });
  }
}
