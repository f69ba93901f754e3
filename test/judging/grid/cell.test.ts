import assert from 'node:assert/strict';
import { METHODS } from '../../../harness/judging/grid/calls.ts';
import { cellId, FAULT_NAMES, MOMENTS, parseCell } from '../../../harness/judging/grid/cell.ts';
import { whyLeftOut } from '../../../harness/judging/grid/left-out.ts';
import { cellsOf, stepsIn } from '../../../harness/judging/grid/steps.ts';
import { WORKLOAD_NAMES } from '../../../harness/judging/grid/workloads.ts';
import { suite } from '../../support/test.ts';

const test = suite('grid/cell');

const EVERY_STEP = METHODS.flatMap((method) =>
  MOMENTS.flatMap((when) => [false, true].map((second) => ({ method, when, second }))),
);
const ended = (method, fields = {}) => ({ t: 0, kind: 'call', stage: 'end', code: 'OK', method, ...fields });

test("a cell's id gives the cell back, and no two share one", () => {
  const cells = WORKLOAD_NAMES.flatMap((workload) => cellsOf(workload, EVERY_STEP));
  assert.deepEqual(cells.map(cellId).map(parseCell), cells);
  assert.equal(new Set(cells.map(cellId)).size, cells.length);
});

test('the steps are the calls that were made, in their order, without repeats or failures', () => {
  const steps = stepsIn([
    ended('StopContainer', { container: 'main' }),
    ended('StopContainer', { container: 'sidecar' }),
    ended('StopPodSandbox', { container: 'sandbox', stage: 'begin' }),
    ended('NodeUnpublishVolume', { pod: 'a' }),
    ended('StopPodSandbox', { container: 'sandbox' }),
    ended('StopPodSandbox', { container: 'sandbox' }),
    ended('NodeUnstageVolume', { code: 'Aborted' }),
    ended('ContainerStatus', { container: 'main' }),
  ]);
  assert.deepEqual(
    steps.filter(({ when }) => when === 'after').map(({ method, second }) => [method, second]),
    [
      ['StopContainer', false],
      ['StopContainer', true],
      ['NodeUnpublishVolume', false],
      ['StopPodSandbox', false],
    ],
  );
  assert.equal(steps.length, 8);
});

test('these are the only answers that are given in place of a call that took effect, or of one about what exists', () => {
  const allowed = (fault, when) =>
    METHODS.filter(
      (method) =>
        !whyLeftOut({ workload: 'filesystem', step: { method, when, second: false }, fault, successor: 'other-node' }),
    );
  assert.deepEqual(allowed('not-found', 'before'), []);
  assert.deepEqual(allowed('not-found', 'after'), ['StopContainer']);
  assert.deepEqual(allowed('final-error', 'after'), [
    'NodeUnpublishVolume',
    'NodeUnstageVolume',
    'ControllerUnpublishVolume',
  ]);
  assert.deepEqual(allowed('final-error', 'before'), METHODS);
  assert.deepEqual(allowed('transient-error', 'after'), METHODS);
});

test('every fault has a cell, and every workload', () => {
  assert.deepEqual(new Set(cellsOf('filesystem', EVERY_STEP).map(({ fault }) => fault)), new Set(FAULT_NAMES));
  for (const workload of WORKLOAD_NAMES) assert.ok(cellsOf(workload, EVERY_STEP).length > 0, workload);
});

test.run();
