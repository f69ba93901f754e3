// The one client of a cluster's API server: the library's typed calls, and a streamed GET for watches and raw reads.
import http, { type IncomingMessage } from 'node:http';
import https from 'node:https';
import { json, text } from 'node:stream/consumers';
import type { KubeConfig, RequestContext } from '@kubernetes/client-node';
import { EnvironmentError } from '../../errors.ts';

const REQUEST_TIMEOUT_MS = 30_000;
const POLL_TIMEOUT_MS = 10_000;
export const UNAUTHORIZED = 401;

export interface Route {
  agent: http.Agent;
  headers: http.OutgoingHttpHeaders;
}

/** The way to an API server. It is asked for again before each request, as credentials can expire. */
export interface Access {
  server: string;
  route(): Promise<Route>;
  /** The server did not accept the last credentials. */
  refused(): void;
  close(): void;
}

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

/** Takes the file of a cluster that the harness made, or the way to any other. */
export async function connect(kubeconfig: string | Access) {
  const client = await loadClient();
  const config = new client.KubeConfig();
  const access = typeof kubeconfig === 'string' ? await accessByFile(config, kubeconfig) : lend(kubeconfig, config);
  const { server } = access;
  const { get, write, close } = connectionOver(access);
  // On its own the library shakes hands again for every request, and gives none a deadline.
  const applySecurityAuthentication = async (request: RequestContext) => {
    const { agent, headers } = await access.route();
    request.setAgent(agent);
    request.setSignal(AbortSignal.timeout(REQUEST_TIMEOUT_MS));
    for (const [name, value] of Object.entries(headers)) request.setHeaderParam(name, String(value));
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

async function accessByFile(config: KubeConfig, file: string): Promise<Access> {
  config.loadFromFile(file);
  const server = config.getCurrentCluster()?.server;
  if (!server) throw new EnvironmentError(`${file} names no API server`);
  const credentials: https.RequestOptions = {};
  await config.applyToHTTPSOptions(credentials);
  return fixedAccess(server, credentials);
}

/** Has the library's exec go the same way. */
function lend(access: Access, config: KubeConfig): Access {
  config.loadFromClusterAndUser({ name: 'cluster', server: access.server, skipTLSVerify: false }, { name: 'user' });
  config.applyToHTTPSOptions = async (options) =>
    void Object.assign(options, await access.route(), { handshakeTimeout: POLL_TIMEOUT_MS });
  return access;
}

function fixedAccess(server: string, credentials: https.RequestOptions): Access {
  const { ca, cert, key, servername, rejectUnauthorized = true } = credentials;
  const agent = new (transportOf(server).Agent)({ ca, cert, key, servername, rejectUnauthorized, keepAlive: true });
  const route = Promise.resolve({ agent, headers: { ...(credentials.headers as Route['headers']) } });
  return { server, route: () => route, refused() {}, close: () => agent.destroy() };
}

const transportOf = (server: string) => (server.startsWith('https:') ? https : http);

export const connectionTo = (server: string) => connectionOver(fixedAccess(server, {}));

function connectionOver(access: Access) {
  async function send(path: string, options: http.RequestOptions, payload?: string): Promise<IncomingMessage> {
    const { agent, headers: credentials } = await access.route();
    const headers = Object.assign({ accept: 'application/json, */*' }, credentials, options.headers);
    const response = await new Promise<IncomingMessage>((resolve, reject) => {
      transportOf(access.server)
        .request(access.server + path, { ...options, agent, headers }, resolve)
        .on('error', reject)
        .end(payload);
    });
    if (response.statusCode === UNAUTHORIZED) access.refused();
    return response;
  }

  return {
    async get(this: void, path: string, signal: AbortSignal): Promise<IncomingMessage> {
      const response = await send(path, { headers: { 'user-agent': 'kube-teardown-recorder' }, signal });
      if (response.statusCode !== 200) throw new Refusal(response.statusCode ?? 0, await text(response));
      return response.setEncoding('utf8');
    },
    /** Sends the body as it is, where the library's types would drop the fields that they do not know. */
    async write(this: void, method: string, path: string, body: object, type = 'application/json') {
      const payload = JSON.stringify(body);
      const headers = {
        'user-agent': 'kube-teardown',
        'content-type': type,
        'content-length': Buffer.byteLength(payload),
      };
      const response = await send(path, { method, headers, signal: AbortSignal.timeout(REQUEST_TIMEOUT_MS) }, payload);
      return { code: response.statusCode ?? 0, body: await text(response) };
    },
    close: () => access.close(),
  };
}

/** For a caller that tries again, so it gives up sooner than the library's calls. */
export const getJson = async <T>(api: ApiConnection, path: string): Promise<T> =>
  (await json(await api.get(path, AbortSignal.timeout(POLL_TIMEOUT_MS)))) as T;
