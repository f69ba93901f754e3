import assert from 'node:assert/strict';
import { expectFor } from '../../../harness/live/scenario/expect.ts';
import { Namespace } from '../../../harness/live/scenario/namespace.ts';
import { suite } from '../../support/test.ts';
import { mockCluster } from './mock-cluster.ts';

const test = suite('expect');

test('waits for its seconds and no longer, and a condition that throws convicts nobody', async ({ defer }) => {
  const { script, emit, observed } = mockCluster(defer);
  const { world, judge } = observed.recorder;
  emit({ kind: 'begin', run: 'run-1', scenario: 'test/one', attempt: 1, again: [] });
  const expect = expectFor(new Namespace(script(), 'one'));
  const after =
    (ms: number, from = world.now) =>
    async () =>
      world.now >= from + ms;
  assert.equal(await expect('soon', after(8000), { seconds: 10 }), true);
  await assert.rejects(
    expect('broken', () => Promise.reject(new Error('a typo'))),
    /a typo/,
  );
  assert.equal(judge.soFar('run-1')!.verdict, 'passed');
  assert.equal(await expect('late', after(15_000), { seconds: 10 }), false);
  assert.equal(await expect('a value', false), false);
  const { verdict, violations } = judge.soFar('run-1')!;
  assert.deepEqual([verdict, ...violations.map(({ clause }) => clause)], ['violated', 'late', 'a value']);
});

test.run();
