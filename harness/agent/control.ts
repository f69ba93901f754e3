import { once } from 'node:events';
import { chmodSync, rmSync } from 'node:fs';
import { createServer, type IncomingMessage, type Server } from 'node:http';
import { messageOf } from '../errors.ts';
import type { AgentCalls } from './protocol.ts';
import { parseRequest } from './requests.ts';

const LARGEST_REQUEST = 16 << 20;

type Result<Name extends keyof AgentCalls> = ReturnType<AgentCalls[Name]>;
export type Handlers = {
  [Name in keyof AgentCalls]: (request: Parameters<AgentCalls[Name]>[0]) => Result<Name> | Promise<Result<Name>>;
};

/** Answers `{ result }` with 200, or `{ error }`. */
export async function serveControl(socket: string, handlers: Partial<Handlers>): Promise<Server> {
  const server = createServer((request, response) => {
    answer(request, handlers).then(
      (result) => response.end(JSON.stringify({ result })),
      (error: unknown) => response.writeHead(500).end(JSON.stringify({ error: messageOf(error) })),
    );
  });
  rmSync(socket, { force: true });
  await once(server.listen(socket), 'listening');
  // The harness need not be root. What keeps other users out is the mode of the host's folders above the exchange.
  chmodSync(socket, 0o666);
  return server;
}

async function answer(request: IncomingMessage, handlers: Partial<Handlers>): Promise<unknown> {
  const name = request.url?.slice(1) ?? '';
  if (request.method !== 'POST' || !Object.hasOwn(handlers, name)) {
    throw new Error(`There is no call ${request.method} /${name}`);
  }
  const call = name as keyof Handlers;
  return handlers[call]!(parseRequest(call, await bodyOf(request)) as never);
}

/** Reads to the end even what it will not keep, so that the caller gets the reason and not a broken pipe. */
async function bodyOf(request: IncomingMessage): Promise<string> {
  const chunks: Buffer[] = [];
  let bytes = 0;
  for await (const chunk of request as AsyncIterable<Buffer>) {
    bytes += chunk.length;
    if (bytes <= LARGEST_REQUEST) chunks.push(chunk);
  }
  if (bytes > LARGEST_REQUEST) throw new Error(`Bad request: the body has ${bytes} bytes, over ${LARGEST_REQUEST}`);
  return Buffer.concat(chunks).toString();
}
