import { request, type IncomingMessage, type RequestOptions } from 'node:http';
import { json } from 'node:stream/consumers';

export type AgentAnswer = { result?: unknown; error?: string };

/** One call to an agent's control socket, by whatever way `options` gives. */
export async function postTo(options: RequestOptions, name: string, body: unknown, signal: AbortSignal) {
  const response = await new Promise<IncomingMessage>((resolve, reject) => {
    request({ ...options, path: `/${name}`, method: 'POST', signal }, resolve)
      .on('error', reject)
      .end(JSON.stringify(body));
  });
  return (await json(response)) as AgentAnswer;
}
