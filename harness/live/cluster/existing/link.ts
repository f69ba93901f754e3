// The way to an agent through the API server: `exec` runs a relay to its control socket, so it opens no port.
import { Agent, type ClientRequestArgs } from 'node:http';
import { Duplex, PassThrough, Writable } from 'node:stream';
import { POD_RELAY } from '../../../agent/paths.ts';
import { postTo } from '../agent-post.ts';
import { loadClient, type Api } from '../api.ts';
import type { AgentLink } from '../types.ts';
import { CONTAINER } from './objects.ts';

const KEPT_CHARACTERS = 200;

/** Makes its one connection when a call needs it, and again after that has broken. */
class RelayAgent extends Agent {
  readonly #open: () => Promise<Duplex>;

  constructor(open: () => Promise<Duplex>) {
    super({ keepAlive: true, maxSockets: 1 });
    this.#open = open;
  }

  override createConnection(_: ClientRequestArgs, done?: (error: Error | null, stream: Duplex) => void): undefined {
    this.#open().then(
      (stream) => done?.(null, stream),
      // A WebSocket's error event is no Error.
      ({ message }: { message: string }) => done?.(new Error(message), undefined as never),
    );
  }

  // What it would do is for TCP.
  override keepSocketAlive = () => true;
}

export function linkTo(api: Pick<Api, 'config'>, namespace: string, pod: string): AgentLink {
  const agent = new RelayAgent(async () => {
    const { Exec } = await loadClient();
    const stdin = new PassThrough();
    let complaint = '';
    const stdout = writable((chunk) => stream.push(chunk));
    const stderr = writable((chunk) => (complaint = (complaint + String(chunk)).slice(0, KEPT_CHARACTERS)));
    const stream = new Duplex({
      read() {},
      write: (chunk: Buffer, _, done) => void stdin.write(chunk, done),
    });
    const exec = new Exec(api.config);
    const socket = await exec.exec(namespace, pod, CONTAINER, POD_RELAY, stdout, stderr, stdin, false, (status) => {
      complaint ||= status.message ?? '';
    });
    socket.on('close', () => stream.destroy(new Error(complaint.trim() || 'the connection was closed')));
    stream.on('error', () => {}).on('close', () => socket.terminate());
    // An agent calls this on a connection that it uses again.
    return Object.assign(stream, { ref() {} });
  });
  let turn: Promise<unknown> = Promise.resolve();
  return {
    // In turn, as the agent's limit on sockets does not count one that is still being made.
    post(name, body, signal) {
      const answer = turn.then(() => postTo({ agent }, name, body, signal));
      turn = answer.catch(() => {});
      return answer;
    },
    close: () => agent.destroy(),
  };
}

const writable = (take: (chunk: Buffer) => unknown) =>
  new Writable({
    write(chunk: Buffer, _, done) {
      take(chunk);
      done();
    },
  });
