import assert from 'node:assert/strict';
import fc from 'fast-check';
import { encodeHeaders, HeaderDecoder } from '../../../../harness/agent/calls/grpc/headers.ts';
import { suite } from '../../../support/test.ts';
import { damagedBytes, SEEDED } from '../../damage.ts';
import { createEncoder, decodeWithLibrary } from '../support/http2.ts';

const test = suite('header blocks');
const name = fc.constantFrom(':path', 'content-type', 'grpc-timeout', 'note');
const value = fc.oneof(fc.constantFrom('', '/a/b', 'application/grpc'), fc.string({ maxLength: 400, size: 'max' }));
const headers = fc.array(fc.tuple(name, value), { minLength: 1 });

test('reads what hpack.js writes, as its table fills and turns over', () => {
  const property = fc.property(fc.array(headers), (blocks) => {
    const [encode, decoder] = [createEncoder(), new HeaderDecoder()];
    for (const block of blocks) assert.deepEqual(decoder.decode(encode(block)), block);
  });
  fc.assert(property, { ...SEEDED, numRuns: 60 });
});

test('hpack.js reads what it writes', () => {
  const property = fc.property(headers, (block) => assert.deepEqual(decodeWithLibrary(encodeHeaders(block)), block));
  fc.assert(property, { ...SEEDED, numRuns: 200 });
});

test('a damaged block gives headers or a reason', () => {
  const block = createEncoder()(Object.entries({ ':method': 'POST', ':path': '/a.B/C', 'grpc-timeout': '119999m' }));
  const property = fc.property(fc.oneof(damagedBytes(block), fc.uint8Array()), (bytes) => {
    try {
      new HeaderDecoder().decode(Buffer.from(bytes));
    } catch (error) {
      assert.match(String(error), /^RangeError: Malformed headers: /);
    }
  });
  fc.assert(property, { ...SEEDED, numRuns: 3000 });
});

test('a short block cannot expand without bound', () => {
  const NEWEST_ENTRY = 0x80 | 62;
  const block = Buffer.concat([createEncoder()([['note', 'x'.repeat(4000)]]), Buffer.alloc(1000, NEWEST_ENTRY)]);
  assert.throws(() => new HeaderDecoder().decode(block), /expand to over/);
});

test.run();
