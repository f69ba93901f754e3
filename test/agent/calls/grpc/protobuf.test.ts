import assert from 'node:assert/strict';
import fc from 'fast-check';
import { mapAt, numberAt, stringAt, withField } from '../../../../harness/agent/calls/grpc/protobuf.ts';
import { failure, statusOf, unframe } from '../../../../harness/agent/calls/grpc/reply.ts';
import { suite } from '../../../support/test.ts';
import { V1 } from '../support/runtime.ts';

const test = suite('protobuf');
const SEEDED = { seed: 1, numRuns: 500 };
const text = fc.string({ unit: 'binary', minLength: 1, maxLength: 200, size: 'max' });
const int64 = fc.maxSafeInteger().filter((value) => value !== 0);

test('reads what protobufjs writes', () => {
  const property = fc.property(text, int64, (id, timeout) => {
    const stop = V1.StopContainer!.requestSerialize({ container_id: id, timeout });
    assert.deepEqual([stringAt(stop, [1]), numberAt(stop, [2]), stringAt(stop, [9, 9])], [id, timeout, '']);
    const list = V1.ListContainers!.responseSerialize({ containers: [{ labels: { key: id } }] });
    assert.equal(stringAt(list, [1, 8, 2]), id);
  });
  fc.assert(property, SEEDED);
});

test('protobufjs reads what it rewrites, with the other fields unchanged', () => {
  const { requestSerialize: write, requestDeserialize: read } = V1.StopContainer!;
  const property = fc.property(text, text, int64, int64, (id, newId, timeout, newTimeout) => {
    const message = write({ container_id: id, timeout });
    assert.deepEqual(read(withField(message, [1], newId)), { container_id: newId, timeout });
    assert.deepEqual(read(withField(message, [2], newTimeout)), { container_id: id, timeout: newTimeout });
  });
  fc.assert(property, SEEDED);
});

test('a rewrite reaches every element of a list', () => {
  const { responseSerialize: write, responseDeserialize: read } = V1.ListContainers!;
  const rewritten = withField(write({ containers: [{ id: 'a', state: 2 }, { id: 'b' }] }), [1, 6], 1);
  assert.deepEqual(read(rewritten), { containers: ['a', 'b'].map((id) => ({ id, state: 1 })) });
});

test('arbitrary bytes give a value or a RangeError', () => {
  const readers: ((bytes: Buffer) => unknown)[] = [
    (bytes) => stringAt(bytes, [1, 1]),
    (bytes) => numberAt(bytes, [2]),
    (bytes) => mapAt(bytes, 1),
    (bytes) => withField(bytes, [1, 2], 'x'),
    unframe,
  ];
  const byte = fc.oneof(fc.nat(255), fc.constantFrom(0, 1, 2, 0x0a, 0x10, 0xff));
  const property = fc.property(fc.array(byte), fc.constantFrom(...readers), (bytes, read) => {
    try {
      read(Buffer.from(bytes));
    } catch (error) {
      assert.ok(error instanceof RangeError);
    }
  });
  fc.assert(property, { ...SEEDED, numRuns: 3000 });
  assert.throws(() => stringAt(Buffer.from([0x0a, 5, 0x61]), [1]), /past the end/);
});

test('a list with too many elements is refused', () => {
  assert.throws(() => mapAt(Buffer.alloc(2 * 100_001, Buffer.from([0x0a, 0])), 1), /over 100000 fields/);
});

test('any status message survives its header', () => {
  fc.assert(
    fc.property(text, (message) => statusOf(failure('Internal', message)).message === message),
    SEEDED,
  );
});

test.run();
