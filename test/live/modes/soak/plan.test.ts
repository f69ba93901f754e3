import assert from 'node:assert/strict';
import { builtInScenarios } from '../../../../harness/live/scenario/built-in.ts';
import { randomFor } from '../../../../harness/live/modes/random.ts';
import { proofOfWork } from '../../../../harness/live/modes/soak/enough.ts';
import * as plan from '../../../../harness/live/modes/soak/plan.ts';
import { suite } from '../../../support/test.ts';

const test = suite('the plan');
const { faultsBetween, recipesFor, ROUND, SAFE_FAULTS, DOUBLE_MOUNT_SCENARIOS, HARSH_SCENARIOS } = plan;
const CHOICES = { seed: 7, faults: 'safe', workers: 3 } as const;
const DAY = 86_400_000;
const faults = (changes: Partial<Parameters<typeof faultsBetween>[0]> = {}, from = 0, to = DAY) => [
  ...faultsBetween({ ...CHOICES, ...changes }, from, to),
];

test('is the same for one seed, and another for the next', () => {
  assert.deepEqual(faults(), faults());
  assert.notDeepEqual(faults(), faults({ seed: 8 }));
  const firstDraws = [1, 2, 3, 4].map((seed) => randomFor(seed).between(0, 1e6)).sort((a, b) => a - b);
  assert.ok(firstDraws.at(-1)! - firstDraws[0]! > 1000, 'neighbouring seeds are unrelated');
});

test('gives a stretch just the faults and the work that the whole has there', () => {
  const [from, to] = [5 * ROUND + 60_000, 7 * ROUND + 100_000];
  const stretch = faults({}, from, to);
  assert.ok(stretch.length > 6);
  assert.deepEqual(
    stretch,
    faults().filter(({ at }) => at >= from && at < to),
  );

  const [whole, part] = [recipesFor(CHOICES), recipesFor(CHOICES)];
  for (let at = 0; at < from; at += 7000) whole(at);
  const next = (recipes: typeof whole) => [0, 1, 2].map((index) => recipes(from + index));
  const expected = next(whole);
  assert.deepEqual(next(part), expected);
  assert.notDeepEqual(expected[0], expected[1]);
});

test("disturbs a driver's controller only if there is a driver", () => {
  const target = { choices: { driverFile: '/driver.yaml' }, flags: [] };
  const has = (planned: plan.PlannedFault[]) => planned.some(({ name }) => name === 'stop-driver-controller');
  assert.deepEqual([has(faults()), has(faults({ target }))], [false, true]);
});

test('has no fault under none, and under safe each safe one in turn', () => {
  assert.deepEqual(faults({ faults: 'none' }), []);
  const names = (planned: plan.PlannedFault[]) => [...new Set(planned.map(({ name }) => name))].sort();
  assert.deepEqual(names(faults()), SAFE_FAULTS.toSorted());
  assert.deepEqual(names(faults().slice(0, SAFE_FAULTS.length)), SAFE_FAULTS.toSorted());
});

test('opens with a double mount under all, whatever the seed', () => {
  for (let seed = 0; seed < 50; seed++)
    assert.ok(DOUBLE_MOUNT_SCENARIOS.some((id) => id === faults({ seed, faults: 'all' }, 0, 30_000)[0]?.name));
});

test('names only scenarios that exist and fit two workers', async () => {
  const all = await builtInScenarios();
  for (const id of [...DOUBLE_MOUNT_SCENARIOS, ...HARSH_SCENARIOS])
    assert.ok((all.find((scenario) => scenario.id === id)?.workers ?? Infinity) <= 2, id);
});

test('leaves each round a calm of nearly five minutes, and spares the last of three workers', () => {
  for (const { at, holdMs } of faults()) assert.ok((at % ROUND) + holdMs <= ROUND - 290_000);
  for (const workers of [2, 3])
    assert.deepEqual(new Set(faults({ workers }).map(({ worker }) => worker)), new Set([0, 1]));
});

test('draws every kind of work', () => {
  const next = recipesFor(CHOICES);
  const workloads = Array.from({ length: 200 }, () => next(0).workloads).flat();
  const kinds = new Set(workloads.flatMap((each) => Object.values(each)));
  const wanted = ['pod', 'deployment', 'job', 'deleted-while-starting', 'fibre-channel', 'csi', ...plan.MANNERS];
  assert.deepEqual(
    wanted.filter((kind) => !kinds.has(kind)),
    [],
  );
});

test('is not proved by too few pods, or by faults that did not land', () => {
  const hour = { ...CHOICES, from: 0, duration: 3_600_000 };
  const seen = (lifecycles: number, faults: number) =>
    proofOfWork(hour, { lifecycles, faults }).map((each) => each.seen);
  assert.deepEqual(
    [seen(120, 24), seen(119, 24), seen(120, 23)],
    [
      [true, true],
      [false, true],
      [true, false],
    ],
  );
  assert.equal(proofOfWork({ ...hour, duration: 1000 }, { lifecycles: 3, faults: 0 })[0]?.seen, false);
});

test('is not proved by one namespace at a time for most of it, unless that was asked for', () => {
  const hour = { ...CHOICES, from: 0, duration: 3_600_000 };
  const isProved = (aloneMs: number, concurrency?: number) =>
    proofOfWork({ ...hour, concurrency }, { lifecycles: 900, faults: 48, aloneMs }).every(({ seen }) => seen);
  assert.deepEqual([isProved(1_800_000), isProved(1_800_001), isProved(3_600_000, 1)], [true, false, true]);
});

test("adds raw volumes and endings after a seed's own work, and no raw volume where the power is to be cut", () => {
  const [released, extended] = [recipesFor(CHOICES), recipesFor({ ...CHOICES, extras: true })];
  const cuts = faults().filter(({ name }) => name === 'power-cut');
  const kinds = new Set<string>();
  for (let at = 0; at < 6 * ROUND; at += 7000) {
    const [{ workloads: own, ending }, recipe] = [released(at), extended(at)];
    assert.deepEqual({ ...recipe, workloads: recipe.workloads.slice(0, own.length) }, { workloads: own, ending });
    for (const extra of recipe.workloads.slice(own.length)) {
      kinds.add(extra.ending ?? extra.volume);
      assert.ok(
        !cuts.some((cut) => extra.workers?.includes(cut.worker) && cut.at > at - 60_000 && cut.at < at + 300_000),
      );
    }
  }
  assert.deepEqual([...kinds].sort(), [
    'block',
    'completion',
    'deadline',
    'liveness-probe',
    'out-of-memory',
    'startup-probe',
    'storage-limit',
  ]);
});

test("has no raw volume under a harsh scenario's power cut, or with a driver under any worker's", () => {
  const target = { choices: { driverFile: '/driver.yaml' }, flags: [] };
  for (const [changes, name] of [
    [{ faults: 'all' }, 'nodes/out-of-service'],
    [{ target }, 'power-cut'],
  ] as const) {
    const next = recipesFor({ ...CHOICES, ...changes, extras: true });
    const cuts = faults(changes).filter((fault) => fault.name === name);
    assert.ok(cuts.length > 10);
    for (const { at, worker } of cuts) {
      const raw = next(at).workloads.find(({ volume }) => volume === 'block');
      assert.ok(!raw || !('target' in changes || raw.workers.includes(worker)), `${name} at ${at}`);
    }
  }
});

test.run();
