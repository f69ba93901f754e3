import assert from 'node:assert/strict';
import type { ServerResponse } from 'node:http';
import { setTimeout as sleep } from 'node:timers/promises';
import { connectionTo } from '../../../../harness/live/cluster/api.ts';
import { observeApi } from '../../../../harness/live/observe/api/observe.ts';
import type { Untimed } from '../../../../harness/history/events.ts';
import { suite } from '../../../support/test.ts';
import { until } from '../until.ts';
import { apiServer, change, list, pod, type Script } from './server.ts';

const test = suite('API watch');
const NEVER = 600_000;
const TIMING = { renewMs: 8000, frozenMs: NEVER, steadyMs: 20, retryMs: 5, longOutageMs: NEVER, firstListMs: NEVER };
type Defer = (cleanUp: () => unknown) => void;

async function watch(
  defer: Defer,
  scripts: Script[],
  timing: Partial<typeof TIMING> = {},
  resource = 'pods',
  onWatermark?: (t: number) => void,
) {
  const { url, asked } = await apiServer(defer, resource, scripts);
  const api = connectionTo(url);
  const ending = new AbortController();
  const events: Untimed[] = [];
  defer(() => (ending.abort(), api.close()));
  const emit = (event: Untimed) => void events.push(event);
  await observeApi({
    api,
    emit,
    now: Date.now,
    signal: ending.signal,
    onFailure: assert.ifError,
    onWatermark,
    timing: { ...TIMING, ...timing },
  });
  const story = () =>
    events.flatMap((event) => {
      if (event.kind === 'gap') return event.open ? 'gap' : 'gap closed';
      if (event.kind === 'listed') return event.of === 'pod' ? `listed ${event.uids.join()}` : [];
      if (event.kind === 'warning') return event.object;
      if (event.kind !== 'pod') return [];
      return [event.pod.uid, event.pod.phase, event.gone && 'gone', event.unseen && 'unseen'].filter(Boolean).join(' ');
    });
  return { asked, story, events };
}

const send =
  (text: string): Script =>
  (response) =>
    response.write(text);

test('reports an object only when its record changes, and always when it goes', async ({ defer, signal }) => {
  const lines = [pod('a', '2'), pod('a', '3', 'Failed')].map((object) => change('MODIFIED', object)).join('');
  const { story } = await watch(defer, [
    list('1', pod('a', '1')),
    send(lines + change('DELETED', pod('a', '4', 'Failed'))),
  ]);
  await until(signal, () => story().includes('a Failed gone'));
  assert.deepEqual(story(), ['a Running', 'listed a', 'a Failed', 'a Failed gone']);
});

test('goes on from the last bookmark after a reset in mid-line, with no gap', async ({ defer, signal }) => {
  const reset: Script = (response) =>
    response.write(`${change('BOOKMARK', { metadata: { resourceVersion: '7' } })}{"type":"ADD`, () =>
      response.destroy(),
    );
  const { story, asked } = await watch(defer, [list('1'), reset, send(change('ADDED', pod('a', '8')))]);
  await until(signal, () => story().includes('a Running'));
  assert.deepEqual(asked, ['list', '1', '7']);
  assert.deepEqual(story(), ['listed ', 'a Running']);
});

const EXPIRED: Record<string, Script> = {
  'in the stream': send(change('ERROR', { kind: 'Status', code: 410, message: 'too old resource version' })),
  'as the status': (response) => response.writeHead(410).end('gone'),
};
for (const [how, expired] of Object.entries(EXPIRED)) {
  test(`lists again within a gap after a 410 ${how}, and tells a pod from its namesake`, async ({ defer, signal }) => {
    const { story } = await watch(defer, [list('1', pod('a', '1')), expired, list('9', pod('b', '9'))]);
    await until(signal, () => story().includes('gap closed'));
    assert.deepEqual(story().slice(2), ['gap', 'a Running gone unseen', 'b Running', 'listed b', 'gap closed']);
  });
}

const FROZEN: Record<string, Script> = { 'after its headers': send('\n'), 'before its headers': () => {} };
for (const [when, frozen] of Object.entries(FROZEN)) {
  test(`leaves a watch that froze ${when}, and records the outage`, async ({ defer, signal }) => {
    const { story, asked } = await watch(defer, [list('1'), frozen], { frozenMs: 400, longOutageMs: 300 });
    await until(signal, () => story().includes('gap closed'));
    assert.deepEqual(asked.slice(0, 3), ['list', '1', '1']);
    assert.equal(story()[1], 'gap');
  });
}

test('a caller that waits for the watches is held at a stalled one until its gap has opened', async ({
  defer,
  signal,
}) => {
  let stalled: ServerResponse | undefined;
  const marks: number[] = [];
  let isHeld = () => false;
  const stall: Script = (response) => (stalled = response).write('\n');
  const { story, events } = await watch(defer, [list('1'), stall], { longOutageMs: 1000 }, 'pods', (t) => {
    if (isHeld()) marks.push(t);
  });
  isHeld = () => !story().includes('gap');
  await until(signal, () => !isHeld());
  assert.equal(marks.at(-1), events.find((event) => event.kind === 'gap')!.since);
  stalled!.end(change('ADDED', pod('a', '2')));
  await until(signal, () => story().includes('gap closed'));
  assert.deepEqual(story(), ['listed ', 'gap', 'a Running', 'gap closed']);
});

test('asks again for a malformed line, and lists past one that stays malformed', async ({ defer, signal }) => {
  const scripts = [
    list('1'),
    send('{oops\n'),
    send(`${change('ADDED', pod('a', '2'))}null\n`),
    send('null\n'),
    list('5'),
  ];
  const { story, asked } = await watch(defer, scripts);
  await until(signal, () => story().includes('gap closed'));
  assert.deepEqual(asked.slice(0, 5), ['list', '1', '1', '2', 'list']);
  assert.deepEqual(story().slice(1), ['a Running', 'gap', 'a Running gone unseen', 'listed ', 'gap closed']);
});

test('trouble with Events is no gap', async ({ defer, signal }) => {
  const warning = {
    ...pod('e', '6'),
    involvedObject: { kind: 'Pod', namespace: 'n', name: 'p' },
    reason: 'FailedMount',
  };
  const scripts = [list('1'), ...Object.values(EXPIRED).slice(0, 1), list('5'), send(change('ADDED', warning))];
  const { story } = await watch(defer, scripts, {}, 'events');
  await until(signal, () => story().includes('pod/n/p'));
  assert.ok(!story().includes('gap'));
});

test('an Event is held until the volumes, whose secrets it may quote, are listed', async ({ defer, signal }) => {
  const warning = { metadata: { uid: 'e', resourceVersion: '2' }, involvedObject: { kind: 'Pod', name: 'a' } };
  const { url, asked } = await apiServer(defer, 'events', [list('1'), send(change('ADDED', warning))]);
  const real = connectionTo(url);
  const ending = new AbortController();
  defer(() => (ending.abort(), real.close()));
  const get: typeof real.get = async (path, ...rest) => {
    if (path.startsWith('/api/v1/persistentvolumes'))
      await until(signal, () => asked.length > 1).then(() => sleep(100));
    return real.get(path, ...rest);
  };
  const order: string[] = [];
  await observeApi({
    api: { ...real, get },
    emit(event) {
      if (event.kind === 'warning' || (event.kind === 'listed' && event.of === 'volume')) order.push(event.kind);
    },
    now: () => performance.now(),
    signal: ending.signal,
    onFailure() {},
  });
  await until(signal, () => order.length === 2);
  assert.deepEqual(order, ['listed', 'warning']);
});

test('a first list that keeps failing is an error that names the cause', async ({ defer }) => {
  const forbidden: Script = (response) => response.writeHead(403).end('not for you');
  await assert.rejects(watch(defer, [forbidden], { firstListMs: -1 }), /pods.*403: not for you/);
});

test('a change has its version, and what a list shows has none', async ({ defer, signal }) => {
  const { story, events } = await watch(defer, [list('5', pod('a', '1')), send(change('ADDED', pod('b', '6')))]);
  await until(signal, () => story().includes('b Running'));
  assert.deepEqual(
    events.flatMap((event) => (event.kind === 'pod' ? [event.version] : [])),
    [undefined, 6],
  );
});

test('a kind is watched in beta if that is all there is, and not at all if it is not served', async ({ defer }) => {
  const missing: Script = (response) => response.writeHead(404).end();
  for (const [scripts, isListed] of [
    [[missing], true],
    [[missing, missing], false],
  ] as const) {
    const { events } = await watch(defer, [...scripts], {}, 'cronjobs');
    assert.equal(
      events.some((event) => event.kind === 'listed' && event.only === 'CronJob'),
      isListed,
    );
  }
});

test('quotas are not watched by a user who may not list them', async ({ defer }) => {
  const { events } = await watch(defer, [(response) => response.writeHead(403).end()], {}, 'resourcequotas');
  const listed = events.flatMap((event) => (event.kind === 'listed' ? event.only : []));
  assert.deepEqual([listed.includes('Job'), listed.includes('ResourceQuota')], [true, false]);
});

test.run();
