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
    assert.deepEqual([conditions.until(NAME), conditions.episode(NAME)], [-Infinity, undefined]);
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
  const { from, lasted, until } = conditions.episode(NAME);
  assert.deepEqual([from, lasted, until], [1, 3, 4]);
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
    for (const t of [1000, 1000 + ms]) conditions.touch(NAME, t, false);
    const { from, lasted, unprovoked } = conditions.episode(NAME);
    return [from, lasted, unprovoked];
  };
  assert.deepEqual(after(132_000), [133_000, 132_000, 132_000]);
  assert.deepEqual(after(132_001), [133_001, 0, 0]);
});

test('it is unprovoked from the last time that a fault provoked it', () => {
  const conditions = new Conditions();
  for (const t of [10, 20, 30, 45]) conditions.touch(NAME, t, t === 20);
  assert.equal(conditions.episode(NAME).unprovoked, 25);
});

test('an episode that had ended is not undone by a cause that is retracted', () => {
  const conditions = new Conditions();
  conditions.touch(NAME, 1);
  conditions.set(NAME, 'a', true, 5);
  conditions.retract(NAME, 'a');
  conditions.set('api-down', 'a', true, 1);
  conditions.set('api-down', 'b', true, 1);
  conditions.retract('api-down', 'a');
  assert.deepEqual([conditions.until(NAME), conditions.until('api-down')], [1, Infinity]);
});

test.run();
