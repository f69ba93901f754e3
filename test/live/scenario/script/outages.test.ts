import assert from 'node:assert/strict';
import { Outages } from '../../../../harness/live/scenario/script/outages.ts';
import { suite } from '../../../support/test.ts';

const test = suite('outages');

test('stay below the share of unready nodes at which evictions stop', () => {
  for (const [nodes, allowed] of [
    [2, 1],
    [3, 2],
    [5, 2],
    [8, 4],
    [20, 10],
  ]) {
    const outages = new Outages(nodes);
    const ends = Array.from({ length: nodes }, (_, node) => outages.take(`node-${node}`)).filter(Boolean);
    assert.equal(ends.length, allowed, `${nodes} nodes`);
    ends[0]();
    assert.ok(outages.take(`node-${nodes - 1}`));
  }
});

test('count a node once, for as long as any of its outages lasts', () => {
  const outages = new Outages(2);
  const [first, second] = [outages.take('a'), outages.take('a')];
  first();
  assert.equal(outages.take('b'), undefined);
  second();
  assert.ok(outages.take('b'));
});

test.run();
