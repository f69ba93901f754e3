// The way to somebody's API server, with credentials that may expire while the watch goes on.
import { readFile } from 'node:fs/promises';
import type { Agent, RequestOptions } from 'node:https';
import type { Cluster, User } from '@kubernetes/client-node';
import { loadClient, type Access, type Route } from '../api.ts';
import { runPlugin, type Credential, type ExecPlugin } from './exec-plugin.ts';
import { proxyFromEnvironment } from './proxy.ts';

/** One context of a kubeconfig, with its paths made absolute. */
export interface Context {
  file: string;
  name: string;
  isCurrent: boolean;
  cluster: Omit<Cluster, 'name'>;
  user: Omit<User, 'name'>;
  tokenFile?: string;
  plugin?: ExecPlugin;
  /** The `Impersonate-` headers. */
  headers: Record<string, string | string[]>;
}

/** As client-go reads a token's file again. */
const REREAD_MS = 60_000;
/** Every watch fails at once when a credential does, and must not run the plugin each time that it tries again. */
const SOONEST_RENEWAL_MS = 1000;
const EXPIRY_MARGIN_MS = 10_000;

export async function accessTo(context: Context): Promise<Access> {
  const { KubeConfig } = await loadClient();
  const { server } = context.cluster;
  const cluster = {
    ...context.cluster,
    name: 'cluster',
    proxyUrl: context.cluster.proxyUrl ?? proxyFromEnvironment(server),
    // The library takes this for leave to use plain HTTP, which `kubectl proxy` serves.
    skipTLSVerify: context.cluster.skipTLSVerify || server.startsWith('http:'),
  };
  const config = new KubeConfig();
  const agents: Agent[] = [];
  let certificate: string | undefined;
  let credential: Credential | undefined;
  let current: { route: Promise<Route>; madeAt: number; until: number } | undefined;

  const expiry = () => (Date.parse(credential?.expirationTimestamp ?? '') || Infinity) - EXPIRY_MARGIN_MS;

  async function newRoute(): Promise<Route> {
    const { user, plugin, tokenFile } = context;
    if (plugin && (!credential || expiry() <= Date.now())) credential = await runPlugin(plugin);
    const { clientCertificateData: cert, clientKeyData: key } = credential ?? {};
    const token = credential?.token ?? (tokenFile ? await readFile(tokenFile, 'utf8') : user.token);
    const certified = cert && key ? { certData: base64(cert), keyData: base64(key) } : {};
    config.loadFromClusterAndUser(cluster, { ...user, ...certified, name: 'user', token: token?.trim() });
    const options: RequestOptions = {};
    await config.applyToHTTPSOptions(options);
    // The connections of an earlier agent serve until their watches end.
    if (String(options.cert) !== certificate) agents.push(Object.assign(options.agent as Agent, { keepAlive: true }));
    certificate = String(options.cert);
    const basic = options.auth ? { Authorization: `Basic ${base64(options.auth)}` } : {};
    return { agent: agents.at(-1)!, headers: Object.assign(basic, options.headers, context.headers) };
  }

  function renew() {
    const made = { route: newRoute(), madeAt: Infinity, until: Infinity };
    const lastFor = (ms: number) => {
      made.madeAt = Date.now();
      made.until = made.madeAt + Math.max(ms, SOONEST_RENEWAL_MS);
    };
    made.route.then(
      () => lastFor(Math.min(REREAD_MS, expiry() - Date.now())),
      () => lastFor(0),
    );
    return made;
  }

  return {
    server,
    route() {
      if (!current || Date.now() >= current.until) current = renew();
      return current.route;
    },
    refused() {
      if (!current || current.madeAt === Infinity) return;
      credential = undefined;
      current.until = current.madeAt + SOONEST_RENEWAL_MS;
    },
    close: () => agents.forEach((agent) => agent.destroy()),
  };
}

const base64 = (text: string): string => Buffer.from(text).toString('base64');
