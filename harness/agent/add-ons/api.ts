// The little of a client that the add-ons need. The library would make the agent's bundle many times its size.
import type { IncomingMessage } from 'node:http';
import { request } from 'node:https';
import { createInterface } from 'node:readline';
import { text } from 'node:stream/consumers';
import { setTimeout as sleep } from 'node:timers/promises';
import type { KubernetesObject } from '@kubernetes/client-node';
import type { Access } from './settings.ts';

const WATCH_SECONDS = 30;
const TIMEOUT_MS = (WATCH_SECONDS + 10) * 1000;
const RETRY_MS = 1000;
/** Not found, and a conflict: the object has changed, and its watch will say how. */
const OVERTAKEN = [404, 409];

export type Write = (method: 'POST' | 'PATCH' | 'DELETE', path: string, body?: object) => Promise<void>;

export function apiClient({ server, ca, token }: Access) {
  async function send(method: string, path: string, body?: object, tolerated: number[] = []) {
    const payload = body ? JSON.stringify(body) : '';
    const headers = {
      authorization: `Bearer ${token}`,
      'content-type': method === 'PATCH' ? 'application/merge-patch+json' : 'application/json',
      'content-length': Buffer.byteLength(payload),
    };
    const response = await new Promise<IncomingMessage>((resolve, reject) => {
      const options = { method, ca, headers, signal: AbortSignal.timeout(TIMEOUT_MS) };
      request(server + path, options, resolve)
        .on('error', reject)
        .end(payload);
    });
    const { statusCode = 0 } = response;
    if (statusCode < 300 || tolerated.includes(statusCode)) return response;
    throw new Error(`${method} ${path}: ${statusCode} ${await text(response)}`);
  }

  const write: Write = async (method, path, body) => {
    await text(await send(method, path, body, OVERTAKEN));
  };

  /** Keeps a collection up to date for ever. It is listed again whenever a watch ends. */
  function follow<Item extends KubernetesObject>(path: string, onChange: () => void, query = ''): () => Item[] {
    let known = new Map<string | undefined, Item>();
    async function listAndWatch() {
      const list = JSON.parse(await text(await send('GET', `${path}?${query}`))) as KubernetesObject & {
        items: Item[];
      };
      known = new Map(list.items.map((item) => [item.metadata?.uid, item]));
      onChange();
      const from = `watch=1&timeoutSeconds=${WATCH_SECONDS}&resourceVersion=${list.metadata?.resourceVersion}`;
      for await (const line of createInterface({ input: await send('GET', `${path}?${from}&${query}`) })) {
        const { type, object } = JSON.parse(line) as { type: string; object: Item };
        if (type === 'DELETED') known.delete(object.metadata?.uid);
        else if (type !== 'ERROR') known.set(object.metadata?.uid, object);
        onChange();
      }
    }
    void (async () => {
      for (;;) await Promise.all([listAndWatch().catch((error) => console.error(String(error))), sleep(RETRY_MS)]);
    })();
    return () => [...known.values()];
  }

  return { write, follow };
}
