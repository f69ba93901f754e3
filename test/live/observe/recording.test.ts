import assert from 'node:assert/strict';
import { mkdirSync, readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { runProgram } from '../../../harness/agent/run.ts';
import type { Cluster } from '../../../harness/live/cluster/types.ts';
import { eventSchema, type Event } from '../../../harness/history/events.ts';
import { OBJECT_KINDS } from '../../../harness/history/objects.ts';
import { agentClient } from '../../../harness/live/observe/agent-client.ts';
import { newClock, resumeClock } from '../../../harness/live/observe/clock.ts';
import { loadMeter } from '../../../harness/live/observe/load.ts';
import { startRecording } from '../../../harness/live/observe/recording.ts';
import { until } from './until.ts';
import { standInAgent } from '../../support/stand-in-agent.ts';
import { suite } from '../../support/test.ts';
import { apiServer, change, list, type Script } from './api/server.ts';
import { connectionTo } from '../../../harness/live/cluster/api.ts';

const test = suite('recording');

/** A real spool and control socket, and an API server with no objects. */
async function surroundings(
  defer: (cleanUp: () => unknown) => void,
  exchange: string,
  scripts: Script[] = [],
  resource = 'secrets',
) {
  const spool = await standInAgent(exchange, defer, {
    conceal: ({ values }: { values: string[] }): void => values.forEach((value) => spool.secrets.learn(value)),
    run: runProgram,
    disarm: () => new Promise(() => {}),
  });
  const { url } = await apiServer(defer, resource, scripts);
  const api = connectionTo(url);
  defer(api.close);
  const controlPlane = { name: 'cp', role: 'control-plane', exchange, isRunning: async () => true };
  const facts = { name: 'c', kubernetes: 'v1.34.3', createdAt: '', settings: [] };
  const cluster = { ...facts, controlPlane, workers: [] } as unknown as Cluster;
  return { cluster, api, spool, log: (line: string) => spool.append({ kind: 'log', unit: 'kubelet', line }) };
}

test('records from a census on, and a resumed recording loses and repeats nothing', async ({ defer, folder }) => {
  const { cluster, api, log } = await surroundings(defer, await folder());
  const events: Event[] = [];
  const options = { cluster, api, clock: newClock(), sink: (event: Event) => events.push(eventSchema.parse(event)) };
  log('before');
  const first = await startRecording(options);
  defer(() => first.stop());
  assert.equal(events[0]?.kind, 'cluster');
  assert.equal(
    events.filter(({ kind }) => kind === 'listed' || kind === 'census').length,
    6 + Object.keys(OBJECT_KINDS).length,
  );
  log('during');
  await first.caughtUp();
  const last = events.findLast((event) => event.kind === 'log');
  await first.stop();
  log('away');

  const before = events.length;
  const t = events.at(-1)?.t ?? 0;
  const second = await startRecording({ ...options, resume: { t, seqs: { cp: last?.seq ?? 0 } } });
  await second.stop();
  assert.deepEqual(events[before], {
    t,
    kind: 'gap',
    source: 'api',
    open: true,
    since: t,
    reason: 'the harness was away',
  });
  assert.ok(events.some((event) => event.kind === 'gap' && event.source === 'api' && !event.open));
  assert.deepEqual(
    events.flatMap((event) => (event.kind === 'log' ? event.line : [])),
    ['during', 'away'],
  );
  assert.ok(events.every((event, index) => event.t >= (events[index - 1]?.t ?? 0)));
});

test("a Secret's value reaches neither the sink nor the agent's spool", async ({ defer, folder, signal }) => {
  const secret = (value: string) => ({ metadata: { uid: 'u', resourceVersion: '2' }, data: { key: btoa(value) } });
  const added: Script = (response) => response.write(change('ADDED', secret('added-later')));
  const exchange = await folder();
  const { cluster, api, spool, log } = await surroundings(defer, exchange, [list('1', secret('there-before')), added]);
  const events: Event[] = [];
  const recording = await startRecording({ cluster, api, clock: newClock(), sink: (event) => events.push(event) });
  defer(() => recording.stop());
  await until(signal, () => spool.secrets.text('added-later, there-before') === '[redacted], [redacted]');
  log('A=there-before B=added-later');
  recording.emit({ kind: 'warning', object: 'pod/n/a', reason: 'Failed', message: 'A=there-before B=added-later' });
  await recording.caughtUp();
  const spooled = readdirSync(join(exchange, 'spool')).map((name) => readFileSync(join(exchange, 'spool', name)));
  assert.equal(JSON.stringify(events).match(/A=\[redacted\] B=\[redacted\]/g)?.length, 2);
  assert.match(spooled.join(), /A=\[redacted\] B=\[redacted\]/);
});

test("a password in a volume's mount options reaches neither the sink nor the spool", async ({
  defer,
  folder,
  signal,
}) => {
  const volume = (...mountOptions: string[]) => ({
    metadata: { uid: 'u', resourceVersion: '2' },
    spec: { mountOptions },
  });
  const scripts: Script[] = [
    list('1', volume('vers=3.1.1', 'username=somebody,password=open-sesame', 'user=other%hunter-two')),
    (response) => response.write(change('MODIFIED', volume('secret=second-thought'))),
  ];
  const { cluster, api, spool, log } = await surroundings(defer, await folder(), scripts, 'persistentvolumes');
  const events: Event[] = [];
  const recording = await startRecording({ cluster, api, clock: newClock(), sink: (event) => events.push(event) });
  defer(() => recording.stop());
  const message =
    'mount -o vers=3.1.1,username=somebody,password=open-sesame,secret=second-thought,user=other%hunter-two';
  const redacted = 'mount -o vers=3.1.1,username=somebody,password=[redacted],secret=[redacted],user=other%[redacted]';
  recording.emit({ kind: 'warning', object: 'pod/n/a', reason: 'FailedMount', message });
  await recording.caughtUp();
  assert.equal(events.find((event) => event.kind === 'warning')?.message, redacted);
  await until(signal, () => spool.secrets.text(message) === redacted);
  log(message);
  await recording.caughtUp();
  assert.equal(events.find((event) => event.kind === 'log')?.line, redacted);
});

test("what a node logged while the harness was away is read only once the volumes' passwords are known", async (context) => {
  const volume = { metadata: { uid: 'u' }, spec: { mountOptions: ['password=told-late'] } };
  const scripts: Script[] = [(response) => setTimeout(list('1', volume), 500, response)];
  const { cluster, api, spool, log } = await surroundings(
    context.defer,
    await context.folder(),
    scripts,
    'persistentvolumes',
  );
  const [clock, seqs, events] = [newClock(), { cp: spool.nextSeq - 1 }, [] as Event[]];
  log('mount -o password=told-late');
  const recording = await startRecording({
    cluster,
    api,
    clock,
    sink: (event) => events.push(event),
    resume: { t: 0, seqs },
  });
  await recording.stop();
  assert.equal(events.find((event) => event.kind === 'log')?.line, 'mount -o password=[redacted]');
});

test('a sink that throws fails the recording and those who wait on it', async ({ defer, folder }) => {
  const { cluster, api } = await surroundings(defer, await folder());
  const sink = ({ kind }: Event) => assert.notEqual(kind, 'close', 'disk full');
  const recording = await startRecording({ cluster, api, clock: newClock(), sink });
  defer(() => recording.stop());
  recording.emit({ kind: 'close' });
  await assert.rejects(recording.caughtUp(), /disk full/);
  await assert.rejects(recording.failed, /disk full/);
});

test("an agent's answer, refusal, silence and absence each come back as such", async ({ defer, folder }) => {
  const exchange = await folder();
  await surroundings(defer, exchange);
  const agent = agentClient({ name: 'cp', exchange });
  assert.equal((await agent.run({ argv: ['cat'], input: 'hello' })).stdout, 'hello');
  await assert.rejects(agent.run({ argv: [] }), /on cp failed at run: argv names no program/);
  await assert.rejects(agentClient({ name: 'cp', exchange }, 20).disarm({}), /did not answer disarm within 20 ms/);
  const empty = join(exchange, 'x'.repeat(120));
  mkdirSync(empty);
  await assert.rejects(agentClient({ name: 'cp', exchange: empty }).census({}), /did not answer census \(ENOENT\)/);
});

test('a clock keeps its origin in one boot, and follows wall time across two', () => {
  const clock = newClock();
  assert.equal(resumeClock(clock).origin, clock.origin);
  const dayOld = resumeClock({
    origin: 0,
    bootId: 'other',
    startedAt: new Date(Date.now() - 86_400_000).toISOString(),
  });
  assert.equal(Math.round(dayOld.now() / 3_600_000), 24);
});

test('load is the mean of the other runnable threads per processor', () => {
  let running = 3;
  const load = loadMeter(() => `cpu  1\ncpu0 1\ncpu1 1\nprocs_running ${running}\n`);
  load.sample();
  running = 7;
  load.sample();
  assert.equal(load.take(), 2);
});

test.run();
