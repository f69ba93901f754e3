import { once } from 'node:events';
import { mkdir, rm } from 'node:fs/promises';
import {
  createServer as createHttp2Server,
  type Http2Session,
  type IncomingHttpHeaders,
  type ServerHttp2Stream,
} from 'node:http2';
import { createServer, type Socket } from 'node:net';
import { dirname } from 'node:path';
import { Duplex } from 'node:stream';
import { messageOf } from '../../../errors.ts';
import { createAuthorityMender } from './authority.ts';
import { MOST_CALLS } from './limits.ts';
import { Body, failureFrom, type Reply } from './reply.ts';
import { SESSION_OPTIONS, WINDOW_BYTES } from './session-options.ts';

export interface Incoming {
  /** Such as `runtime.v1.RuntimeService`. */
  service: string;
  method: string;
  headers: IncomingHttpHeaders;
  stream: ServerHttp2Stream;
}

export type Handler = (incoming: Incoming) => Promise<void> | void;

export interface Listener {
  /** Removes the socket and drops its connections, with no goodbye. */
  close(): Promise<void>;
}

/** Serves gRPC on a unix socket, in the place of any that an earlier process left. */
export async function listen(path: string, handle: Handler, { mends = true } = {}): Promise<Listener> {
  const http2 = createHttp2Server({
    ...SESSION_OPTIONS,
    settings: { ...SESSION_OPTIONS.settings, maxConcurrentStreams: MOST_CALLS },
  });
  const sessions = new Set<Http2Session>();
  http2.on('session', (session) => {
    sessions.add(session);
    session.on('close', () => sessions.delete(session));
    session.setLocalWindowSize(WINDOW_BYTES);
  });
  http2.on('stream', (stream, headers) => {
    // Every error is followed by `close`, which is what the handlers watch.
    stream.on('error', () => {});
    const [, service = '', method = ''] = (headers[':path'] ?? '').split('/');
    const serve = async () => handle({ service, method, headers, stream });
    serve().catch((error: unknown) => send(stream, failureFrom(error)));
  });

  const sockets = new Set<Socket>();
  const server = createServer((socket) => {
    sockets.add(socket);
    socket.on('close', () => sockets.delete(socket));
    http2.emit('connection', mends ? mended(socket) : socket);
  });
  await mkdir(dirname(path), { recursive: true });
  await rm(path, { force: true });
  await once(server.listen(path), 'listening');
  server.on('error', (error) => console.error(`Could not accept a connection on ${path}: ${error.message}`));

  return {
    async close() {
      const closed = new Promise((resolve) => server.close(resolve));
      for (const socket of sockets) socket.destroy();
      // They would notice only some turns later, and a held call released in between would take effect.
      for (const session of sessions) session.destroy();
      await closed;
    },
  };
}

export const isGone = (stream: ServerHttp2Stream): boolean => stream.closed || stream.destroyed;

/** The whole request, or nothing if the caller left before finishing it. */
export function receive(stream: ServerHttp2Stream): Promise<Buffer | undefined> {
  return new Promise((resolve, reject) => {
    const body = new Body();
    stream.on('data', (chunk: Buffer) => body.add(chunk));
    stream.on('end', () => {
      const whole = isGone(stream) ? undefined : body.whole();
      if (whole instanceof Error) reject(whole);
      else resolve(whole);
    });
    stream.on('close', () => resolve(undefined));
  });
}

export function send(stream: ServerHttp2Stream, { headers, body, trailers }: Reply): void {
  if (isGone(stream)) return;
  if (stream.headersSent) return void stream.destroy(new Error('The call was answered twice'));
  stream.resume();
  if (!trailers) return stream.respond(headers, { endStream: true });
  stream.respond(headers, { waitForTrailers: true });
  stream.once('wantTrailers', () => isGone(stream) || stream.sendTrailers(trailers));
  stream.end(body);
}

function mended(socket: Socket): Duplex {
  const mend = createAuthorityMender();
  const connection = new Duplex({
    read: () => void socket.resume(),
    // A failed write closes the socket, and that ends the session.
    write: (chunk: Buffer, _, done) => void socket.write(chunk, () => done()),
    writev: (chunks, done) => void socket.write(Buffer.concat(chunks.map(({ chunk }) => chunk)), () => done()),
    final: (done) => void socket.end(() => done()),
    destroy(error, done) {
      socket.destroy();
      done(error);
    },
  });
  socket.on('data', (chunk: Buffer) => {
    try {
      const bytes = mend(chunk);
      if (bytes.length > 0 && !connection.push(bytes)) socket.pause();
    } catch (error) {
      console.error(`Dropped a connection that broke the rules of HTTP/2: ${messageOf(error)}`);
      socket.destroy();
    }
  });
  socket.on('error', () => {});
  socket.on('close', () => connection.destroy());
  connection.on('error', () => {});
  return connection;
}
