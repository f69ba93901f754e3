// Joins the API's watches, the agents' spools and the harness's own events into one stream on one clock.
import { setTimeout as sleep } from 'node:timers/promises';
import type { AgentClient } from '../../agent/protocol.ts';
import { secrets } from '../cluster/secrets.ts';
import type { Cluster } from '../cluster/types.ts';
import { EnvironmentError } from '../../errors.ts';
import type { Event, Untimed } from '../../history/events.ts';
import { agentClient } from './agent-client.ts';
import type { ApiConnection } from '../cluster/api.ts';
import { observeApi } from './api/observe.ts';
import { withoutQuotedPod } from './api/quoted-pod.ts';
import { watchSecrets } from './api/secrets.ts';
import type { Clock } from './clock.ts';
import { describeCluster } from './cluster-event.ts';
import { concealment, SECRET_LIMITS } from './concealment.ts';
import { kubeletConfigReader } from './kubelet-config.ts';
import { loadMeter } from './load.ts';
import { lossDetector } from './losses.ts';
import { Merge } from './merge.ts';
import { NodeFeed } from './node-feed.ts';
import { pressure } from './pressure.ts';
import { RemoteNodes } from './remote-nodes.ts';
import { storageUsage } from './storage-usage.ts';
import { summaryReader } from './summary.ts';

export interface RecordingOptions {
  cluster: Cluster;
  api: ApiConnection;
  clock: Clock;
  /** Gets every event, in non-decreasing `t`. */
  sink: (event: Event) => void;
  /** The flags that would give this cluster again. */
  flags?: string[];
  /** After this, an agent that cannot be reached is not waited for long. */
  interrupted?: AbortSignal;
  /** Where the history ends: its last time, each node's last `seq` and, if known, the nodes whose gap is open. */
  resume?: { t: number; seqs: Record<string, number>; blind?: Set<string> };
}

export interface Recording {
  /** Stamped now, and merged like the rest. Ignored after `stop`. */
  emit(event: Untimed): void;
  agent(node: string): AgentClient;
  /** Resolves once everything up to now has reached the sink. */
  caughtUp(): Promise<void>;
  /** To be called after the history was flushed. Deletes the segments that had reached the sink by the previous call. */
  durable(): void;
  /** Rejects if the sink throws or recording cannot go on. Also if the cluster has lost a part, and then recording goes on. */
  failed: Promise<never>;
  /** Delivers what happened up to now, and nothing later. */
  stop(): Promise<void>;
}

const PUMP_MS = 100;
const TICK_MS = 1000;
/** The stream trails by this much even when no agent holds it back, which leaves room for a node that has just booted. */
const LEAST_LAG_MS = 50;
const STOP_WAIT_MS = 3000;

/** Resolves once the first lists and censuses have reached the sink. */
export async function startRecording({
  cluster,
  api,
  clock,
  sink,
  flags = [],
  interrupted,
  resume,
}: RecordingOptions): Promise<Recording> {
  const { existing } = cluster;
  // A history that is resumed may end in the middle of a fault, which the detector would not know of.
  const lossIn = resume || existing ? undefined : lossDetector(cluster.controlPlane.name);
  const merge = new Merge(deliver, resume?.t ?? clock.now());
  // In a cluster that exists the merge waits for the API's watches, so their gap can be put where it began.
  const apiGaps = merge.lane();
  let apiWatermark = Infinity;
  const own = merge.lane();
  const nodes = (existing ? [] : [cluster.controlPlane, ...cluster.workers]).map((node) => {
    const agent = agentClient(node);
    const feed = new NodeFeed({ node, agent, clock, lane: merge.lane() }, resume?.t ?? clock.now());
    return { name: node.name, agent, feed };
  });
  const isEnding = () => stoppedAt < Infinity || interrupted?.aborted === true;
  const remote = existing && new RemoteNodes(existing, () => merge.lane(), { clock, emit, isEnding });
  // Secrets are not sent to the nodes of somebody else's cluster.
  const concealed = concealment(
    nodes.map((node) => node.agent),
    existing && SECRET_LIMITS,
  );
  const markers = merge.lane();
  const load = loadMeter();
  const ending = new AbortController();
  // Asking a kubelet takes the right to run anything on its node.
  const kubeletReaders = existing
    ? []
    : [
        kubeletConfigReader(api, emit, ending.signal),
        summaryReader(api, ending.signal, [pressure(emit), storageUsage(emit, agent)]),
      ];
  const waiting = new Set<{ resolve: () => void; reject: (error: unknown) => void }>();
  let failure: { error: unknown } | undefined;
  let rejectFailed: (error: unknown) => void;
  const failed = new Promise<never>((_, reject) => (rejectFailed = reject));
  failed.catch(() => {});
  let timer: NodeJS.Timeout | undefined;
  let nextTickAt = 0;
  let stoppedAt = Infinity;
  let stopped: Promise<void> | undefined;

  function deliver(event: Event) {
    sink(secrets.event(event));
    if (event.kind === 'census' && !existing) concealed.remind(agent(event.node));
    for (const read of kubeletReaders) read(event);
    const loss = lossIn?.(event);
    if (loss) rejectFailed(new EnvironmentError(loss));
  }

  function emit(event: Untimed) {
    if (stoppedAt === Infinity && !failure) own.push(clock.now(), event);
  }

  function emitFromApi(event: Untimed) {
    if (!remote) return emit(event);
    remote.take(event);
    if (event.kind === 'gap') apiGaps.push(event.open ? event.since : clock.now(), event);
    else emit(withoutQuotedPod(event));
  }

  function pump() {
    const now = clock.now();
    load.sample();
    if (now >= nextTickAt) {
      nextTickAt = now + TICK_MS - ((now - nextTickAt) % TICK_MS);
      emit({ kind: 'tick', load: load.take() });
    }
    for (const { feed } of nodes) feed.poll();
    remote?.poll();
    const heardUpTo = Math.min(apiWatermark, remote?.watermark ?? Infinity, ...nodes.map(({ feed }) => feed.watermark));
    merge.release(Math.min(now - LEAST_LAG_MS, stoppedAt, heardUpTo - 1));
  }

  // Not a race with `failed`, which would keep a reaction for every call in a soak.
  const caughtUp = () =>
    new Promise<void>((resolve, reject) => {
      if (failure) return reject(failure.error);
      if (stopped) return resolve(stopped);
      const waiter = { resolve, reject };
      waiting.add(waiter);
      markers.push(clock.now(), () => waiting.delete(waiter) && resolve());
    });

  function shutDown() {
    ending.abort();
    clearInterval(timer);
    for (const { feed } of nodes) feed.close();
    remote?.close();
    for (const { resolve, reject } of waiting) {
      if (failure) reject(failure.error);
      else resolve();
    }
  }

  function fail(error: unknown) {
    failure ??= { error };
    rejectFailed(error);
    shutDown();
  }

  function guarded(work: () => void) {
    try {
      if (!failure) work();
    } catch (error) {
      fail(error);
    }
  }

  async function stop() {
    const delivered = caughtUp().catch(() => {});
    stoppedAt = clock.now();
    await Promise.race([delivered, sleep(STOP_WAIT_MS, undefined, { ref: false })]);
    guarded(() => merge.release(stoppedAt));
    shutDown();
  }

  function agent(name: string) {
    const node = nodes.find((candidate) => candidate.name === name);
    if (!node) throw new Error(`There is no node ${name}, only ${nodes.map((other) => other.name).join(', ')}`);
    return node.agent;
  }

  try {
    const away = resume && ({ kind: 'gap', source: 'api', since: resume.t, reason: 'the harness was away' } as const);
    if (away) own.push(away.since, { ...away, open: true });
    else emit(await describeCluster(cluster, api, flags));
    nextTickAt = clock.now() + TICK_MS;
    timer = setInterval(guarded, PUMP_MS, pump);
    const watching = { api, now: () => clock.now(), signal: ending.signal, onFailure: fail };
    if (existing?.mayReadSecrets !== false)
      await Promise.race([watchSecrets({ ...watching, onValues: concealed.learn }), failed]);
    const onWatermark = remote && ((t: number) => (apiWatermark = t));
    const observing = { ...watching, emit: emitFromApi, onSecrets: concealed.learnMountOptions, onWatermark };
    const listed = observeApi(observing).then(() => remote?.start(ending.signal));
    const censuses = nodes.map(async ({ name, feed }) => {
      const seq = resume?.seqs[name];
      if (seq === undefined) return feed.startAfresh();
      // What it spooled meanwhile may quote the password of a volume.
      await listed;
      return feed.resumeAfter(seq, resume?.blind?.has(name));
    });
    const closeGap = () => away && emit({ ...away, open: false });
    await Promise.race([Promise.all([listed.then(closeGap), ...censuses]), failed]);
    await caughtUp();
  } catch (error) {
    fail(error);
    throw error;
  }

  return {
    emit,
    agent,
    caughtUp,
    durable() {
      if (!stopped) guarded(() => nodes.forEach(({ feed }) => feed.durable()));
    },
    failed,
    stop: () => (stopped ??= stop()),
  };
}
