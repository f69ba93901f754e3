// People replay findings by their seeds. The digests are of what version 0.1.0 gives.
import assert from 'node:assert/strict';
import { createHash } from 'node:crypto';
import { METHODS } from '../../../harness/judging/grid/calls.ts';
import { cellId, MOMENTS } from '../../../harness/judging/grid/cell.ts';
import { cellsOf } from '../../../harness/judging/grid/steps.ts';
import { WORKLOAD_NAMES } from '../../../harness/judging/grid/workloads.ts';
import { faultsBetween, recipesFor } from '../../../harness/live/modes/soak/plan.ts';
import { inSeededOrder } from '../../../harness/live/modes/sweep/order.ts';
import { suite } from '../../support/test.ts';

const test = suite('released seeds');
const SEEDS = [0, 1, 7, 2 ** 40];
const DAY = 86_400_000;
const digestOf = (draw: (seed: number) => unknown) =>
  createHash('sha256')
    .update(JSON.stringify(SEEDS.map(draw)))
    .digest('hex')
    .slice(0, 16);

test("give the soak's faults", () => {
  const plans = (faults: 'safe' | 'all') =>
    digestOf((seed) => [2, 5].map((workers) => [...faultsBetween({ seed, faults, workers }, 0, DAY)]));
  assert.deepEqual([plans('safe'), plans('all')], ['2eab123158d9a2fe', '93fddb83f3d1849f']);
});

test("give the soak's work", () => {
  const work = digestOf((seed) => {
    const recipeAt = recipesFor({ seed, faults: 'safe', workers: 3 });
    return Array.from({ length: 200 }, (_, index) => recipeAt(index * 7000));
  });
  assert.equal(work, '732102e53994d6a0');
});

test("give the sweep's cells and their order", () => {
  const steps = METHODS.flatMap((method) => MOMENTS.map((when) => ({ method, when, second: false })));
  const ids = WORKLOAD_NAMES.flatMap((workload) => cellsOf(workload, steps)).map(cellId);
  assert.equal(
    digestOf((seed) => inSeededOrder(ids, seed)),
    '9f500e01b5b092b6',
  );
});

test.run();
