import http, { type IncomingMessage } from 'node:http';
import https from 'node:https';
import { text } from 'node:stream/consumers';
import { loadClient } from './kind/client.ts';
import { EnvironmentError } from '../../errors.ts';

export interface ApiConnection {
  /** Resolves with the headers of a 200. Any other answer is a `Refusal`. */
  get(path: string, signal: AbortSignal): Promise<IncomingMessage>;
  close(): void;
}

/** A Status from the server, as an answer or within a watch. */
export class Refusal extends Error {
  readonly code: number;

  constructor(code: number, message: string) {
    super(`the API server answered ${code}: ${message.slice(0, 300)}`);
    this.code = code;
  }
}

export async function connectToApi(kubeconfig: string): Promise<ApiConnection> {
  const { KubeConfig } = await loadClient();
  const config = new KubeConfig();
  config.loadFromFile(kubeconfig);
  const server = config.getCurrentCluster()?.server;
  if (!server) throw new EnvironmentError(`${kubeconfig} names no API server`);
  const options: https.RequestOptions = {};
  await config.applyToHTTPSOptions(options);
  return connectionTo(server, options);
}

export function connectionTo(server: string, options: https.RequestOptions = {}): ApiConnection {
  const transport = server.startsWith('https:') ? https : http;
  const agent = new transport.Agent({ keepAlive: true });
  const headers = Object.assign(
    { accept: 'application/json, */*', 'user-agent': 'kube-teardown-recorder' },
    options.headers,
  );
  return {
    async get(path, signal) {
      const response = await new Promise<IncomingMessage>((resolve, reject) => {
        transport.get(server + path, { ...options, agent, headers, signal }, resolve).on('error', reject);
      });
      if (response.statusCode !== 200) throw new Refusal(response.statusCode ?? 0, await text(response));
      return response.setEncoding('utf8');
    },
    close: () => agent.destroy(),
  };
}
