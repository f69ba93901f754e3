import assert from 'node:assert/strict';
import { statSync } from 'node:fs';
import { deviceNumber } from '../../harness/agent/device-number.ts';
import { suite } from '../support/test.ts';

const test = suite('device numbers');

test('a device is split into its major and minor, which may each pass a byte', () => {
  assert.equal(deviceNumber(statSync('/dev/null', { bigint: true }).rdev), '1:3');
  assert.deepEqual([0x703n, 0x10072cn, 0x10301n].map(deviceNumber), ['7:3', '7:300', '259:1']);
});

test.run();
