import assert from 'node:assert/strict';
import { METHODS } from '../../../../harness/judging/grid/calls.ts';
import { cellId, parseCell } from '../../../../harness/judging/grid/cell.ts';
import { cellsOf } from '../../../../harness/judging/grid/steps.ts';
import { WORKLOAD_NAMES } from '../../../../harness/judging/grid/workloads.ts';
import { AttemptQueue } from '../../../../harness/live/modes/sweep/queue.ts';
import { inSeededOrder, isInShard } from '../../../../harness/live/modes/sweep/order.ts';
import { cell, KNOWN, recorded } from '../../../judging/grid/samples.ts';
import { judgeEvents } from '../../../support/history-verdicts.ts';
import { suite } from '../../../support/test.ts';

const test = suite('sweep/queue');

const STEPS = METHODS.map((method) => ({ method, when: 'before', second: false }));
const IDS = WORKLOAD_NAMES.flatMap((workload) => cellsOf(workload, STEPS)).map(cellId);

test('the seed alone decides the order, and its first cells reach every workload', () => {
  const order = inSeededOrder(IDS, 7);
  assert.deepEqual(inSeededOrder(IDS.toReversed(), 7), order);
  assert.notDeepEqual(inSeededOrder(IDS, 8), order);
  assert.deepEqual(order.toSorted(), IDS.toSorted());
  const first = order.slice(0, WORKLOAD_NAMES.length + 1).map((id) => parseCell(id).workload);
  assert.deepEqual(new Set(first), new Set(WORKLOAD_NAMES));
});

test('each cell is in exactly one shard, and no shard is starved', () => {
  const shards = [1, 2, 3].map((index) => IDS.filter((id) => isInShard(id, { index, count: 3 })));
  assert.deepEqual(shards.flat().sort(), IDS.toSorted());
  assert.ok(shards.every(({ length }) => length > IDS.length / 5));
});

test('a resumed sweep runs what has no verdict, and never a cell that has one', () => {
  const cut = cell('partition', { verdict: 'inconclusive' });
  const queue = new AttemptQueue(recorded.cells, [cell('kill-kubelet', KNOWN), cell('restart-runtime'), cut]);
  const tasks = Array.from({ length: queue.left }, () => queue.next());
  assert.deepEqual(
    tasks.map(({ id, attempt, replaces }) => [parseCell(id).fault, attempt, replaces]),
    [
      ['restart-driver', 1, undefined],
      ['partition', 2, cut.run],
      ['transient-error', 1, undefined],
      ['final-error', 1, undefined],
    ],
  );
});

test('an attempt that proved nothing is run again even if a later one has a verdict', () => {
  const cut = cell('partition', { verdict: 'inconclusive' });
  const queue = new AttemptQueue([cut.scenario], [cut, cell('partition', { ...KNOWN, attempt: 2 })]);
  assert.deepEqual([queue.next(), queue.next()], [{ id: cut.scenario, attempt: 3, replaces: cut.run }, undefined]);
});

test('a finding is tried again, one attempt at a time, until it has come twice or three tries have failed', () => {
  const results = [cell('kill-kubelet', KNOWN)];
  const queue = new AttemptQueue([], results);
  for (const attempt of [2, 3, 4]) {
    const task = queue.repeat(results);
    assert.deepEqual([task.id, task.attempt, queue.repeat(results)], [results[0].scenario, attempt, undefined]);
    queue.done(task);
  }
  assert.equal(queue.repeat(results), undefined);
  const twice = [...results, cell('kill-kubelet', { ...KNOWN, attempt: 2 })];
  assert.equal(new AttemptQueue([], twice).repeat(twice), undefined);
});

test('an attempt gives way to a later one only if it proved nothing', () => {
  const attempts = (outcome) => {
    const begin = { t: 0, kind: 'begin', scenario: 'a/b', again: [] };
    const { results } = judgeEvents([
      { ...begin, run: 'first', attempt: 1 },
      { t: 0, kind: 'end', run: 'first', outcome },
      { ...begin, run: 'second', attempt: 2, replaces: 'first' },
      { t: 0, kind: 'end', run: 'second', outcome: 'completed' },
      { t: 0, kind: 'close' },
    ]);
    return results.map(({ attempt }) => attempt);
  };
  assert.deepEqual([attempts('failed'), attempts('completed')], [[2], [1, 2]]);
});

test.run();
