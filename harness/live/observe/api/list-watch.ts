// The client library's watch hangs on a frozen stream, drops malformed lines and hides a 410, so this one is our own.
import { setTimeout as sleep } from 'node:timers/promises';
import { messageOf } from '../../../errors.ts';
import { Refusal, type ApiConnection } from '../../cluster/api.ts';

export interface ApiObject {
  metadata?: { uid?: string; resourceVersion?: string };
}

export const WATCH_TIMING = {
  /** The server is asked to end each watch this soon, which is how an idle stream shows that it is alive. */
  renewMs: 8000,
  frozenMs: 12_000,
  /** A watch that lasts this long has been accepted, and has sent what was missed. */
  steadyMs: 1000,
  retryMs: 250,
};

/** A whole list of a large cluster's pods would take a gigabyte. */
const PAGE = 250;

export interface ListWatch<Item, Kept = Item> {
  api: ApiConnection;
  path: string;
  /** Nothing is wanted of a list but its version. */
  skipsList?: boolean;
  /** What to hold of each item while the rest of a list arrives. */
  keep: (item: Item) => Kept;
  watchQuery?: string;
  timing: typeof WATCH_TIMING;
  now: () => number;
  signal: AbortSignal;
  /** Neither of these may throw, short of a defect, which ends the watch. */
  onList(items: Kept[]): void;
  onChange(item: Item, gone: boolean): void;
  /** Changes have not been arriving since then. With `lost`, they never will. */
  onTrouble(trouble: { since: number; reason: string; lost: boolean }): void;
  onRecovery(): void;
  /** The stream has shown that it is alive and has nothing to make up. */
  onHeard?(): void;
}

class Malformed extends Error {}

/** Runs until the signal. Rejects only with what `onList` or `onChange` throws. */
export async function listAndWatch<Item extends ApiObject, Kept = Item>(options: ListWatch<Item, Kept>): Promise<void> {
  const { api, path, timing, now, signal } = options;
  let version: string | undefined;
  let malformedAt: string | undefined;
  let troubleSince: number | undefined;
  let heardAt = now();
  let isFrozen = false;
  let isHandling = false;

  function recover() {
    troubleSince = undefined;
    options.onRecovery();
    heard();
  }

  function heard() {
    if (troubleSince === undefined) options.onHeard?.();
  }

  function handle(work: () => void) {
    isHandling = true;
    work();
    isHandling = false;
  }

  async function request(query: string, onText: (text: string) => void, onAccepted?: () => void) {
    const attempt = new AbortController();
    const abort = () => attempt.abort();
    const frozen = setTimeout(() => {
      isFrozen = true;
      abort();
    }, timing.frozenMs);
    signal.addEventListener('abort', abort);
    heardAt = now();
    isFrozen = false;
    try {
      const response = await api.get(`${path}?${query}`, attempt.signal);
      onAccepted?.();
      for await (const text of response) {
        heardAt = now();
        frozen.refresh();
        onText(text as string);
      }
    } finally {
      clearTimeout(frozen);
      signal.removeEventListener('abort', abort);
    }
  }

  async function list() {
    const kept: Kept[] = [];
    let listed: { resourceVersion?: string; continue?: string } = {};
    do {
      let body = '';
      const from = listed.continue ? `&continue=${encodeURIComponent(listed.continue)}` : '';
      await request(`limit=${options.skipsList ? 1 : PAGE}${from}`, (text) => (body += text));
      const { items, metadata } = JSON.parse(body) as { items?: Item[] | null; metadata?: typeof listed };
      if (!metadata?.resourceVersion) throw new Error('a list had no resourceVersion');
      handle(() => items?.forEach((item) => kept.push(options.keep(item))));
      listed = metadata;
    } while (listed.continue && !options.skipsList);
    handle(() => options.onList(kept));
    version = listed.resourceVersion;
    recover();
  }

  async function watch() {
    const seconds = Math.ceil(timing.renewMs / 1000);
    const query = `watch=1&allowWatchBookmarks=true&timeoutSeconds=${seconds}&resourceVersion=${version}`;
    let rest = '';
    let steady: NodeJS.Timeout | undefined;
    const onText = (text: string) => {
      const lines = (rest + text).split('\n');
      rest = lines.pop() ?? '';
      for (const { type, object } of changesIn<Item>(lines)) {
        if (type !== 'BOOKMARK') handle(() => options.onChange(object, type === 'DELETED'));
        version = object.metadata?.resourceVersion;
      }
      heard();
    };
    const onAccepted = () => (steady = setTimeout(recover, timing.steadyMs));
    const full = options.watchQuery ? `${query}&${options.watchQuery}` : query;
    await request(full, onText, onAccepted).finally(() => clearTimeout(steady));
    heard();
  }

  while (!signal.aborted) {
    const began = now();
    let reason = 'the watch ended';
    try {
      if (version === undefined) await list();
      await watch();
    } catch (error) {
      if (isHandling) throw error;
      reason = isFrozen ? 'the API server fell silent' : messageOf(error);
      // A line that was damaged on its way is sent again. One that is malformed twice can only be listed past.
      const isStuck = error instanceof Malformed && malformedAt === version;
      if (error instanceof Malformed) malformedAt = version;
      if (isStuck || isExpired(error)) version = undefined;
    }
    if (signal.aborted) return;
    troubleSince ??= isFrozen ? heardAt : now();
    options.onTrouble({ since: troubleSince, reason, lost: version === undefined });
    if (now() - began < timing.retryMs) await sleep(timing.retryMs);
  }
}

const isExpired = (error: unknown) =>
  error instanceof Refusal && (error.code === 410 || error.message.includes('Too large resource version'));

function* changesIn<Item extends ApiObject>(lines: string[]): Generator<{ type: string; object: Item }> {
  for (const line of lines) {
    if (!line.trim()) continue;
    let change: { type?: string; object?: Item & { code?: number; message?: string } } | null = null;
    try {
      change = JSON.parse(line) as { type?: string };
    } catch {
      // Told below, with the lines that parse and make no sense.
    }
    const { type, object } = change ?? {};
    if (type === 'ERROR') throw new Refusal(object?.code ?? 0, object?.message ?? '');
    const isWhole = object?.metadata?.resourceVersion && (type === 'BOOKMARK' || object.metadata.uid);
    if (!type || !object || !isWhole) throw new Malformed('a watch sent a malformed line');
    yield { type, object };
  }
}
