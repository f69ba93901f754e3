import assert from 'node:assert/strict';
import type { Untimed } from '../../../../harness/history/events.ts';
import { parsePlan, planId, recordOf, type Plan } from '../../../../harness/judging/grid/plan/plan.ts';
import { chooseFinding, isSameFinding, originsOf } from '../../../../harness/live/modes/shrink/findings.ts';
import { runShrink } from '../../../../harness/live/modes/shrink/shrink.ts';
import { smallestPlan } from '../../../../harness/live/modes/shrink/smallest.ts';
import { recordOfFault, recordOfRecipe } from '../../../../harness/live/modes/soak/records.ts';
import { cell, KNOWN, UNNAMED } from '../../../judging/grid/samples.ts';
import { result, violation } from '../../../judging/report/samples.ts';
import { suite } from '../../../support/test.ts';
import { quietSession, standIn } from '../../session/stand-in.ts';

const test = suite('shrinking');
const LARGE = parsePlan(
  'sweep/sidecar/after-node-stage-volume/partition/running/busy-global-mount/running/evict/before-node-unstage-volume/kill-kubelet/other-node',
);
const SHRINKING = {
  wanted: violation({}),
  origins: [LARGE],
  workers: 2,
  again: ['shrink', 'deep', '--out', 'small.ts'],
};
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
  const { smallest } = await smallestPlan([LARGE], async (each) =>
    hasBoth(each) && ++runs % 2 === 0 ? 'hit' : 'miss',
  );
  const { plan, hits, runs: total } = smallest;
  assert.equal(
    planId(plan),
    'sweep/filesystem/running/busy-global-mount/running/delete/before-node-unstage-volume/kill-kubelet/no-successor',
  );
  assert.ok(total === 5 && hits > 1 && hits < 4);
});

test('starts from the origin that shows it most often', async () => {
  const seldom = parsePlan('sweep/filesystem/running/delete/before-node-unstage-volume/kill-kubelet/no-successor');
  let runs = 0;
  const { smallest } = await smallestPlan([seldom, LARGE], async (each) =>
    each === LARGE || (each === seldom && ++runs === 1) ? 'hit' : 'miss',
  );
  assert.deepEqual(smallest, { plan: LARGE, hits: 5, runs: 5 });
});

test('gives nothing for a finding that does not come again', async () => {
  assert.deepEqual(await smallestPlan([LARGE], async () => 'miss'), { originRuns: 3, errors: [] });
});

test('a run with no evidence is tried once more, and is not counted', async () => {
  let runs = 0;
  const never = await smallestPlan([LARGE], async () => (runs++, 'none'));
  assert.deepEqual([never.originRuns, runs], [0, 6]);
  const answers = ['none', 'none', 'hit', 'none', 'miss'];
  const { smallest } = await smallestPlan([LARGE], async () => answers.shift() ?? 'none');
  assert.deepEqual(smallest, { plan: LARGE, hits: 1, runs: 2 });
});

test('an error leaves the smallest so far, with its own count', async () => {
  const error = new Error('too few workers');
  for (const [good, faults, count] of [
    [1, 3, 1],
    [3, 3, 3],
    [5, 2, 2],
  ]) {
    let runs = 0;
    const { smallest, errors } = await smallestPlan([LARGE], async () =>
      ++runs > good ? Promise.reject(error) : 'hit',
    );
    assert.deepEqual([smallest.plan.faults.length, smallest.hits, smallest.runs], [faults, count, count]);
    assert.equal(errors[0], error);
  }
});

test('says why a skipped run is not counted', async (context) => {
  const { provider, cluster } = await standIn(context);
  cluster.kubernetes = 'v1.28.0';
  const told = [];
  const shrinking = { ...SHRINKING, conclude: async (shrunk) => void told.push(shrunk) };
  const { printed } = await quietSession(context, {}, (session) => runShrink(session, provider, shrinking));
  assert.deepEqual(told, [{ originRuns: 0, errors: [] }]);
  assert.equal(printed.match(/is not counted: it needs Kubernetes 1.29/g)?.length, 6);
});

test("after an early stop its command has none of the cluster's flags", async (context) => {
  const provider = { flags: ['--k8s', '1.34.3'], start: () => Promise.reject(new Error('no room')) };
  const { results } = await quietSession(context, {}, (session) => runShrink(session, provider, SHRINKING));
  assert.equal(results.find(({ run }) => run === 'shrink').again, 'kube-teardown shrink deep --out small.ts');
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
  const call = (method: string, code?: string) => ({ kind: 'call', node: 'worker', method, code, volume: 'pvc-1' });
  const workloads = [{ kind: 'job' }, { kind: 'stateful-set', volume: 'block', workers: [0], stubborn: false }];
  const history = historyOf([
    ...fault('restart-runtime', 'worker'),
    { kind: 'plan', run: 'soak', namespace: 'soak-1', ...recordOfRecipe({ workloads, ending: 'whole' }) },
    { kind: 'volume', volume: { name: 'pvc-1', claim: 'soak-1/lun' } },
    { kind: 'volume', volume: { name: 'pvc-2', claim: 'soak-1/other' } },
    pod(),
    // For the pod that had the volume before.
    call('ControllerUnpublishVolume', 'OK'),
    { ...call('StartContainer', 'OK'), pod: 'u' },
    ...fault('stop-driver', 'worker'),
    ...fault('partition', 'worker2'),
    pod({ deletionGrace: 10 }),
    call('NodeUnstageVolume'),
    { ...call('ControllerUnpublishVolume', 'OK'), volume: 'pvc-2' },
    ...fault('kill-kubelet', 'worker'),
    { kind: 'namespace', namespace: { name: 'soak-1' }, gone: true },
    ...fault('pause-kubelet', 'worker'),
  ]);
  const found = (object: string) => {
    const violations = [violation({ objects: [object], at: new Date(17_000).toISOString() })];
    return originsOf(chooseFinding('out', [result({ scenario: 'soak', soak: {}, violations })], undefined), history);
  };
  assert.deepEqual((await found('pv/pvc-1')).map(planId), [
    'sweep/block/running/restart-driver/running/delete/before-node-unstage-volume/kill-kubelet/other-node',
  ]);
  await assert.rejects(found('node/worker'), /about no pod of the soak's recorded plan. Replay it with/);
});

test.run();
