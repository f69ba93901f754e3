import assert from 'node:assert/strict';
import { setTimeout as sleep } from 'node:timers/promises';
import { findKubeletRoot } from '../../../harness/agent/observers/kubelet-root.ts';
import { withoutPodText } from '../../../harness/agent/pod-text.ts';
import { monotonicMs, type SpoolLine } from '../../../harness/agent/spool-format.ts';
import { readPage, type Cursor } from '../../../harness/agent/spool-pages.ts';
import { Spool } from '../../../harness/agent/spool.ts';
import type { Event, Untimed } from '../../../harness/history/events.ts';
import { withoutQuotedPod } from '../../../harness/live/observe/api/quoted-pod.ts';
import { ClockOffset } from '../../../harness/live/observe/clock-offset.ts';
import { newClock } from '../../../harness/live/observe/clock.ts';
import { Merge } from '../../../harness/live/observe/merge.ts';
import { RemoteNodes } from '../../../harness/live/observe/remote-nodes.ts';
import { suite } from '../../support/test.ts';
import { until } from './until.ts';

const test = suite('agents that run as pods');
const OFFSET_MS = 30_000;

type Context = { defer: (cleanUp: () => unknown) => void; folder: () => Promise<string>; signal: AbortSignal };

/** One node with a real spool, whose clock is 30 s ahead. */
async function rig({ defer, folder, signal }: Context, patienceMs = 60_000) {
  const start = async (boot: string) => {
    const path = await folder();
    return { path, boot, spool: new Spool(path, 'boot', { segmentBytes: 500, segments: 1000 }) };
  };
  const node = { agent: await start('first'), isReachable: true, isEnding: false, links: 0 };
  const post = async (name: string, { from }: { from?: Cursor }) => {
    const { path, spool, boot } = node.agent;
    if (!node.isReachable) throw new Error('the kubelet is down');
    if (name === 'census') spool.append({ kind: 'census', mounts: [], containers: [], holdings: [] });
    if (name === 'census') return { result: { seq: spool.nextSeq - 1 } };
    const page = readPage(path, from);
    const lines = page.lines
      .map((text) => JSON.parse(text) as SpoolLine)
      .map((line) => JSON.stringify({ ...line, at: line.at + OFFSET_MS }));
    return { result: { ...page, lines, boot, now: monotonicMs() + OFFSET_MS } };
  };
  const events: Event[] = [];
  const clock = newClock();
  const merge = new Merge((event) => events.push(event));
  const own = merge.lane();
  const remote = new RemoteNodes(
    { agents: { namespace: 'ns', name: 'agents' }, nodes: [], link: () => (node.links++, { post, close() {} }) },
    () => merge.lane(),
    {
      clock,
      emit: (event) => own.push(clock.now(), event),
      isEnding: () => node.isEnding,
      timing: { pollMs: 10, longestRetryMs: 10, patienceMs, lastPatienceMs: 100, cutOffMs: 60_000 },
    },
  );
  const pump = setInterval(() => {
    node.agent.spool.heartbeat(monotonicMs());
    remote.poll();
    merge.release(Math.min(clock.now(), remote.watermark - 1));
  }, 10);
  defer(() => (clearInterval(pump), remote.close()));
  const showNode = (gone?: true) => remote.take({ kind: 'node', record: { name: 'n', ready: true }, gone } as Untimed);
  const showPod = (uid: string) => {
    const pod = {
      uid,
      namespace: 'ns',
      node: 'n',
      owner: { kind: 'DaemonSet', name: 'agents' },
      containers: [{ state: 'running' }],
    };
    remote.take({ kind: 'pod', pod } as Untimed);
  };
  showNode();
  showPod('a');
  await remote.start(new AbortController().signal);
  const story = () =>
    events.flatMap((event) => {
      if (event.kind === 'coverage') return event.observed ? 'observed' : `unobserved: ${event.reason}`;
      if (event.kind === 'gap') return event.open ? 'blind' : 'sees';
      if (event.kind === 'power') return event.on ? 'on' : 'off';
      return event.kind === 'log' ? event.line : [];
    });
  async function expect(...told: string[]) {
    await until(signal, () => story().length >= told.length);
    assert.deepEqual(story(), told);
  }
  const log = (line: string) => node.agent.spool.append({ kind: 'log', unit: 'kubelet', line });
  return { node, events, clock, start, showNode, showPod, expect, log };
}

test("a break in the way to the agent loses nothing, and its times are put on the harness's clock", async (context) => {
  const { node, events, clock, expect, log } = await rig(context);
  node.isReachable = false;
  const at = clock.now();
  log('meanwhile');
  const loggedBy = clock.now();
  await sleep(400);
  node.isReachable = true;
  await expect('observed', 'meanwhile');
  const { offsetMs, uncertaintyMs } = events.find((event) => event.kind === 'clock')!;
  const { t } = events.find(({ kind }) => kind === 'log')!;
  assert.ok(Math.abs(offsetMs - OFFSET_MS) <= uncertaintyMs);
  assert.ok(t >= at - uncertaintyMs && t <= loggedBy + uncertaintyMs, `${t} for ${at}`);
});

test('a break that lasts too long is a gap', async (context) => {
  const { node, expect } = await rig(context, 500);
  node.isReachable = false;
  await expect('observed', 'blind');
  node.isReachable = true;
  await expect('observed', 'blind', 'sees');
});

test('a new pod is a gap, and a reboot or a departure is none', async (context) => {
  const { node, start, showNode, showPod, expect } = await rig(context);
  node.agent = await start('first');
  showPod('b');
  const replaced = ['observed', 'blind', 'sees'];
  await expect(...replaced);
  node.agent = await start('second');
  const rebooted = [...replaced, 'unobserved: it rebooted', 'off', 'on', 'observed'];
  await expect(...rebooted);
  showNode(true);
  await expect(...rebooted, 'unobserved: it left the cluster');
  showNode();
  showPod('c');
  await expect(...rebooted, 'unobserved: it left the cluster', 'observed');
});

test('a silent agent is soon given up once the watch is ending', async (context) => {
  const { node, expect } = await rig(context, 3_600_000);
  Object.assign(node, { isReachable: false, isEnding: true });
  await expect('observed', 'blind');
});

test('a pod that outlasts its node is read only if the node comes back', async (context) => {
  const { node, showNode, showPod, expect } = await rig(context);
  showNode(true);
  showPod('a');
  await sleep(100);
  assert.equal(node.links, 1);
  showNode();
  await expect('observed', 'unobserved: it left the cluster', 'observed');
});

test('an offset is bounded by the quickest answer, less drift, and a jump starts it afresh', () => {
  const clock = new ClockOffset();
  clock.measure(0, 30_900, 1000);
  assert.deepEqual([clock.offsetMs, clock.uncertaintyMs], [30_400, 501]);
  clock.measure(1000, 31_010, 1020);
  assert.equal(clock.measure(2000, 32_100, 5000), 0);
  assert.deepEqual([clock.offsetMs, clock.uncertaintyMs], [30_000, 13]);
  assert.ok(clock.measure(6000, 96_010, 6020) > 60_000);
  assert.deepEqual([clock.offsetMs, clock.uncertaintyMs], [90_000, 11]);
});

test("the kubelet's folder is where the agent's own volume is mounted", () => {
  const under = (root: string) => `${root}/pods/uid/volumes/kubernetes.io~empty-dir/exchange`;
  assert.equal(findKubeletRoot(['/', under('/data/k')], 'uid'), '/data/k');
  assert.equal(findKubeletRoot([under('/disk/k'), under('/bound/k')], 'uid', '/bound/k'), '/bound/k');
  assert.equal(findKubeletRoot(['/'], 'uid', '/var/lib/kubelet'), '/var/lib/kubelet');
});

test("errors lose a pod's command, environment and output, and keep what the judge reads", () => {
  const quoting = [
    'err="container &Container{Name:main,Command:[app --key hunter2],Env:[]EnvVar{}} start failed"',
    'Liveness probe failed: hunter2',
    'Exec lifecycle hook ([sh -c hunter2]) for Container "main" failed',
    `"PreStop hook failed" err="command 'hunter2' exited with 1"`,
    '"ExecSync cmd from runtime service failed" containerID="a" cmd=["hunter2"]',
    'unable to start container process: exec: "hunter2": not found',
    '{"msg":"Probe failed","output":"hunter2"}',
    ...['args', 'Args', 'env', 'Env', 'command'].flatMap((key) => {
      const json = JSON.stringify({ [key]: ['hunter2'] });
      return [json, JSON.stringify({ [key]: ['hunter2'] }, undefined, 1), JSON.stringify(JSON.stringify(json))];
    }),
  ];
  const events = quoting.flatMap((message) => [
    { kind: 'warning', message },
    { kind: 'pod', pod: { message } },
  ]) as Untimed[];
  for (const event of events) assert.doesNotMatch(JSON.stringify(withoutQuotedPod(event)), /hunter2/);
  const kept = [
    'UnmountDevice failed: exit status 32\nUnmounting arguments: /a\nOutput: umount: /a: target is busy.',
    'Container main failed liveness probe, will be restarted',
    '"Error syncing pod, skipping" err="failed to \\"KillContainer\\" with KillContainerError: code = NotFound" pod="a/b"',
  ];
  for (const text of kept) assert.equal(withoutPodText(text), text);
});

test.run();
