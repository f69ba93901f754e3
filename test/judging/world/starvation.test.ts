import assert from 'node:assert/strict';
import { Starvation } from '../../../harness/judging/world/starvation.ts';
import { suite } from '../../support/test.ts';

const test = suite('world/starvation');

function ticking(ticks: [t: number, load: number][]) {
  const starvation = new Starvation();
  for (const [t, load] of ticks) starvation.tick(t, load);
  return starvation;
}

test('a host is starved above a load of ten, or when a tick takes three seconds', () => {
  const starved = ([t, load]) =>
    ticking([
      [0, 1],
      [t, load],
    ]).since(0, t);
  assert.deepEqual(
    [
      [1000, 10],
      [1000, 10.1],
      [2999, 1],
      [3000, 1],
    ].map(starved),
    [0, 1000, 0, 3000],
  );
});

test('time with no ticks counts once it has lasted three seconds', () => {
  const starvation = ticking([[1000, 1]]);
  assert.deepEqual(
    [starvation.since(0, 3999), starvation.since(0, 4000), starvation.since(2500, 4000)],
    [0, 3000, 1500],
  );
  assert.equal(ticking([]).since(500, 1000), 500);
});

test('an unbroken stretch is kept whole, and of broken ones the last 2000', () => {
  const over = (loadAt) =>
    ticking(Array.from({ length: 5001 }, (_, second) => [second * 1000, loadAt(second)])).since(0, 5_000_000);
  assert.equal(
    over(() => 20),
    5_000_000,
  );
  assert.equal(
    over((second) => (second % 2) * 20),
    2_000_000,
  );
});

test.run();
