import { once } from 'node:events';
import { chmodSync, rmSync } from 'node:fs';
import { createServer, type IncomingMessage, type Server } from 'node:http';
import { json } from 'node:stream/consumers';
import { messageOf } from '../errors.ts';
import type { AgentCalls } from './protocol.ts';

type Result<Name extends keyof AgentCalls> = ReturnType<AgentCalls[Name]>;
export type Handlers = {
  [Name in keyof AgentCalls]: (request: Parameters<AgentCalls[Name]>[0]) => Result<Name> | Promise<Result<Name>>;
};

/** Answers `{ result }` with 200, or `{ error }`. */
export async function serveControl(socket: string, handlers: Handlers): Promise<Server> {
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

async function answer(request: IncomingMessage, handlers: Handlers): Promise<unknown> {
  const name = request.url?.slice(1) ?? '';
  if (request.method !== 'POST' || !Object.hasOwn(handlers, name)) {
    throw new Error(`There is no call ${request.method} /${name}`);
  }
  return handlers[name as keyof Handlers]((await json(request)) as never);
}
