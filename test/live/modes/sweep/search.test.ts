import assert from 'node:assert/strict';
import { ENDING_NAMES } from '../../../../harness/judging/grid/plan/endings.ts';
import { whyPlanIsLeftOut } from '../../../../harness/judging/grid/plan/left-out.ts';
import { parsePlan } from '../../../../harness/judging/grid/plan/plan.ts';
import { scriptOf } from '../../../../harness/judging/grid/plan/script.ts';
import { call, named, namesIn, NODE, perhaps } from '../../../../harness/judging/grid/plan/statement.ts';
import { parseSearchPattern, Search } from '../../../../harness/live/modes/sweep/search.ts';
import { FOR_SCRIPTS } from '../../../../harness/live/scenario/faults/table.ts';
import { perform } from '../../../../harness/live/scenario/perform.ts';
import { carryOut } from '../../../../harness/live/scenario/plan-scenario.ts';
import { checkScenario } from '../../../../harness/live/scenario/scenario.ts';
import { Pod } from '../../../../harness/live/scenario/workloads/pod.ts';
import { firstPlans, triesAmong, TWO_FAULT_BUGS } from '../../../../scripts/search-odds.ts';
import { result } from '../../../judging/report/samples.ts';
import { suite } from '../../../support/test.ts';
import { mockCluster } from '../../scenario/mock-cluster.ts';

const test = suite('sweep/search');
const SETTINGS = { seed: 1, depth: 2, patterns: [] };
const FIRST = firstPlans(SETTINGS, 600);
const take = (search: Search, count: number, results = []) => Array.from({ length: count }, () => search.next(results));

test('the first 600 plans have no repeat, every ending, and the faults of most bugs that need two', () => {
  assert.equal(new Set(FIRST).size, FIRST.length);
  const plans = FIRST.map(parsePlan);
  assert.ok(plans.every((plan) => plan.faults.length <= 2 && !whyPlanIsLeftOut(plan)));
  assert.deepEqual(new Set(plans.map(({ ending }) => ending.action)), new Set(ENDING_NAMES));
  const missed = Object.entries(TWO_FAULT_BUGS).flatMap(([name, bug]) => (triesAmong(FIRST, bug) ? [] : name));
  assert.deepEqual(missed, ['#120150', '#118321']);
  for (const name of missed) parseSearchPattern(TWO_FAULT_BUGS[name].replace(/^\(filesystem.*?\)/, 'filesystem'), 2);
});

test("every plan's script names only what it has, once, and calls only what exists", () => {
  const deeper = take(new Search({ ...SETTINGS, depth: 4 }, []), 100);
  assert.ok(deeper.some((id) => parsePlan(id).faults.length > 2));
  for (const id of [...FIRST, ...deeper]) {
    const known = new Set(['node', 'other', 'namespace', 'volumes', 'pods', 'nodes', 'faults']);
    for (const statement of scriptOf(parsePlan(id))) {
      const [owner, method] = statement.call.split('.');
      assert.ok(
        namesIn(statement).every((name) => known.has(name)) && !known.has(statement.as),
        `${id}: ${statement.call}`,
      );
      if (owner === 'faults' || owner === 'writer')
        assert.ok(method in (owner === 'faults' ? FOR_SCRIPTS : Pod.prototype), method);
      if (statement.as) known.add(statement.as);
    }
  }
});

test('a resumed search goes on as the first would have, and shards share no plan', () => {
  assert.deepEqual(take(new Search(SETTINGS, FIRST.slice(0, 50)), 20), FIRST.slice(50, 70));
  const [first, second] = [1, 2].map((index) => take(new Search({ ...SETTINGS, shard: { index, count: 2 } }, []), 30));
  assert.equal(new Set([...first, ...second]).size, 60);
});

test('only a guided search tries plans near one that reached a new state', () => {
  const rare = 'sweep/once/before-start-container/kill-sandbox/running/evict/same-node';
  const near = (choice: string) =>
    take(new Search({ ...SETTINGS, choice }, [rare]), 50, [result({ scenario: rare, states: ['new'] })]).filter(
      (id) => id.startsWith('sweep/once/') && id.endsWith('/evict/same-node'),
    ).length;
  assert.ok(near('guided') >= 3);
  assert.equal(near('ordered'), 0);
});

test('patterns narrow it until nothing is left, and one that has no plan is refused', () => {
  const pattern = parseSearchPattern('filesystem/running/stop-kubelet/running/kill-sandbox/running/delete', 2);
  const ids = take(new Search({ ...SETTINGS, patterns: [pattern] }, []), 4);
  assert.deepEqual(ids.map((id) => id?.slice(pattern.length) ?? 'the end').sort(), [
    'no-successor',
    'other-node',
    'same-node',
    'the end',
  ]);
  assert.throws(() => parseSearchPattern('block/running/power-cut', 2), /No plan begins with.*would outlive the node/);
  assert.throws(() => parseSearchPattern(pattern.replace('delete', 'kill-runtime'), 2), /more faults than --depth 2/);
});

test('a step that never comes skips the plan, casts no doubt and leaves no fault', async ({ defer }) => {
  const { observed, signal, workers, events, effects } = mockCluster(defer);
  const rule = { methods: ['StopContainer'], action: { do: 'hold' } };
  const statements = [
    named('hold', 'faults.catchCalls', NODE, rule),
    perhaps('hold.caught'),
    call('faults.killKubelet', NODE),
  ];
  const scenario = checkScenario({
    id: 'a/b',
    title: 'A plan',
    workers: 2,
    run: (context) => carryOut(statements, context),
  });
  const outcome = await perform(
    observed,
    scenario,
    { workers, exclusive: workers, release() {} },
    { run: 'run-1', signal },
  );
  assert.deepEqual(outcome, { outcome: 'skipped', reason: "the plan's step hold.caught() never came" });
  assert.deepEqual([events.filter(({ kind, name }) => kind === 'witness' || name === 'kill'), [...effects]], [[], []]);
});

test.run();
