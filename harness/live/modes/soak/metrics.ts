// A soak's figures for Prometheus. The counts go on from the history after a resume, and the rest start afresh.
import { once } from 'node:events';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { collectDefaultMetrics, Counter, Gauge, Histogram, Registry } from 'prom-client';
import { messageOf, UsageError } from '../../../errors.ts';
import { sampler, type Measure } from '../../../judging/invariants/drift-measures.ts';
import { SECOND } from '../../../judging/kubernetes/timers.ts';
import { lastDeath } from '../../../judging/world/queries.ts';
import type { Recorder } from '../../observe/recorder.ts';
import { isApiAway } from '../../scenario/script/send.ts';
import { RUN } from './running-soak.ts';

const PREFIX = 'kube_teardown_';
const MIB = 1024 ** 2;
const DELETION_BUCKETS = [0.5, 1, 2, 5, 10, 20, 30, 60, 120, 300];

export interface MetricsServer {
  url: string;
  follow(recorder: Recorder): void;
  close(): void;
}

/** Listens on just that address, and answers only `GET /metrics`. */
export async function serveMetrics({ host, port }: { host: string; port: number }): Promise<MetricsServer> {
  const registry = new Registry();
  const server = createServer(({ method, url = '' }, response) => {
    if (method !== 'GET' || url.split('?')[0] !== '/metrics') return void response.writeHead(404).end();
    registry.metrics().then(
      (text) => response.writeHead(200, { 'content-type': registry.contentType }).end(text),
      () => response.writeHead(500).end(),
    );
  });
  const shown = host.includes(':') ? `[${host}]` : host;
  await once(server.listen({ host, port, ipv6Only: true }), 'listening').catch((error: unknown) => {
    throw new UsageError(`--metrics cannot listen on ${shown}:${port}: ${messageOf(error)}`);
  });
  // A failure to accept a scrape must not end a soak.
  server.on('error', () => {});
  collectDefaultMetrics({ register: registry });
  return {
    url: `http://${shown}:${(server.address() as AddressInfo).port}/metrics`,
    follow: (recorder) => register(registry, recorder),
    close: () => server.close().closeAllConnections(),
  };
}

type Sample = [value: number, labels?: Record<string, string>];

function register(registry: Registry, recorder: Recorder): void {
  const { judge } = recorder;
  const options = (name: string, help: string, ...labelNames: string[]) => ({
    name: PREFIX + name,
    help,
    labelNames,
    registers: [registry],
  });
  /** Read at each scrape. */
  function read(named: ReturnType<typeof options>, samples: () => Sample[]): void {
    const collect = () => {
      metric.reset();
      for (const [value, labels = {}] of samples()) metric.inc(labels, value);
    };
    const metric = named.name.endsWith('_total')
      ? new Counter({ ...named, collect })
      : new Gauge({ ...named, collect });
  }

  read(options('soak_seconds_total', 'Time soaked'), () => [[judge.span.observedMs / SECOND]]);
  read(options('pod_lifecycles_total', 'Pods that were seen to go'), () => [[judge.span.lifecycles]]);
  read(options('faults_total', 'Faults that landed'), () => [[judge.span.faults]]);
  read(options('findings_total', 'Violations', 'invariant', 'class', 'mechanism'), () =>
    (judge.soFar(RUN)?.violations ?? []).map((each) => [
      each.count,
      { invariant: each.invariant, class: each.class, mechanism: each.mechanism ?? '' },
    ]),
  );
  read(options('api_server_up', 'Whether the API server is being watched'), () => [
    [Number(judge.world.listed.size > 0 && !isApiAway(judge.world))],
  ]);
  const concurrency = new Gauge(options('concurrency', 'Namespaces that should be alive at once'));
  const trends: Record<Measure, Gauge> = {
    memory: new Gauge(options('daemon_memory_bytes', "A daemon's resident memory", 'node', 'daemon')),
    descriptors: new Gauge(options('daemon_descriptors', "A daemon's open descriptors", 'node', 'daemon')),
    leftovers: new Gauge(options('leftovers', 'What a node keeps for pods that have gone', 'node')),
    'deletion-time': new Gauge(options('median_deletion_seconds', "The last minute's median deletion", 'node')),
  };
  const samplerNow = () =>
    sampler(judge.world, (measure, { name: node }, value, daemon) =>
      trends[measure].set(daemon ? { node, daemon } : { node }, measure === 'memory' ? value * MIB : value),
    );
  let sample = samplerNow();
  const deletions = new Histogram({
    ...options(
      'pod_deletion_seconds',
      "From a pod's deletion, or its last container's death if later, until it has gone",
    ),
    buckets: DELETION_BUCKETS,
  });

  recorder.listen((event) => {
    // Each cluster has a world of its own.
    if (event.kind === 'cluster') sample = samplerNow();
    sample(event);
    if (event.kind === 'plan' && event.concurrency !== undefined) concurrency.set(event.concurrency);
    if (event.kind === 'pod' && event.gone && !event.unseen) {
      const pod = judge.world.pods.get(event.pod.uid);
      const [deletion] = pod?.deletions ?? [];
      if (pod && !pod.blind && deletion?.graceMs)
        deletions.observe((event.t - Math.max(deletion.t, lastDeath(pod))) / SECOND);
    }
  });
}
