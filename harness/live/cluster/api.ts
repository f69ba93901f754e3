// The one client of a cluster's API server: the library's typed calls, and a streamed GET for watches and raw reads.
import http, { type IncomingMessage } from 'node:http';
import https from 'node:https';
import { json, text } from 'node:stream/consumers';
import type { RequestContext } from '@kubernetes/client-node';
import { EnvironmentError } from '../../errors.ts';

const REQUEST_TIMEOUT_MS = 30_000;
const POLL_TIMEOUT_MS = 10_000;

export type Api = Awaited<ReturnType<typeof connect>>;

export interface ApiConnection {
  /** Resolves with the headers of a 200. Any other answer is a `Refusal`. */
  get: (path: string, signal: AbortSignal) => Promise<IncomingMessage>;
  close: () => void;
}

/** A Status from the server, as an answer or within a watch. */
export class Refusal extends Error {
  readonly code: number;

  constructor(code: number, message: string) {
    super(`the API server answered ${code}: ${message.slice(0, 300)}`);
    this.code = code;
  }
}

/** The library takes most of a second to load, which nothing should wait for until it has a cluster to talk to. */
export const loadClient = () => import('@kubernetes/client-node');

export async function connect(kubeconfig: string) {
  const client = await loadClient();
  const config = new client.KubeConfig();
  config.loadFromFile(kubeconfig);
  const server = config.getCurrentCluster()?.server;
  if (!server) throw new EnvironmentError(`${kubeconfig} names no API server`);
  const credentials: https.RequestOptions = {};
  await config.applyToHTTPSOptions(credentials);
  const { agent, get, write, close } = connectionTo(server, credentials);
  // On its own the library shakes hands again for every request, and gives none a deadline.
  const applySecurityAuthentication = (request: RequestContext) => {
    request.setAgent(agent);
    request.setSignal(AbortSignal.timeout(REQUEST_TIMEOUT_MS));
    for (const [name, value] of Object.entries(credentials.headers ?? {})) request.setHeaderParam(name, String(value));
  };
  const configuration = client.createConfiguration({
    baseServer: new client.ServerConfiguration(server, {}),
    authMethods: { default: { getName: () => 'kubeconfig', applySecurityAuthentication } },
  });
  return {
    core: new client.CoreV1Api(configuration),
    apps: new client.AppsV1Api(configuration),
    batch: new client.BatchV1Api(configuration),
    networking: new client.NetworkingV1Api(configuration),
    policy: new client.PolicyV1Api(configuration),
    storage: new client.StorageV1Api(configuration),
    registration: new client.ApiregistrationV1Api(configuration),
    custom: new client.CustomObjectsApi(configuration),
    mergePatch: client.setHeaderOptions('Content-Type', client.PatchStrategy.MergePatch),
    get,
    write,
    /** For the library's exec, which makes a connection of its own. */
    config,
    close,
  };
}

export function connectionTo(server: string, credentials: https.RequestOptions = {}) {
  const transport = server.startsWith('https:') ? https : http;
  const { ca, cert, key, servername, rejectUnauthorized = true } = credentials;
  const agent = new transport.Agent({ ca, cert, key, servername, rejectUnauthorized, keepAlive: true });
  const headers = Object.assign(
    { accept: 'application/json, */*', 'user-agent': 'kube-teardown-recorder' },
    credentials.headers,
  );
  return {
    agent,
    async get(this: void, path: string, signal: AbortSignal): Promise<IncomingMessage> {
      const response = await new Promise<IncomingMessage>((resolve, reject) => {
        transport.get(server + path, { agent, headers, signal }, resolve).on('error', reject);
      });
      if (response.statusCode !== 200) throw new Refusal(response.statusCode ?? 0, await text(response));
      return response.setEncoding('utf8');
    },
    /** Sends the body as it is, where the library's types would drop the fields that they do not know. */
    async write(this: void, method: string, path: string, body: object, type = 'application/json') {
      const payload = JSON.stringify(body);
      const sent = Object.assign({}, headers, {
        'user-agent': 'kube-teardown',
        'content-type': type,
        'content-length': Buffer.byteLength(payload),
      });
      const options = { agent, method, headers: sent, signal: AbortSignal.timeout(REQUEST_TIMEOUT_MS) };
      const response = await new Promise<IncomingMessage>((resolve, reject) => {
        transport
          .request(server + path, options, resolve)
          .on('error', reject)
          .end(payload);
      });
      return { code: response.statusCode ?? 0, body: await text(response) };
    },
    close: () => agent.destroy(),
  };
}

/** For a caller that tries again, so it gives up sooner than the library's calls. */
export const getJson = async <T>(api: ApiConnection, path: string): Promise<T> =>
  (await json(await api.get(path, AbortSignal.timeout(POLL_TIMEOUT_MS)))) as T;
