import assert from 'node:assert/strict';
import { once } from 'node:events';
import { createServer } from 'node:net';
import type * as grpc from '@grpc/grpc-js';
import fc from 'fast-check';
import {
  encodeFrame as frame,
  FLAG,
  frameReader,
  PREFACE,
  TYPE,
  uint32,
} from '../../../../harness/agent/calls/grpc/frames.ts';
import { encodeHeaders } from '../../../../harness/agent/calls/grpc/headers.ts';
import { EMPTY, field } from '../../../../harness/agent/calls/grpc/protobuf.ts';
import { frame as message } from '../../../../harness/agent/calls/grpc/reply.ts';
import { suite } from '../../../support/test.ts';
import { damagedBytes, SEEDED } from '../../damage.ts';
import { startAgent, until } from '../support/agent.ts';
import { createEncoder, dialRaw, requestHeaders } from '../support/http2.ts';
import { dial, type Message } from '../support/peer.ts';
import { startProxied, unary, V1 } from '../support/runtime.ts';

const test = suite('HTTP/2 connections');
const GREETING = Buffer.concat([PREFACE, frame(TYPE.settings, 0, 0, EMPTY)]);
const VERSION = '/runtime.v1.RuntimeService/Version';
const STOP = '/runtime.v1.RuntimeService/StopContainer';
const opening = (id: number, path: string) =>
  frame(TYPE.headers, FLAG.endHeaders, id, encodeHeaders(requestHeaders(path)));
const ending = (id: number, text: string) => frame(TYPE.data, FLAG.endStream, id, message(field(1, text)));
const anyFrames = fc
  .array(fc.tuple(fc.nat(10), fc.nat(63), fc.nat(3), fc.uint8Array({ maxLength: 12 })))
  .map((all) => Buffer.concat(all.map(([type, flags, id, payload]) => frame(type, flags, id, Buffer.from(payload)))));

test('all three sockets answer a client whose authority is a path, or empty', async (context) => {
  const { agent } = await startProxied(context);
  const calls = [
    [agent.proxySocket, '/runtime.v1alpha2.RuntimeService/Version', 'echoed'],
    [agent.registration, '/pluginregistration.Registration/GetInfo', 'CSIPlugin'],
    [agent.endpoint, '/csi.v1.Node/NodeGetInfo', 'worker'],
  ] as const;
  for (const [path, method, expected] of calls) {
    const { send, bytesOf } = dialRaw(context.defer, path);
    const encode = createEncoder();
    send(GREETING);
    for (const [index, authority] of [path, path, `unix://${path}`, ''].entries()) {
      const id = 2 * index + 1;
      send(frame(TYPE.headers, FLAG.endHeaders, id, encode(requestHeaders(method, authority))), ending(id, 'echoed'));
    }
    await until(() => String(bytesOf(TYPE.data)).split(expected).length === 5);
  }
});

test('frames are the same however they are padded, continued and cut', () => {
  const request = fc.record({
    text: fc.string({ maxLength: 60, size: 'max' }),
    padding: fc.nat(20),
    split: fc.nat(40),
  });
  const property = fc.property(fc.array(request), fc.integer({ min: 1, max: 99 }), (requests, cut) => {
    const frames = requests.flatMap(({ text, padding, split }) => {
      const padded = (bytes: string) => Buffer.from(String.fromCharCode(padding) + bytes + '\0'.repeat(padding));
      return [
        frame(TYPE.headers, FLAG.padded | FLAG.priority, 1, padded(`\0\0\0\0\0${text.slice(0, split)}`)),
        frame(TYPE.continuation, FLAG.endHeaders, 1, Buffer.from(text.slice(split))),
        frame(TYPE.data, FLAG.padded, 1, padded(text)),
      ];
    });
    const sent = Buffer.concat([PREFACE, ...frames]);
    const payloads: string[] = [];
    const read = frameReader(PREFACE, ({ payload }) => payloads.push(String(payload)));
    for (let at = 0; at < sent.length; at += cut) read(sent.subarray(at, at + cut));
    assert.deepEqual(
      payloads,
      requests.flatMap(({ text }) => [text, text]),
    );
  });
  fc.assert(property, { ...SEEDED, numRuns: 200 });
});

test("it sends no more than the caller's windows allow, and the rest when they open", async (context) => {
  const { agent } = await startProxied(context, { Version: unary(() => ({ version: 'x'.repeat(100_000) })) });
  const { send, received, bytesOf } = dialRaw(context.defer, agent.proxySocket);
  const windowOf = (bytes: number) => frame(TYPE.settings, 0, 0, Buffer.concat([Buffer.from([0, 4]), uint32(bytes)]));
  async function expectAfter(sent: Buffer, bytes: number) {
    const pongs = received(TYPE.ping).length;
    send(sent);
    await until(() => bytesOf(TYPE.data).length >= bytes);
    send(frame(TYPE.ping, 0, 0, Buffer.alloc(8)));
    await until(() => received(TYPE.ping).length > pongs);
    assert.equal(bytesOf(TYPE.data).length, bytes);
  }
  await expectAfter(Buffer.concat([PREFACE, windowOf(10), opening(1, VERSION), ending(1, '')]), 10);
  await expectAfter(frame(TYPE.window, 0, 1, uint32(5)), 15);
  await expectAfter(windowOf(1 << 20), 65_535);
  await expectAfter(frame(TYPE.window, 0, 0, uint32(1 << 20)), 100_009);
  await until(() => received(TYPE.headers).length === 2);
});

test('many calls at once each get their own answer, with headers of any length', async (context) => {
  const details = 'x'.repeat(40_000);
  const { kubelet } = await startProxied(context, {
    RemoveContainer: (_: unknown, done: grpc.sendUnaryData<Message>) => done({ code: 5, details }),
  });
  const versions = Array.from({ length: 100 }, (_, index) => `${index} `.repeat(10_000));
  const answers = await Promise.all(versions.map((version) => kubelet.call('Version', { version })));
  assert.ok(answers.every(({ response }, index) => response?.version === versions[index]));
  assert.equal((await kubelet.call('RemoveContainer')).details, details);
});

test('a runtime that is going away finishes its calls, and the next one gets the rest', async (context) => {
  const waiting: grpc.sendUnaryData<Message>[] = [];
  const { kubelet, runtime, startRuntime } = await startProxied(context, {
    RemoveContainer: (_: unknown, done: grpc.sendUnaryData<Message>) => waiting.push(done),
  });
  const removal = kubelet.call('RemoveContainer');
  await until(() => waiting.length);
  const ended = new Promise((resolve) => runtime.tryShutdown(resolve));
  while ((await kubelet.call('Version')).code === 'OK');
  waiting[0]!(null, {});
  assert.equal((await removal).code, 'OK');
  await ended;
  await startRuntime();
  assert.equal((await kubelet.call('Version')).code, 'OK');
});

test('a peer that breaks the protocol is told why', async (context) => {
  const { agent } = await startProxied(context);
  const endless = Array<Buffer>(64).fill(frame(TYPE.continuation, 0, 1, Buffer.alloc(16_384)));
  const cases: [Buffer[], RegExp][] = [
    [[Buffer.from('GET / HTTP/1.1\r\n')], /does not speak HTTP\/2/],
    [[GREETING, frame(TYPE.data, 0, 1, Buffer.alloc(16_385))], /16385 bytes, over 16384/],
    [[GREETING, frame(TYPE.ping, 0, 0, EMPTY)], /cannot have 0 bytes/],
    [[GREETING, frame(TYPE.headers, 0, 1, EMPTY), ...endless], /Headers take over/],
  ];
  for (const [pieces, reason] of cases) {
    const { send, closed, bytesOf } = dialRaw(context.defer, agent.proxySocket);
    send(...pieces);
    await closed;
    assert.match(String(bytesOf(TYPE.goAway)), reason);
  }
});

test('a message that is too large, and a call too many, are refused', async (context) => {
  const { agent, kubelet, stops } = await startProxied(context);
  const { code, details } = await kubelet.call('StopContainer', { container_id: 'x'.repeat(33 << 20) });
  assert.deepEqual([code, stops], ['RESOURCE_EXHAUSTED', []]);
  assert.match(details ?? '', /no message over 33554432 bytes/);
  const { send, received } = dialRaw(context.defer, agent.proxySocket);
  send(GREETING, ...Array.from({ length: 10_001 }, (_, index) => opening(2 * index + 1, STOP)));
  await until(() => received(TYPE.reset).length);
  assert.equal(received(TYPE.reset)[0]?.stream, 20_001);
});

test("a caller's damaged frames cost only its own connection", async (context) => {
  const { agent, kubelet } = await startProxied(context);
  const calls = Buffer.concat([opening(1, VERSION), opening(3, STOP), ending(1, 'a'), ending(3, 'b')]);
  const damaged = fc.oneof(
    damagedBytes(calls),
    anyFrames.map((frames) => Buffer.concat([opening(1, STOP), frames])),
  );
  for (const bytes of fc.sample(damaged, { seed: 1, numRuns: 400 })) {
    const { socket, closed } = dialRaw(context.defer, agent.proxySocket);
    socket.end(Buffer.concat([GREETING, bytes]));
    await closed;
  }
  assert.equal((await kubelet.call('Version')).code, 'OK');
  const count = (stage: string) => agent.events.filter((event) => event.stage === stage).length;
  assert.ok(count('begin') > 0);
  assert.equal(count('end'), count('begin'));
});

test("whatever the runtime sends, each call's record has an end", async ({ defer, folder }) => {
  const agent = await startAgent(defer, await folder());
  const answer = Buffer.concat([
    frame(TYPE.headers, FLAG.endHeaders, 1, encodeHeaders([[':status', '200']])),
    frame(TYPE.data, 0, 1, message(field(1, 'sandbox'))),
    frame(TYPE.headers, FLAG.endHeaders | FLAG.endStream, 1, encodeHeaders([['grpc-status', '0']])),
  ]);
  const answers = fc.sample(fc.oneof(damagedBytes(answer), anyFrames), { seed: 1, numRuns: 200 });
  let next = 0;
  const runtime = createServer((socket) =>
    socket
      .on('error', () => {})
      .resume()
      .end(answers[next++] ?? EMPTY),
  );
  await once(runtime.listen(agent.runtimeSocket), 'listening');
  defer(() => runtime.close());
  const kubelet = dial(defer, agent.proxySocket, V1);
  let calls = 0;
  for (; next < answers.length; calls++) await kubelet.call('RunPodSandbox');
  await until(() => agent.events.length === 2 * calls);
});

test.run();
