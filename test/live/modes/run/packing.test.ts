import assert from 'node:assert/strict';
import { inStartingOrder, workersFor } from '../../../../harness/live/modes/run/packing.ts';
import { checkScenario } from '../../../../harness/live/scenario/scenario.ts';
import { suite } from '../../../support/test.ts';

const test = suite('packing');
const item = (name, fields = {}) => ({
  scenario: checkScenario({ id: `topic/${name}`, title: name, workers: 1, run() {}, ...fields }),
});

test('the longest start first, after those that must be alone, unless these are slow', () => {
  const items = [
    item('slow-alone', { disturbs: 'cluster', tags: ['slow'] }),
    item('quick'),
    item('long', { usualSeconds: 90 }),
    item('slow', { tags: ['slow'] }),
    item('alone', { disturbs: 'cluster' }),
  ];
  assert.deepEqual(
    inStartingOrder(items).map(({ scenario }) => scenario.title),
    ['alone', 'slow', 'long', 'quick', 'slow-alone'],
  );
});

test('boots no more workers than can be used at once', () => {
  const pairs = (count) => Array.from({ length: count }, () => item('pair', { workers: 2, disturbs: 1 }));
  assert.equal(workersFor(pairs(3)), 4);
  assert.equal(workersFor(pairs(30)), 8);
  assert.equal(workersFor(pairs(30), 1), 2);
  assert.equal(workersFor([item('alone', { workers: 3, disturbs: 'cluster' })]), 3);
});

test.run();
