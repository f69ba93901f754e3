// A provider whose cluster is a few sockets, to test a session's own logic. It says nothing about Kubernetes.
import { once } from 'node:events';
import { writeFile } from 'node:fs/promises';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { join } from 'node:path';
import { Writable } from 'node:stream';
import type { Event } from '../../../harness/history/events.ts';
import { createProgress } from '../../../harness/judging/report/progress.ts';
import type { Cluster, ClusterNode, ClusterProvider, StartOptions } from '../../../harness/live/cluster/types.ts';
import { inSession, type Session, type SessionOptions } from '../../../harness/live/session/session.ts';
import { standInAgent } from '../../support/stand-in-agent.ts';

interface Context {
  defer: (cleanUp: () => unknown) => void;
  folder: () => Promise<string>;
}

const NODES = ['control-plane', 'worker', 'worker2'];

/** `calls` is what was asked of the provider and its cluster, in order. */
export async function standIn(context: Context) {
  const calls: string[] = [];
  const starts: StartOptions[] = [];
  const [controlPlane, ...workers] = await Promise.all(NODES.map((name) => nodeNamed(name, context)));
  const cluster: Cluster = {
    name: 'stand-in',
    kubernetes: 'v1.34.3',
    createdAt: new Date().toISOString(),
    reused: false,
    settings: [],
    kubeconfig: await serveApi(context),
    workloadImage: 'none',
    controlPlane: controlPlane!,
    workers,
    disks: { take: () => Promise.reject(new Error('it has no disks')), giveBack() {} },
    exportLogs: async () => void calls.push('logs'),
    keep: async (state) => void calls.push(state?.dirty ? 'keep dirty' : 'keep'),
    remove: async () => void calls.push('remove'),
  };
  const provider: ClusterProvider = {
    kubernetes: '1.34.3',
    flags: [],
    whyUnavailable: () => undefined,
    workersThatFit: ({ wanted }) => wanted,
    async start(options) {
      calls.push('start');
      starts.push(options);
      return cluster;
    },
    takeOver: async () => [],
  };
  return { provider, cluster, calls, starts };
}

/** A session that leaves this process's signals and output alone. */
export async function quietSession(
  { folder }: Context,
  options: Partial<SessionOptions>,
  work: (session: Session, interrupt: () => void) => Promise<void>,
) {
  const events: Event[] = [];
  const printed: string[] = [];
  const progress = createProgress(new Writable({ write: (line, _, done) => (printed.push(String(line)), done()) }));
  const controller = new AbortController();
  const interruption = { signal: controller.signal, exitCode: () => 130, release() {} };
  const ended = await inSession(
    { out: await folder(), knownIssues: [], progress, interruption, ...options },
    (session) => {
      session.recorder.listen((event) => events.push(event));
      return work(session, () => controller.abort(new Error('interrupted by SIGINT')));
    },
  );
  return { ...ended, results: ended.results.results, events, printed: printed.join('') };
}

/** Its agent sees nothing, and refuses all but a census. */
async function nodeNamed(name: string, { defer, folder }: Context): Promise<ClusterNode> {
  const exchange = await folder();
  const refuse = () => Promise.reject(new Error(`${name} does nothing`));
  await standInAgent(exchange, defer, { run: refuse });
  const role = name === 'control-plane' ? name : 'worker';
  return {
    name,
    role,
    exchange,
    isRunning: async () => true,
    run: refuse,
    kill: refuse,
    start: refuse,
    installKubelet: refuse,
  };
}

/** It lists Ready nodes and nothing else, and refuses every write. Gives its kubeconfig. */
async function serveApi({ defer, folder }: Context): Promise<string> {
  const nodes = NODES.map((name) => ({
    metadata: { name, uid: name },
    status: { conditions: [{ type: 'Ready', status: 'True' }], nodeInfo: { kubeletVersion: 'v1.34.3' } },
  }));
  const server = createServer(({ method, url = '' }, response) => {
    response.writeHead(method === 'POST' || method === 'PATCH' ? 404 : 200, { 'content-type': 'application/json' });
    if (url.includes('watch=')) return void response.write('\n');
    response.end(JSON.stringify({ metadata: { resourceVersion: '1' }, items: url.includes('/nodes') ? nodes : [] }));
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  defer(() => server.close().closeAllConnections());
  const cluster = {
    server: `http://127.0.0.1:${(server.address() as AddressInfo).port}`,
    'insecure-skip-tls-verify': true,
  };
  const contexts = [{ name: 'c', context: { cluster: 'c', user: 'c' } }];
  const path = join(await folder(), 'kubeconfig');
  await writeFile(path, JSON.stringify({ clusters: [{ name: 'c', cluster }], contexts, 'current-context': 'c' }));
  return path;
}
