import assert from 'node:assert/strict';
import { shorten } from '../../harness/agent/shorten.ts';
import { suite } from '../support/test.ts';

const test = suite('shorten');

test('a text that fits is kept whole, and a longer one loses its middle', () => {
  const limits = { longest: 6, tail: 2 };
  assert.equal(shorten('abcdef', limits), 'abcdef');
  assert.equal(shorten('abcdefg', limits), 'abc…fg');
});

test.run();
