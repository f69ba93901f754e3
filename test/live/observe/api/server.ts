import { once } from 'node:events';
import { createServer, type ServerResponse } from 'node:http';
import type { AddressInfo } from 'node:net';

export type Script = (response: ServerResponse) => void;

export const pod = (uid: string, resourceVersion: string, phase = 'Running') => ({
  metadata: { uid, name: 'web', namespace: 'default', resourceVersion },
  status: { phase },
});
export const change = (type: string, object: unknown) => `${JSON.stringify({ type, object })}\n`;
export const list =
  (resourceVersion: string, ...items: unknown[]): Script =>
  (response) =>
    response.end(JSON.stringify({ metadata: { resourceVersion }, items }));

/** Answers the requests for one resource by script. All other lists are empty, and all other watches stay quiet. */
export async function apiServer(defer: (cleanUp: () => unknown) => void, resource = '', scripts: Script[] = []) {
  const asked: string[] = [];
  const server = createServer((request, response) => {
    const { pathname, searchParams } = new URL(request.url ?? '', 'http://localhost');
    const isScripted = pathname.endsWith(`/${resource}`);
    if (isScripted) asked.push(searchParams.get('resourceVersion') ?? 'list');
    const script = isScripted ? scripts.shift() : undefined;
    if (script) return script(response);
    if (!searchParams.has('watch')) return list('1')(response);
    const keepAlive = setInterval(() => response.write('\n'), 20);
    response.on('close', () => clearInterval(keepAlive));
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  defer(() => server.close().closeAllConnections());
  return { url: `http://127.0.0.1:${(server.address() as AddressInfo).port}`, asked };
}
