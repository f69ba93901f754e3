import assert from 'node:assert/strict';
import fc from 'fast-check';
import { parseDuration, parseOffset, parseSize } from '../../harness/input/duration.ts';
import { spelledDuration } from '../../harness/judging/judge/span.ts';
import { suite } from '../support/test.ts';

const test = suite('durations and sizes');

test('reads durations', () => {
  assert.deepEqual(
    ['45s', '90m', '1h30m', '1.5h', '7d', ' 1d2h3m4s '].map(parseDuration),
    [45_000, 5_400_000, 5_400_000, 5_400_000, 604_800_000, 93_784_000],
  );
  assert.deepEqual(['0', '0s'].map(parseOffset), [0, 0]);
});

test('refuses what it would have to guess at', () => {
  for (const text of ['', '60', '1,5h', '1h3x', '30m1h', '1h1h', '-5m', '5M', '1e3s', 'h', '0s', '100ms', '301d'])
    assert.throws(() => parseDuration(text), /Expected/, text);
});

test('reads back any duration that a replay command spells', () => {
  const readsBack = (ms: number) => parseOffset(spelledDuration(ms)) === ms;
  fc.assert(fc.property(fc.integer({ min: 0, max: 300 * 86_400_000 }), readsBack), { seed: 1 });
});

test('reads sizes, and refuses one with no unit', () => {
  assert.deepEqual(['20G', '1.5k', '500MB', '2GiB', '1Mi'].map(parseSize), [
    20 * 2 ** 30,
    1536,
    500 * 2 ** 20,
    2 ** 31,
    2 ** 20,
  ]);
  for (const text of ['', '20', '0G', '-1G', '1,5G', '3X', '99999999T'])
    assert.throws(() => parseSize(text), /Expected/, text);
});

test.run();
