import assert from 'node:assert/strict';
import { once } from 'node:events';
import * as grpc from '@grpc/grpc-js';
import { suite } from '../../../support/test.ts';
import { startAgent, until } from '../support/agent.ts';
import { dial, type Message } from '../support/peer.ts';
import { startProxied, unary, V1, V1ALPHA2 } from '../support/runtime.ts';

type Unary = grpc.ServerUnaryCall<Message, Message>;
type Events = grpc.ServerWritableStream<Message, Message>;

const test = suite('CRI proxy');
/** One that the proxy relays as bytes, and one that it reads. */
const BOTH_WAYS = ['Version', 'StopContainer'];

test('records the calls that change a pod, and no others', async (context) => {
  const { agent, kubelet, createPod } = await startProxied(context);
  await createPod('a');
  await kubelet.call('Version');
  await kubelet.call('ContainerStatus', { container_id: 'c-a' });
  await kubelet.call('StopContainer', { container_id: 'c-a', timeout: 30 });
  await kubelet.call('StopPodSandbox', { pod_sandbox_id: 's-a' });
  const fields = ['stage', 'pod', 'container', 'timeout', 'code', 'effect'] as const;
  assert.deepEqual(agent.recorded('RunPodSandbox', ...fields), ['begin u-a - - - -', 'end u-a s-a - OK true']);
  assert.deepEqual(agent.recorded('CreateContainer', ...fields), ['begin u-a - - - -', 'end u-a c-a - OK true']);
  assert.deepEqual(agent.recorded('StopContainer', ...fields), ['begin u-a c-a 30 - -', 'end u-a c-a 30 OK true']);
  assert.deepEqual(agent.recorded('StopPodSandbox', 'pod'), ['u-a', 'u-a']);
  assert.equal(agent.events.length, 8);
  assert.equal(new Set(agent.events.map(({ id }) => id)).size, 4);
});

test('serves v1alpha2 too, and records short ids', async (context) => {
  const { agent } = await startProxied(context);
  const old = dial(context.defer, agent.proxySocket, V1ALPHA2);
  assert.deepEqual((await old.call('Version', { version: 'old' })).response, { version: 'old' });
  assert.equal((await old.call('StopContainer', { container_id: 'f'.repeat(64) })).code, 'OK');
  assert.deepEqual(agent.recorded('StopContainer', 'container', 'timeout'), Array(2).fill(`${'f'.repeat(13)} 0`));
});

test('carries 16 MiB both ways', async (context) => {
  const { kubelet } = await startProxied(context, {
    ExecSync: unary(({ cmd }) => ({ stdout: Buffer.from((cmd as string[])[0]!) })),
  });
  const large = '0123456789abcdef'.repeat(1 << 20);
  const [relayed, read] = await Promise.all([
    kubelet.call('Version', { version: large }),
    kubelet.call('ExecSync', { cmd: [large] }),
  ]);
  assert.ok(relayed.response?.version === large);
  assert.ok(Buffer.from(large).equals(read.response?.stdout as Buffer));
});

test('refuses a message that is too large to read, either way', async (context) => {
  const { kubelet, stops } = await startProxied(context, {
    ExecSync: unary(() => ({ stdout: Buffer.alloc(33 << 20) })),
  });
  const request = await kubelet.call('StopContainer', { container_id: 'x'.repeat(33 << 20) });
  const response = await kubelet.call('ExecSync');
  assert.deepEqual([request.code, response.code, stops], ['RESOURCE_EXHAUSTED', 'RESOURCE_EXHAUSTED', []]);
  assert.match(request.details ?? '', /no message over 33554432 bytes/);
});

test('passes on metadata, deadlines and errors, with or without headers before them', async (context) => {
  const details = `100% gone: ü ${'x'.repeat(400)} the cause`;
  const refuse = (call: Unary, done: grpc.sendUnaryData<Message>) => {
    if (call.metadata.get('headers')[0] === 'true') call.sendMetadata(new grpc.Metadata());
    const metadata = new grpc.Metadata();
    metadata.set('deadline', String(Number.isFinite(Number(call.getDeadline()))));
    done({ code: grpc.status.NOT_FOUND, details, metadata });
  };
  const { agent, kubelet, createPod } = await startProxied(context, { Version: refuse, ContainerStatus: refuse });
  await createPod('a');
  for (const method of ['Version', 'ContainerStatus']) {
    for (const headers of ['true', 'false']) {
      const metadata = new grpc.Metadata();
      metadata.set('headers', headers);
      const result = await kubelet.call(method, { container_id: 'c-a' }, { deadline: Date.now() + 60_000 }, metadata);
      assert.deepEqual(
        [result.code, result.details, result.trailers?.get('deadline')],
        ['NOT_FOUND', details, ['true']],
      );
    }
  }
  assert.deepEqual(agent.recorded('Version'), []);
  assert.deepEqual(agent.recorded('ContainerStatus', 'stage', 'pod', 'code'), Array(2).fill('end u-a NotFound'));
  const { message = '' } = agent.events.at(-1)!;
  assert.match(message, /^100% gone: ü x+…x+ the cause$/);
  assert.ok(message.length < 300);
});

test('streams messages as they come, both ways', async (context) => {
  const { kubelet } = await startProxied(context, {
    Echo: (call: grpc.ServerDuplexStream<Message, Message>) => call.pipe(call),
  });
  const chat = kubelet.chat('Echo');
  for (const version of ['one', 'two']) {
    chat.write({ version });
    assert.deepEqual(await once(chat, 'data'), [{ version }]);
  }
  const [{ code }] = await once(chat.end(), 'status');
  assert.equal(code, grpc.status.OK);
});

test('cancels at the runtime what the caller cancels', async (context) => {
  const received: Unary[] = [];
  const hang = (call: Unary) => received.push(call);
  const { agent, kubelet } = await startProxied(context, { Version: hang, StopContainer: hang });
  for (const method of BOTH_WAYS) {
    const call = kubelet.call(method);
    await until(() => received.length > 0);
    call.cancel();
    await until(() => received[0]!.cancelled);
    received.pop();
  }
  await until(() => agent.events.length === 2);
  assert.deepEqual(agent.recorded('StopContainer', 'code', 'effect'), ['- -', 'Canceled -']);
});

test('answers Unavailable while the runtime is down, and recovers with it', async (context) => {
  let hanging = 0;
  const { agent, kubelet, runtime, startRuntime } = await startProxied(context, {
    RemoveContainer: () => hanging++,
    GetContainerEvents: (call: Events) => call.write({ container_id: 'c' }),
  });
  const watch = kubelet.watch('GetContainerEvents');
  await once(watch, 'data');
  const broken = once(watch, 'error');
  const removal = kubelet.call('RemoveContainer');
  await until(() => hanging);
  runtime.forceShutdown();
  assert.equal((await removal).code, 'UNAVAILABLE');
  assert.equal((await broken)[0].code, grpc.status.UNAVAILABLE);
  assert.equal(agent.events.at(-1)?.effect, undefined);
  for (const method of BOTH_WAYS) assert.equal((await kubelet.call(method)).code, 'UNAVAILABLE');
  assert.equal(agent.events.at(-1)?.effect, false);
  await startRuntime();
  for (const method of BOTH_WAYS) assert.equal((await kubelet.call(method)).code, 'OK');
});

test('passes a streamed list on piece by piece, and learns the pods in all of them', async (context) => {
  const pieces = ['a', 'b'].map((name) => ({
    containers: [{ id: `c-${name}`, labels: { 'io.kubernetes.pod.uid': `u-${name}` } }],
  }));
  const { agent, kubelet } = await startProxied(context, {
    StreamContainers: (call: Events) => (pieces.forEach((piece) => call.write(piece)), call.end()),
  });
  const received: Message[] = [];
  await once(
    kubelet.watch('StreamContainers').on('data', (piece) => received.push(piece)),
    'end',
  );
  assert.deepEqual(
    received.map(({ containers }) => containers[0].id),
    ['c-a', 'c-b'],
  );
  for (const id of ['c-a', 'c-b']) await kubelet.call('StopContainer', { container_id: id });
  assert.deepEqual(agent.recorded('StopContainer', 'pod'), ['u-a', 'u-a', 'u-b', 'u-b']);
});

test('after a restart, learns the pods from lists and repeats no call id', async (context) => {
  const labels = { 'io.kubernetes.pod.uid': 'u-a', 'io.kubernetes.pod.namespace': 'ns', 'io.kubernetes.pod.name': 'a' };
  const first = await startProxied(context, {
    ListContainers: unary(() => ({ containers: [{ id: 'c-a', labels }] })),
    ListPodSandbox: unary(() => ({ items: [{ id: 's-a', metadata: { uid: 'u-a', namespace: 'ns', name: 'a' } }] })),
  });
  for (const name of ['a', 'b']) await first.createPod(name);
  await first.agent.close();
  const agent = await startAgent(context.defer, first.root);
  const kubelet = dial(context.defer, agent.proxySocket, V1);
  await kubelet.call('ListPodSandbox');
  await kubelet.call('ListContainers', { filter: {} });
  const methods = ['StopContainer', 'StopPodSandbox', 'ListContainers'];
  const action = { do: 'answer', code: 'Aborted' } as const;
  await agent.arm({ id: 'f', methods, pod: { namespace: 'ns', name: 'a' }, when: 'before', action });
  assert.equal((await kubelet.call('StopContainer', { container_id: 'c-a' })).code, 'ABORTED');
  assert.equal((await kubelet.call('StopPodSandbox', { pod_sandbox_id: 's-a' })).code, 'ABORTED');
  assert.equal((await kubelet.call('ListContainers', { filter: { label_selector: labels } })).code, 'ABORTED');
  assert.equal((await kubelet.call('ListContainers')).code, 'OK');
  assert.ok(agent.events.every(({ id, pod }) => pod === 'u-a' && first.agent.events.every((old) => old.id !== id)));
});

test.run();
