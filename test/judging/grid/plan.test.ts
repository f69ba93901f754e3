import assert from 'node:assert/strict';
import { METHODS } from '../../../harness/judging/grid/calls.ts';
import { MOMENTS } from '../../../harness/judging/grid/cell.ts';
import { findingsIn } from '../../../harness/judging/grid/findings.ts';
import { gridsOf, outsideGrids } from '../../../harness/judging/grid/grid.ts';
import { whyPlanIsLeftOut } from '../../../harness/judging/grid/plan/left-out.ts';
import { isPlanId, parsePlan, planInRecord, planOfCell, recordOf } from '../../../harness/judging/grid/plan/plan.ts';
import { needsOf, scriptOf } from '../../../harness/judging/grid/plan/script.ts';
import { sourceOf } from '../../../harness/judging/grid/plan/source.ts';
import { corpusOf, stateOf } from '../../../harness/judging/grid/states.ts';
import { cellsOf } from '../../../harness/judging/grid/steps.ts';
import { WORKLOAD_NAMES } from '../../../harness/judging/grid/workloads.ts';
import { draftsFor } from '../../../harness/judging/report/drafts.ts';
import { formatSummary } from '../../../harness/judging/report/terminal.ts';
import { apply } from '../../../harness/judging/world/apply.ts';
import { World } from '../../../harness/judging/world/world.ts';
import { suite } from '../../support/test.ts';
import { result } from '../report/samples.ts';
import { KNOWN, UNNAMED } from './samples.ts';

const test = suite('grid/plan');
const STAGE = 'after-node-stage-volume';
const UNCERTAIN_STAGE = `filesystem/${STAGE}/lasting-error/${STAGE}/failing-driver/${STAGE}/delete/no-successor`;
const plan = (id: string) => parsePlan(`sweep/${id}`);
const callsOf = (id: string) => scriptOf(plan(id)).map(({ call }) => call);
const ran = (id: string, fields = {}) => result({ scenario: `sweep/${id}`, run: 'sweep-1', ...fields });

test('a cell is a plan, and a plan comes back from its record', () => {
  const steps = METHODS.flatMap((method) => MOMENTS.map((when) => ({ method, when, second: false })));
  const plans = WORKLOAD_NAMES.flatMap((workload) => cellsOf(workload, steps)).map(planOfCell);
  for (const each of [...plans, plan(UNCERTAIN_STAGE)]) assert.deepEqual(planInRecord(recordOf(each)), each);
  assert.deepEqual(plans.map(whyPlanIsLeftOut).filter(Boolean), []);
  assert.ok(!isPlanId(`sweep/filesystem/${STAGE}/force-delete/other-node`));
  assert.ok(isPlanId(`sweep/filesystem/${STAGE}/delete/other-node`));
});

test('a bad id is refused for its cause', () => {
  for (const [id, message] of Object.entries({
    'filesystem/running/kill-kublet/running/delete/other-node': /no fault or ending "kill-kublet".*kill-kubelet/,
    'filesystem/running/kill-kubelet/running/partition/other-node': /Expected a plan with an ending/,
    'filesystem/running/delete/running/evict/other-node': /two endings/,
    'filesystem/running/delete/running/kill-kubelet/other-node': /In order it is .*kill-kubelet\/running\/delete/,
    'filesystem/running/delete/before-stop-container/evict/other-node': /no fault of a teardown "evict"/,
    'constructor/running/delete/other-node': /no workload "constructor"/,
  }))
    assert.throws(() => plan(id), message);
});

test('a plan is left out if the injector would be to blame, and its near miss is not', () => {
  const repeated = (call: string) =>
    `filesystem/running/kill-kubelet/before-repeated-${call}/lasting-final-error/before-repeated-${call}/delete/other-node`;
  for (const [refused, allowed] of [
    [repeated('node-stage-volume'), repeated('node-publish-volume')],
    [UNCERTAIN_STAGE.replace('lasting-error', 'lasting-final-error'), UNCERTAIN_STAGE],
    ['block/running/power-cut/running/delete/other-node', 'filesystem/running/power-cut/running/delete/other-node'],
    [
      'filesystem/running/lose-mounts/running/delete/no-successor',
      'filesystem/running/lose-mounts/running/force-delete/no-successor',
    ],
    [
      `filesystem/${STAGE}/delete/before-stop-container/kill-kubelet/other-node`,
      `filesystem/${STAGE}/delete/before-node-unstage-volume/kill-kubelet/other-node`,
    ],
    ['power-cut', 'kill-sandbox'].map((fault) => `filesystem/running/${fault}/running/graceful-shutdown/other-node`),
    ...['kill-sandbox', 'reboot'].map((fault) =>
      ['once', 'filesystem'].map((pod) => `${pod}/running/${fault}/running/scheduler-preemption/no-successor`),
    ),
  ]) {
    assert.ok(whyPlanIsLeftOut(plan(refused)), refused);
    assert.equal(whyPlanIsLeftOut(plan(allowed)), undefined);
  }
});

test('a fault is healed before the first wait that it would hold up, and no sooner', () => {
  const isBefore = (id: string, first: string, second: string) => {
    const calls = callsOf(id);
    assert.ok(
      calls.includes(first) && calls.indexOf(first) < calls.indexOf(second),
      `${first}, ${second}: ${calls.join()}`,
    );
  };
  isBefore(`filesystem/${STAGE}/lasting-error/running/delete/other-node`, 'failingStage.heal', 'writer.runsOrEnds');
  isBefore(`filesystem/${STAGE}/lasting-error/${STAGE}/delete/other-node`, 'writer.settled', 'failingStage.heal');
  isBefore(
    'filesystem/before-node-stage-volume/stop-kubelet/before-node-stage-volume/delete/other-node',
    'stopKubelet.heal',
    'writer.settled',
  );
  isBefore(
    'filesystem/running/delete/after-node-unpublish-volume/lasting-error/other-node',
    'failingUnpublish.heal',
    'writer.settled',
  );
  const cni = 'filesystem/before-run-pod-sandbox/failing-cni-add/before-run-pod-sandbox/failing-cni-del';
  isBefore(`${cni}/running/delete/other-node`, 'failingCniDel.heal', 'writer.runsOrEnds');
  isBefore(`${cni}/before-run-pod-sandbox/delete/other-node`, 'writer.delete', 'failingCniDel.heal');
  isBefore(`${cni}/before-run-pod-sandbox/delete/other-node`, 'failingCniDel.caught', 'writer.delete');
  const busy = 'filesystem/running/stop-kubelet/running/busy-global-mount/running/delete/other-node';
  isBefore(busy, 'writer.delete', 'stopKubelet.heal');
  isBefore(busy, 'stopKubelet.heal', 'busyGlobalMount.refusedAnUnmount');
  isBefore(busy, 'busyGlobalMount.heal', 'successor.settled');
});

test('a pod that a fault has force-deleted is not awaited to finish', () => {
  const waits = (fault: string) =>
    callsOf(`filesystem/running/kubelet-preemption/before-stop-container/${fault}/no-successor`).includes(
      'writer.finished',
    );
  assert.deepEqual([waits('force-delete'), waits('kill-kubelet')], [false, true]);
});

test('each of two power cuts has its own name, and is healed at once', () => {
  const twice = plan('filesystem/running/power-cut/running/delete/before-node-unstage-volume/power-cut/no-successor');
  const cuts = sourceOf(twice, { id: 'a/b' }).matchAll(/const (\w+) = await faults.killNode\(node\);\s+await \1.heal/g);
  assert.equal(new Set([...cuts].map(([, name]) => name)).size, 2);
});

test('only a plan that reaches all of its node has it to itself', () => {
  assert.equal(needsOf(plan(`filesystem/${STAGE}/lasting-error/running/delete/other-node`)).disturbs, 0);
  assert.equal(needsOf(plan('filesystem/running/taint/other-node')).disturbs, 1);
  assert.equal(needsOf(plan(UNCERTAIN_STAGE)).disturbs, 1);
});

test('a plan with two faults is a scenario of at most 25 lines', () => {
  const source = sourceOf(plan(UNCERTAIN_STAGE), { id: 'shrunk/stage', comment: 'It showed it.' });
  assert.ok(source.trimEnd().split('\n').length <= 25, source);
  assert.match(source, /volume, when: 'after', action: \{ do: 'answer', code: 'Unavailable' \} \}\);\n/);
});

test('a state tells a lost answer from a failed call, and has no names', () => {
  const world = new World('v1.34.3');
  const after = (code: string, effect: boolean) => {
    apply(world, {
      t: 0,
      kind: 'call',
      api: 'cri',
      node: 'worker',
      id: '1',
      pod: 'uid',
      method: 'StopContainer',
      stage: 'end',
      code,
      effect,
    });
    return stateOf(world, world.pod('uid'));
  };
  assert.deepEqual(
    [after('Unavailable', true), after('Unavailable', false), after('OK', true)],
    ['StopContainer:lost', 'StopContainer:failed', ''],
  );
});

test('the corpus has the plans that reached a new state', () => {
  const results = [['a', 'b', 'a'], ['b'], ['b', 'c']].map((states) => result({ states }));
  const { corpus, visits } = corpusOf(results);
  assert.deepEqual([corpus, Object.fromEntries(visits)], [[results[0], results[2]], { a: 1, b: 3, c: 1 }]);
});

test('plans that break one clause are one finding just if they share a fault', () => {
  const results = [
    ran('filesystem/running/delete-claim/running/kill-kubelet/running/delete/no-successor', UNNAMED),
    ran('block/running/delete-claim/running/evict/no-successor', UNNAMED),
    ran('filesystem/running/partition/running/delete/other-node', UNNAMED),
    ran(UNCERTAIN_STAGE, KNOWN),
  ];
  assert.deepEqual(
    findingsIn(results).map(({ id, cells }) => [id.replace(/.*-after-/, ''), cells.length]),
    [
      ['delete-claim-and-kill-kubelet', 2],
      ['partition', 1],
      [KNOWN.violations[0]!.mechanism, 1],
    ],
  );
});

test('a deep sweep is summed up, and drafted with its scenario, unless its plans were run by name', () => {
  const twice = [1, 2].map((attempt) => ran(UNCERTAIN_STAGE, { ...UNNAMED, attempt, states: ['pending', 'gone'] }));
  assert.match(formatSummary(twice, { colour: false }), /1 plan reached 2 states.*\n1 .*: 1 plan, repeated/);
  assert.match(
    draftsFor(gridsOf(twice))[0]!.text,
    /by `lasting-error` and `failing-driver`[^]*faults\.failingDriver\(node\)/,
  );
  const byName = twice.map((each) => ({ ...each, run: 'run-1' }));
  assert.deepEqual([outsideGrids(twice), outsideGrids(byName)], [[], byName]);
});

test.run();
