import assert from 'node:assert/strict';
import { Conditions } from '../../../harness/judging/world/conditions.ts';
import { suite } from '../../support/test.ts';

const test = suite('world/conditions');

const NAME = 'partition';

test('a condition that never held has no times', () => {
  const conditions = new Conditions();
  for (const other of [() => {}, () => conditions.touch('api-down', 5)]) {
    other();
    conditions.set(NAME, 'a', false, 5);
    conditions.retract(NAME, 'a');
    assert.deepEqual(
      ['until', 'from', 'lastBegan', 'unprovokedFor'].map((asked) => conditions[asked](NAME)),
      [-Infinity, -Infinity, -Infinity, 0],
    );
  }
});

test('it holds from its first cause until its last has ended', () => {
  const conditions = new Conditions();
  conditions.set(NAME, 'a', true, 1);
  conditions.set(NAME, 'b', true, 2);
  conditions.set(NAME, 'a', false, 3);
  assert.equal(conditions.until(NAME), Infinity);
  conditions.set(NAME, 'b', false, 4);
  conditions.set(NAME, 'b', false, 5);
  conditions.touch(NAME, 4);
  assert.deepEqual([conditions.from(NAME), conditions.lastBegan(NAME), conditions.until(NAME)], [1, 1, 4]);
});

test('a cause that is retracted never held', () => {
  const conditions = new Conditions();
  conditions.set(NAME, 'a', true, 1);
  conditions.retract(NAME, 'a');
  assert.equal(conditions.until(NAME), -Infinity);
});

test("an episode goes on across a break of up to Kubernetes' longest back-off and a status period", () => {
  const after = (ms) => {
    const conditions = new Conditions();
    for (const t of [1000, 1000 + ms]) conditions.touch(NAME, t);
    return [conditions.from(NAME), conditions.lastBegan(NAME), conditions.unprovokedFor(NAME)];
  };
  assert.deepEqual(after(132_000), [1000, 133_000, 132_000]);
  assert.deepEqual(after(132_001), [133_001, 133_001, 0]);
});

test('it is unprovoked from the last time that a fault provoked it', () => {
  const conditions = new Conditions();
  for (const t of [10, 20, 30, 45]) conditions.touch(NAME, t, t === 20);
  assert.equal(conditions.unprovokedFor(NAME), 25);
});

test.run();
