import assert from 'node:assert/strict';
import type { Untimed } from '../../../../harness/history/events.ts';
import { parsePlan, planId, recordOf, type Plan } from '../../../../harness/judging/grid/plan/plan.ts';
import { chooseFinding, isSameFinding, originsOf } from '../../../../harness/live/modes/shrink/findings.ts';
import { smallestPlan } from '../../../../harness/live/modes/shrink/smallest.ts';
import { recordOfFault, recordOfRecipe } from '../../../../harness/live/modes/soak/records.ts';
import { cell, KNOWN, UNNAMED } from '../../../judging/grid/samples.ts';
import { result, violation } from '../../../judging/report/samples.ts';
import { suite } from '../../../support/test.ts';

const test = suite('shrinking');
const LARGE = parsePlan(
  'sweep/sidecar/after-node-stage-volume/partition/running/busy-global-mount/running/evict/before-node-unstage-volume/kill-kubelet/other-node',
);
const hasBoth = ({ faults }: Plan) =>
  ['busy-global-mount', 'kill-kubelet'].every((name) => faults.some(({ action }) => action === name));

const historyOf = (events: Untimed[]) => ({
  header: { startedAt: new Date(0).toISOString() },
  async *batches() {
    yield events.map((event, index) => ({ t: index * 1000, ...event }));
  },
});

test('drops all that the finding does without, though every other run misses it', async () => {
  let runs = 0;
  const { plan, hits, runs: total } = await smallestPlan([LARGE], async (each) => hasBoth(each) && ++runs % 2 === 0);
  assert.equal(
    planId(plan),
    'sweep/filesystem/running/busy-global-mount/running/delete/before-node-unstage-volume/kill-kubelet/no-successor',
  );
  assert.ok(total === 5 && hits > 1 && hits < 4);
});

test('gives nothing for a finding that does not come again', async () => {
  let runs = 0;
  assert.deepEqual([await smallestPlan([LARGE], async () => ++runs < 0), runs], [undefined, 3]);
});

test('another mechanism, or another clause with none, is another finding', () => {
  const [named, unnamed] = [
    violation({ mechanism: 'a', clause: 'x' }),
    violation({ mechanism: undefined, clause: 'x' }),
  ];
  assert.deepEqual(
    [{ ...named, clause: 'y' }, { ...named, mechanism: 'b' }, unnamed].map((each) => isSameFinding(named, each)),
    [true, false, false],
  );
  assert.deepEqual(
    [unnamed, { ...unnamed, clause: 'y' }, named].map((each) => isSameFinding(unnamed, each)),
    [true, false, false],
  );
});

test("takes the gravest finding unless one is named, and its plan from the history or a cell's id", async () => {
  const deep = result({ scenario: planId(LARGE), run: 'deep', ...UNNAMED });
  const results = [cell('kill-kubelet', KNOWN), deep];
  const history = historyOf([{ kind: 'plan', run: 'deep', ...recordOf(LARGE) }]);
  assert.deepEqual(await originsOf(chooseFinding('out', results, undefined), history), [LARGE]);
  const [ofCell] = await originsOf(chooseFinding('out', results, KNOWN.violations[0].mechanism), history);
  assert.equal(planId(ofCell), 'sweep/block/running/delete/before-node-unstage-volume/kill-kubelet/other-node');
  assert.throws(() => chooseFinding('out', results, 'other'), /out has no finding "other". It has rwo-single-mount/);
  assert.throws(() => chooseFinding('out', [result({})], undefined), /out has no finding to shrink/);
});

test("puts a soak's faults on the pod's node at the steps that it had reached", async () => {
  const fault = (name: string, node: string): Untimed[] => [
    { kind: 'plan', run: 'soak', ...recordOfFault({ at: 0, name, worker: 0, holdMs: 1000 }, node) },
    { kind: 'fault', stage: 'begun', id: name, name, node, detail: name },
  ];
  const pod = (more = {}) => ({
    kind: 'pod',
    pod: { uid: 'u', namespace: 'soak-1', name: 'set-0', node: 'worker', claims: ['lun'], ...more },
  });
  const call = (method: string, code?: string) => ({ kind: 'call', node: 'worker', method, code, volume: 'lun' });
  const workloads = [{ kind: 'job' }, { kind: 'stateful-set', volume: 'block', workers: [0], stubborn: false }];
  const history = historyOf([
    ...fault('restart-runtime', 'worker'),
    { kind: 'plan', run: 'soak', namespace: 'soak-1', ...recordOfRecipe({ workloads, ending: 'whole' }) },
    { kind: 'volume', volume: { name: 'lun', claim: 'soak-1/lun' } },
    pod(),
    { ...call('StartContainer', 'OK'), pod: 'u' },
    ...fault('stop-driver', 'worker'),
    ...fault('partition', 'worker2'),
    pod({ deletionGrace: 10 }),
    call('NodeUnstageVolume'),
    ...fault('kill-kubelet', 'worker'),
    { kind: 'namespace', namespace: { name: 'soak-1' }, gone: true },
    ...fault('pause-kubelet', 'worker'),
  ]);
  const found = (object: string) => {
    const violations = [violation({ objects: [object], at: new Date(14_000).toISOString() })];
    return originsOf(chooseFinding('out', [result({ scenario: 'soak', soak: {}, violations })], undefined), history);
  };
  assert.deepEqual((await found('pv/lun')).map(planId), [
    'sweep/block/running/restart-driver/running/delete/before-node-unstage-volume/kill-kubelet/other-node',
  ]);
  await assert.rejects(found('node/worker'), /about no pod of the soak's recorded plan. Replay it with/);
});

test.run();
