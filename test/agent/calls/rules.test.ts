import assert from 'node:assert/strict';
import { connect } from 'node:http2';
import { connect as connectSocket } from 'node:net';
import * as grpc from '@grpc/grpc-js';
import { field } from '../../../harness/agent/calls/grpc/protobuf.ts';
import { frame } from '../../../harness/agent/calls/grpc/reply.ts';
import type { CallAction, CallRule } from '../../../harness/agent/protocol.ts';
import { suite } from '../../support/test.ts';
import { until } from './support/agent.ts';
import type { Message } from './support/peer.ts';
import { startProxied } from './support/runtime.ts';

const test = suite('call rules');
const A = { container_id: 'c-a', timeout: 30 };
const pod = { namespace: 'ns', name: 'a' };
const NOT_FOUND = { do: 'answer', code: 'NotFound' } as const;
const rule = (when: CallRule['when'], action: CallAction, more?: Partial<CallRule>): CallRule => ({
  id: 'f1',
  methods: ['StopContainer'],
  when,
  action,
  ...more,
});

test('a rule armed before its pod exists catches that pod alone, so many times', async (context) => {
  const { agent, kubelet, createPod, stops } = await startProxied(context);
  await agent.arm(rule('before', NOT_FOUND, { pod, times: 1 }));
  for (const name of ['a', 'b']) await createPod(name);
  assert.equal((await kubelet.call('StopContainer', { container_id: 'c-b' })).code, 'OK');
  assert.equal((await kubelet.call('StopContainer', { container_id: 'unknown' })).code, 'OK');
  const { code, details } = await kubelet.call('StopContainer', A);
  assert.deepEqual([code, details, stops.length], ['NOT_FOUND', 'kube-teardown fault f1', 2]);
  assert.deepEqual(agent.recorded('StopContainer', 'stage', 'rule', 'code', 'effect').slice(4), [
    'begin - - -',
    'caught f1 - -',
    'end f1 NotFound false',
  ]);
  assert.equal((await kubelet.call('StopContainer', A)).code, 'OK');
});

test('a caught call says how long it may be kept waiting', async (context) => {
  const { agent, kubelet } = await startProxied(context);
  for (const action of [NOT_FOUND, { do: 'delay', ms: 5 }, { do: 'hold' }] as const) {
    await agent.arm(rule('before', action));
    const answered = kubelet.call('StopContainer', A);
    if (action.do === 'hold') {
      await until(() => agent.events.at(-1)?.stage === 'caught');
      await agent.disarm({});
    }
    await answered;
  }
  const caught = agent.recorded('StopContainer', 'stage', 'heldMs').filter((line) => line.startsWith('caught'));
  assert.deepEqual(caught, ['caught 0', 'caught 5', 'caught -']);
});

test('an answer after the call hides its effect from the caller, but not from the history', async (context) => {
  const { agent, kubelet, stops } = await startProxied(context);
  await agent.arm(rule('after', NOT_FOUND));
  assert.equal((await kubelet.call('StopContainer', A)).code, 'NOT_FOUND');
  assert.deepEqual(stops, [A]);
  assert.equal(agent.recorded('StopContainer', 'code', 'effect').at(-1), 'NotFound true');
});

test('a call that failed by itself is not caught after, and wakes nothing', async (context) => {
  const { agent, kubelet } = await startProxied(context, {
    StopContainer: (_: unknown, done: grpc.sendUnaryData<Message>) => done({ code: grpc.status.INTERNAL }),
  });
  await agent.arm(rule('after', NOT_FOUND));
  await agent.arm(rule('before', NOT_FOUND, { id: 'f2', methods: ['Version'], following: 'StopContainer' }));
  assert.equal((await kubelet.call('StopContainer', A)).code, 'INTERNAL');
  assert.equal((await kubelet.call('Version')).code, 'OK');
});

test('any unary call can be caught, and OK is an empty message', async (context) => {
  const { agent, kubelet } = await startProxied(context);
  await agent.arm(rule('before', { do: 'answer', code: 'OK' }, { methods: ['Version'] }));
  assert.deepEqual((await kubelet.call('Version', { version: 'x' })).response, {});
  assert.deepEqual(agent.recorded('Version', 'stage'), ['caught', 'end']);
});

test('a dormant rule wakes after a call for its own pod', async (context) => {
  const { agent, kubelet, createPod } = await startProxied(context);
  for (const name of ['a', 'b']) await createPod(name);
  await agent.arm(rule('before', NOT_FOUND, { methods: ['ContainerStatus'], pod, following: 'StopContainer' }));
  await kubelet.call('StopContainer', { container_id: 'c-b' });
  assert.equal((await kubelet.call('ContainerStatus', A)).code, 'OK');
  await kubelet.call('StopContainer', A);
  assert.equal((await kubelet.call('ContainerStatus', A)).code, 'NOT_FOUND');
});

for (const action of [{ do: 'hold' }, { do: 'delay', ms: 3_600_000 }] as const) {
  test(`a ${action.do} ends when its own rule is disarmed`, async (context) => {
    const { agent, kubelet, stops } = await startProxied(context);
    await agent.arm(rule('before', action));
    const call = kubelet.call('StopContainer', A);
    await until(() => agent.events.length === 2);
    await agent.disarm({ id: 'another' });
    await kubelet.call('Version');
    assert.deepEqual(stops, []);
    await agent.disarm({ id: 'f1' });
    assert.deepEqual([(await call).code, stops], ['OK', [A]]);
  });
}

test('a held call whose caller was killed is never forwarded', async (context) => {
  const { agent, kubelet, stops } = await startProxied(context);
  await agent.arm(rule('before', { do: 'hold' }));
  const socket = connectSocket(agent.proxySocket);
  const session = connect('http://localhost', { createConnection: () => socket }).on('error', () => {});
  const request = session.request({ ':method': 'POST', ':path': '/runtime.v1.RuntimeService/StopContainer' });
  request.on('error', () => {}).end(frame(field(1, 'c-a')));
  await until(() => agent.events.length === 2);
  socket.destroy();
  await until(() => agent.events.length === 3);
  await agent.disarm({});
  await kubelet.call('Version');
  assert.deepEqual(stops, []);
  assert.equal(agent.recorded('StopContainer', 'code', 'effect').at(-1), 'Canceled false');
});

test('rules apply in turn: a delay, then a rewrite of the request', async (context) => {
  const { agent, kubelet, stops } = await startProxied(context);
  await agent.arm(rule('before', { do: 'delay', ms: 5 }));
  await agent.arm(rule('before', { do: 'rewrite', field: [2], value: 600 }, { id: 'f2' }));
  await kubelet.call('StopContainer', A);
  assert.deepEqual(stops, [{ ...A, timeout: 600 }]);
  assert.deepEqual(agent.recorded('StopContainer', 'rule'), ['-', 'f1', 'f2', 'f2']);
});

test('a rewrite after the call changes one field of the response', async (context) => {
  const { agent, kubelet } = await startProxied(context);
  await agent.arm(rule('after', { do: 'rewrite', field: [1, 7], value: -1 }, { methods: ['ContainerStatus'] }));
  const { response } = await kubelet.call('ContainerStatus', A);
  assert.deepEqual(response, { status: { id: 'c-a', state: 1, exit_code: -1 } });
});

test('a rule that could not work is refused with the reason', async (context) => {
  const { agent } = await startProxied(context);
  const refused = (bad: CallRule, reason: RegExp) => assert.rejects(agent.arm(bad), reason);
  await refused(rule('before', NOT_FOUND, { methods: [] }), /f1: it names no method/);
  await refused(rule('before', NOT_FOUND, { methods: ['GetContainerEvents'] }), /streaming/);
  await refused(rule('before', NOT_FOUND, { times: 0 }), /times/);
  await refused(rule('before', { do: 'delay', ms: -1 }), /delay/);
  await refused(rule('before', { do: 'rewrite', field: [], value: 1 }), /field numbers/);
  await refused(rule('before', { do: 'rewrite', field: [1], value: 0.5 }), /whole number/);
});

test.run();
