import assert from 'node:assert/strict';
import { once } from 'node:events';
import { createRequire } from 'node:module';
import { connect } from 'node:net';
import { mock } from 'node:test';
import fc from 'fast-check';
import { createAuthorityMender } from '../../../../harness/agent/calls/grpc/authority.ts';
import { field } from '../../../../harness/agent/calls/grpc/protobuf.ts';
import { frame as grpcFrame } from '../../../../harness/agent/calls/grpc/reply.ts';
import { suite } from '../../../support/test.ts';
import { damagedBytes, SEEDED } from '../../damage.ts';
import { until } from '../support/agent.ts';
import { startProxied } from '../support/runtime.ts';

const hpack = createRequire(import.meta.url)('hpack.js');
const test = suite('authority');
const TABLE = { table: { maxSize: 4096 } };
const [DATA, HEADERS, SETTINGS, CONTINUATION] = [0, 1, 4, 9];
const [END_STREAM, END_HEADERS, PADDED, PRIORITY] = [1, 4, 8, 32];
const PREFACE = Buffer.from('PRI * HTTP/2.0\r\n\r\nSM\r\n\r\n');

function frame(type: number, flags: number, stream: number, payload: Buffer = Buffer.alloc(0)) {
  const head = Buffer.from([0, 0, 0, type, flags, 0, 0, 0, stream]);
  head.writeUIntBE(payload.length, 0, 3);
  return Buffer.concat([head, payload]);
}

const toList = (headers: Record<string, string>) => Object.entries(headers).map(([name, value]) => ({ name, value }));

/** Compresses as Go does, with Huffman codes and a table that spans the connection. */
function createEncoder() {
  const compressor = hpack.compressor.create(TABLE);
  return (headers: Record<string, string>): Buffer => (compressor.write(toList(headers)), compressor.read());
}

const STOP_HEADERS = { ':method': 'POST', ':scheme': 'http', ':path': '/runtime.v1.RuntimeService/StopContainer' };
const STOP = Buffer.concat([
  frame(HEADERS, END_HEADERS, 1, createEncoder()(STOP_HEADERS)),
  frame(DATA, END_STREAM, 1, grpcFrame(field(1, 'c'))),
]);

function headersIn(bytes: Buffer) {
  const decompressor = hpack.decompressor.create(TABLE);
  const fragments = [];
  for (let at = PREFACE.length; at < bytes.length; at += 9 + bytes.readUIntBE(at, 3)) {
    assert.ok(bytes.readUIntBE(at, 3) <= 16_384);
    if (bytes[at + 3] !== DATA) fragments.push(bytes.subarray(at + 9, at + 9 + bytes.readUIntBE(at, 3)));
  }
  decompressor.write(Buffer.concat(fragments));
  decompressor.execute();
  const headers = [];
  for (let next = decompressor.read(); next; next = decompressor.read()) {
    headers.push({ name: next.name, value: next.value });
  }
  return headers;
}

test('all three sockets answer a client whose authority is a path, or empty', async (context) => {
  const { agent } = await startProxied(context);
  const calls = [
    [agent.proxySocket, '/runtime.v1alpha2.RuntimeService/Version', 'echoed'],
    [agent.registration, '/pluginregistration.Registration/GetInfo', 'CSIPlugin'],
    [agent.endpoint, '/csi.v1.Node/NodeGetInfo', 'worker'],
  ] as const;
  for (const [path, method, expected] of calls) {
    const socket = connect(path);
    context.defer(() => socket.destroy());
    let received = '';
    socket.on('data', (chunk) => (received += chunk.toString('latin1')));
    socket.write(Buffer.concat([PREFACE, frame(SETTINGS, 0, 0)]));
    const encode = createEncoder();
    for (const [index, authority] of [path, path, `unix://${path}`, ''].entries()) {
      const pseudo = { ':method': 'POST', ':scheme': 'http', ':path': method, ':authority': authority };
      const block = encode({ ...pseudo, 'content-type': 'application/grpc', te: 'trailers' });
      socket.write(frame(HEADERS, END_HEADERS, 2 * index + 1, block));
      socket.write(frame(DATA, END_STREAM, 2 * index + 1, grpcFrame(field(1, 'echoed'))));
    }
    await until(() => received.split(expected).length === 5);
  }
});

test('changes the authority alone, however the bytes are padded, continued and cut', () => {
  const request = fc.record({
    value: fc.oneof(fc.string({ maxLength: 300, size: 'max' }), fc.constant('a'.repeat(17_000))),
    padding: fc.nat(20),
    split: fc.nat(40),
  });
  const property = fc.property(
    fc.array(request, { maxLength: 5 }),
    fc.integer({ min: 1, max: 99 }),
    (requests, cut) => {
      const encode = createEncoder();
      const frames = requests.flatMap(({ value, padding, split }, index) => {
        const block = encode({ ':authority': '/run/x.sock', ':method': 'POST', note: value });
        const first = Buffer.from([padding, 0, 0, 0, 0, 0, ...block.subarray(0, split), ...Buffer.alloc(padding)]);
        return [
          frame(HEADERS, PADDED | PRIORITY, 2 * index + 1, first),
          frame(CONTINUATION, END_HEADERS, 2 * index + 1, block.subarray(split)),
          frame(DATA, END_STREAM, 2 * index + 1, Buffer.from('body')),
        ];
      });
      const sent = Buffer.concat([PREFACE, ...frames]);
      const mend = createAuthorityMender();
      const pieces = [];
      for (let at = 0; at < sent.length; at += cut) pieces.push(mend(sent.subarray(at, at + cut)));
      assert.deepEqual(
        headersIn(Buffer.concat(pieces)),
        requests.flatMap(({ value }) => toList({ ':authority': 'localhost', ':method': 'POST', note: value })),
      );
    },
  );
  fc.assert(property, { seed: 1, numRuns: 50 });
});

test('malformed frames cost only their own connection', async (context) => {
  const { agent, kubelet } = await startProxied(context);
  const logged = mock.method(console, 'error', () => {});
  context.defer(() => logged.mock.restore());
  const anyFrame = fc
    .tuple(fc.constantFrom(DATA, HEADERS, HEADERS, 3, CONTINUATION), fc.nat(63), fc.nat(3), fc.uint8Array())
    .map(([type, flags, stream, payload]) => frame(type, flags, stream, Buffer.from(payload)));
  const damaged = fc.oneof(
    fc.array(anyFrame),
    damagedBytes(STOP).map((bytes) => [bytes]),
  );
  for (const frames of fc.sample(damaged, { seed: 1, numRuns: 400 })) {
    const socket = connect(agent.proxySocket).on('error', () => {});
    socket.resume().end(Buffer.concat([PREFACE, frame(SETTINGS, 0, 0), ...frames]));
    await once(socket, 'close').catch(() => {});
  }
  assert.equal((await kubelet.call('Version')).code, 'OK');
  assert.match(String(logged.mock.calls[0]?.arguments), /broke the rules of HTTP\/2: \w/);
  const count = (stage: string) => agent.events.filter((event) => event.stage === stage).length;
  await until(() => count('end') === count('begin'));
});

test('damaged headers are mended or refused with a reason', () => {
  const property = fc.property(damagedBytes(STOP), (bytes) => {
    try {
      createAuthorityMender()(Buffer.concat([PREFACE, bytes]));
    } catch (error) {
      assert.ok(error instanceof Error && !(error instanceof TypeError) && error.message, String(error));
    }
  });
  fc.assert(property, SEEDED);
});

test('headers can neither go on nor expand without bound', () => {
  const mend = (...frames: Buffer[]) => createAuthorityMender()(Buffer.concat([PREFACE, ...frames]));
  const endless = Array<Buffer>(5).fill(frame(CONTINUATION, 0, 1, Buffer.alloc(16_384)));
  assert.throws(() => mend(frame(HEADERS, 0, 1), ...endless), /too large/);
  const NEWEST_ENTRY = 0x80 | 62;
  const block = Buffer.concat([createEncoder()({ note: 'x'.repeat(4000) }), Buffer.alloc(1000, NEWEST_ENTRY)]);
  assert.throws(() => mend(frame(HEADERS, END_HEADERS, 1, block)), /expands to/);
});

test.run();
