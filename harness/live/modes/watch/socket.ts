// How a watched command asks its watch for something: one request to a connection, and lines of JSON in answer.
import { once } from 'node:events';
import { mkdtemp, rm, writeFile } from 'node:fs/promises';
import { connect, createServer, type Socket } from 'node:net';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { quote } from 'shlex';
import { z } from 'zod';
import { EnvironmentError, messageOf, UsageError } from '../../../errors.ts';

/** A socket's whole path may have 107 bytes. */
const LONGEST_PARENT = 70;

const requestSchema = z.discriminatedUnion('verb', [
  z.object({ verb: z.literal('mark'), name: z.string() }),
  z.object({ verb: z.literal('fault'), name: z.string(), node: z.string().optional(), ms: z.number().nonnegative() }),
]);
export type Request = z.infer<typeof requestSchema>;
type Answer = { say: string } | { done: true } | { error: string; isUsage: boolean };

/** The signal aborts if the asker goes away, or the socket is closed. */
export type Handler = (request: Request, say: (line: string) => void, signal: AbortSignal) => Promise<void>;

/** `program` is the words that start this program. `close` waits for every handler. */
export async function serve(program: string[], handle: Handler) {
  // Only its owner can enter a folder that mkdtemp makes.
  const parent = Buffer.byteLength(tmpdir()) > LONGEST_PARENT ? '/tmp' : tmpdir();
  const folder = await mkdtemp(join(parent, 'kube-teardown-'));
  const env = { KUBE_TEARDOWN: join(folder, 'kube-teardown'), KUBE_TEARDOWN_SOCKET: join(folder, 'socket') };
  const launcher = [
    '#!/bin/sh',
    `export KUBE_TEARDOWN_SOCKET=${quote(env.KUBE_TEARDOWN_SOCKET)}`,
    `exec ${program.map(quote).join(' ')} "$@"\n`,
  ];
  await writeFile(env.KUBE_TEARDOWN, launcher.join('\n'), { mode: 0o700 });

  const sockets = new Set<Socket>();
  const answering = new Set<Promise<void>>();
  const closing = new AbortController();
  const server = createServer((socket) => {
    const left = new AbortController();
    const leave = () => left.abort(new Error('the process that asked has gone'));
    sockets.add(socket.on('error', leave).on('close', () => sockets.delete(socket) && leave()));
    createInterface({ input: socket })
      .on('error', leave)
      .once('line', (line) => {
        const work = answer(socket, line, AbortSignal.any([left.signal, closing.signal]));
        answering.add(work);
        void work.then(() => answering.delete(work));
      });
  });
  await once(server.listen(env.KUBE_TEARDOWN_SOCKET), 'listening');

  async function answer(socket: Socket, line: string, signal: AbortSignal): Promise<void> {
    const send = (each: Answer) => socket.writable && socket.write(`${JSON.stringify(each)}\n`);
    try {
      signal.throwIfAborted();
      await handle(requestSchema.parse(JSON.parse(line)), (say) => send({ say }), signal);
      send({ done: true });
    } catch (error) {
      send({ error: messageOf(error), isUsage: error instanceof UsageError });
    }
    socket.end();
  }

  async function close(): Promise<void> {
    server.close();
    closing.abort(new Error('the watched command has ended'));
    await Promise.all(answering);
    for (const socket of sockets) socket.destroySoon();
    await rm(folder, { recursive: true, force: true });
  }

  return { env, close };
}

/** Returns when the watch has done it. */
export async function ask(path: string | undefined, request: Request, say: (line: string) => void): Promise<void> {
  const onlyInside = `${request.verb} works only inside the command of a running kube-teardown watch`;
  if (!path)
    throw new UsageError(`${onlyInside}, as in: kube-teardown watch -- sh -c '$KUBE_TEARDOWN ${request.verb} NAME'`);
  const socket = connect(path);
  await once(socket, 'connect').catch((error: unknown) => {
    throw new UsageError(`${onlyInside}, and none answers: ${messageOf(error)}`);
  });
  try {
    socket.write(`${JSON.stringify(request)}\n`);
    for await (const line of createInterface({ input: socket })) {
      const answer = JSON.parse(line) as Answer;
      if ('done' in answer) return;
      if ('error' in answer) throw new (answer.isUsage ? UsageError : EnvironmentError)(answer.error);
      say(answer.say);
    }
    throw new EnvironmentError(`The watch ended before it had finished this ${request.verb}`);
  } finally {
    socket.destroy();
  }
}
