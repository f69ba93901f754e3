import { once } from 'node:events';
import { mkdirSync, rmSync } from 'node:fs';
import { createServer } from 'node:net';
import { dirname } from 'node:path';
import { Connection } from './connection.ts';
import { headerIn, type Headers } from './headers.ts';
import { Body, failureFrom, type Reply } from './reply.ts';
import type { Stream } from './stream.ts';

export interface Incoming {
  /** Such as `runtime.v1.RuntimeService`. */
  service: string;
  method: string;
  headers: Headers;
  stream: Stream;
}

export interface Listener {
  /** Removes the socket and drops its connections, with no goodbye. */
  close(): Promise<void>;
}

/** Serves gRPC on a unix socket, in the place of any that an earlier process left. `handle` must read before it waits. */
export async function listen(path: string, handle: (incoming: Incoming) => Promise<void>): Promise<Listener> {
  const serve = (stream: Stream, headers: Headers) => {
    const [, service = '', method = ''] = (headerIn(headers, ':path') ?? '').split('/');
    handle({ service, method, headers, stream }).catch((error: unknown) => send(stream, failureFrom(error)));
  };
  const connections = new Set<Connection>();
  const server = createServer((socket) => {
    const connection = new Connection(socket, serve);
    connections.add(connection);
    socket.on('close', () => connections.delete(connection));
  });
  mkdirSync(dirname(path), { recursive: true });
  rmSync(path, { force: true });
  await once(server.listen(path), 'listening');
  server.on('error', (error) => console.error(`Could not accept a connection on ${path}: ${error.message}`));

  return {
    async close() {
      const closed = new Promise((resolve) => server.close(resolve));
      for (const connection of connections) connection.close();
      await closed;
    },
  };
}

/** The whole request, or nothing if the caller has left. */
export async function receive(stream: Stream): Promise<Buffer | undefined> {
  const body = new Body();
  await new Promise<void>((resolve) => {
    stream.onData = (chunk, isLast) => (!body.add(chunk) || isLast) && resolve();
    stream.onClose.add(resolve);
  });
  return stream.isClosed ? undefined : body.whole();
}

export function send(stream: Stream, { headers, body, trailers }: Reply): void {
  if (stream.hasSentHeaders) return stream.cancel();
  stream.sendHeaders(headers, !trailers);
  if (!trailers) return;
  stream.sendData(body, false);
  stream.sendHeaders(trailers, true);
}
