// Requests whose failure ends the set-up, and is told in the API server's words.
import pRetry from 'p-retry';
import { EnvironmentError, messageOf } from '../../../errors.ts';
import { getJson, Refusal, UNAUTHORIZED, type Api } from '../api.ts';

export type Requester = Pick<Api, 'get' | 'write' | 'close'>;

const [NOT_FOUND, CONFLICT, TOO_MANY_REQUESTS] = [404, 409, 429];
const RETRY = {
  retries: 3,
  minTimeout: 300,
  shouldRetry: ({ error }: { error: Error }) =>
    error instanceof Refusal
      ? error.code >= 500 || [UNAUTHORIZED, TOO_MANY_REQUESTS].includes(error.code)
      : !(error instanceof EnvironmentError),
};

export const read = <Answer>(api: Requester, what: string, path: string): Promise<Answer> =>
  attempt(what, () => getJson<Answer>(api, path));

export const itemsAt = async <Item>(api: Requester, what: string, path: string): Promise<Item[]> =>
  (await read<{ items?: Item[] | null }>(api, `list ${what}`, path)).items ?? [];

/** Names are random, so one that is taken was made by an attempt whose answer was lost. */
export const create = (api: Requester, what: string, path: string, body: object): Promise<string> =>
  send(api, what, ['POST', path, body], [CONFLICT]);

export const remove = (api: Requester, what: string, path: string, options = {}): Promise<string> =>
  send(api, `delete ${what}`, ['DELETE', path, options], [NOT_FOUND, CONFLICT]);

const send = (api: Requester, what: string, request: [string, string, object], expected: number[]) =>
  attempt(what, async () => {
    const { code, body } = await api.write(...request);
    if (code >= 300 && !expected.includes(code)) throw new Refusal(code, body);
    return body;
  });

const attempt = <Answer>(what: string, request: () => Promise<Answer>): Promise<Answer> =>
  pRetry(request, RETRY).catch((cause: unknown) => {
    const why = messageOf(cause) || (cause as NodeJS.ErrnoException).code;
    throw new EnvironmentError(`Cannot ${what}: ${why}`, { cause });
  });
