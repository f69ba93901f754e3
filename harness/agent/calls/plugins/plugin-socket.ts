// One socket of another's, through all the processes that listen on it in turn. A connection is kept open to it, whose
// end tells at once that the process has gone.
import { once } from 'node:events';
import { connect } from 'node:net';
import { setTimeout as sleep } from 'node:timers/promises';
import type { Incoming, Listener } from '../grpc/listen.ts';
import { Upstream } from '../grpc/upstream.ts';
import type { SocketName } from './socket-name.ts';

/** For the last answers of a driver that has gone to reach their callers, before these lose their connections too. */
const FLUSH_MS = 100;

export type Forward = (incoming: Incoming, upstream: Upstream) => Promise<void> | void;

/** One process' time on the socket. */
export interface Link {
  upstream: Upstream;
  /** Of the file that has the name. */
  inode: bigint;
  /** While the agent has the name. */
  listener?: Listener;
}

export class PluginSocket {
  readonly #name: SocketName;
  readonly #onClose: () => void;
  #link: Link | undefined;

  /** `onClose` should lead to a `look`. */
  constructor(name: SocketName, onClose: () => void) {
    this.#name = name;
    this.#onClose = onClose;
  }

  /** Absent while nothing listens. */
  get link(): Link | undefined {
    return this.#link;
  }

  /** Takes the name if there is something to `forward` its calls. One look must end before the next begins. */
  async look(forward?: Forward): Promise<void> {
    const link = this.#link;
    const isAlive = link && this.#name.inode() === link.inode && (await link.upstream.isReachable());
    if (isAlive && (link.listener || !forward)) return;
    if (link) void this.#retire(link);
    this.#link = await this.#join(forward);
  }

  /** Leaves the socket as it would be with no agent. The part that matters is done before this returns. */
  async close(): Promise<void> {
    const link = this.#link;
    this.#letGo();
    link?.upstream.close();
    await link?.listener?.close();
  }

  async #join(forward: Forward | undefined): Promise<Link | undefined> {
    const name = this.#name;
    const inode = name.inode();
    if (inode === undefined) return undefined;
    const isDirect = await accepts(name.path);
    // An agent that was killed has left its own socket under the name.
    if (!isDirect && !(forward && (await accepts(name.aside)))) return undefined;
    const upstream = new Upstream(forward ? name.aside : name.path, 'the driver', this.#onClose);
    const listener = forward && (await name.take(inode, (incoming) => forward(incoming, upstream), !isDirect));
    if (forward && !listener) return undefined;
    const link = { upstream, listener, inode: listener ? (name.inode() ?? inode) : inode };
    // If it has just gone, the next look lets go of it.
    await upstream.isReachable();
    return link;
  }

  /** A driver that is shutting down has removed the name, and may still answer the calls that it has. */
  async #retire({ upstream, listener }: Link): Promise<void> {
    this.#letGo();
    if (!listener) return upstream.close();
    await upstream.lost();
    await sleep(FLUSH_MS);
    upstream.close();
    await listener.close();
  }

  /** A killed driver leaves a socket that refuses, and so it does here. */
  #letGo(): void {
    const link = this.#link;
    this.#link = undefined;
    if (!link?.listener) return;
    if (this.#name.inode() === link.inode) this.#name.giveBack();
    else this.#name.dropAside();
  }
}

async function accepts(path: string): Promise<boolean> {
  const socket = connect(path);
  try {
    await once(socket, 'connect');
    return true;
  } catch {
    return false;
  } finally {
    socket.destroy();
  }
}
