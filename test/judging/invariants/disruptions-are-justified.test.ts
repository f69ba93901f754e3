import {
  evictUnderEmptySelector,
  preemptOneOfTwo,
  refuseBySpec,
  refuseEviction,
} from '../../support/history-controller-bugs.ts';
import { ApiObject, CONFIRMED, deleteAs, newJob, watchObjects } from '../../support/history-objects.ts';
import { assertClause } from '../../support/history-verdicts.ts';
import { suite } from '../../support/test.ts';

const ID = 'disruptions-are-justified';
const test = suite(ID);

const OUT_OF_SERVICE = { ready: false, taints: ['node.kubernetes.io/out-of-service'] };
const outOfService = (h, pod) => (h.worker.update(OUT_OF_SERVICE), pod.delete());

test('the collector takes only a pod that has finished or lost its node, and marking it Failed is not enough', () => {
  const holds = [(_, pod) => pod.exit().showFinished(), (_, pod) => pod.update({ node: 'nowhere' }), outOfService];
  const breaks = [() => {}, (_, pod) => pod.delete(), (_, pod) => pod.update({ phase: 'Failed' })];
  assertClause(ID, 'collected-wrongly', { holds, breaks }, (h, act) => {
    const pod = watchObjects(h).running();
    act(h, pod);
    h.wait(6);
    deleteAs(pod, 'pod-garbage-collector', { grace: 0 }).vanish();
    h.wait(CONFIRMED);
  });
});

test('it does take one whose node is missing', () => {
  assertClause(ID, 'not-collected', { holds: [100], breaks: [106] }, (h, seconds) => {
    watchObjects(h).pod({ node: 'nowhere' });
    h.wait(seconds);
  });
});

test('and one that is terminating on a node that is out of service', () => {
  assertClause(
    ID,
    'not-collected',
    { holds: [(h) => h.worker.update(OUT_OF_SERVICE)], breaks: [outOfService] },
    (h, act) => {
      act(h, watchObjects(h).running());
      h.wait(46);
    },
  );
});

test('the scheduler preempts only for a higher priority', () => {
  assertClause(ID, 'preempted-wrongly', { holds: [11], breaks: [10] }, (h, priority) => {
    const victim = watchObjects(h).running({ priority: 10 });
    h.pod({ name: 'next', node: undefined, priority });
    deleteAs(victim, 'system:kube-scheduler');
    h.wait(CONFIRMED);
  });
});

test('it spares a pod whose budget has no room, if one with no budget would do', () => {
  const holds = [
    { budget: { desiredHealthy: 0 } },
    { budget: { desiredHealthy: undefined } },
    { victim: { labels: {} } },
    { victim: { ready: false } },
    { spared: { priority: 1 } },
    { spared: { leastRequests: { cpu: 0.9 } } },
    { before: (spared) => spared.update({ node: 'worker2' }) },
    { before: (spared) => spared.delete() },
  ];
  const breaks = [{}, { spared: { leastRequests: { cpu: 2 } } }, { spared: { namespace: 'ns' } }];
  assertClause(ID, 'preempted-over-budget', { holds, breaks }, preemptOneOfTwo);
});

test('also where the budget covers it by no label', () => {
  const breaks = [
    { budget: { selector: [], isEmpty: true } },
    { budget: { selector: [{ key: 'app', not: true }] }, victim: { labels: undefined } },
  ];
  assertClause(ID, 'preempted-over-blanket-budget', { holds: [{ budget: { selector: [] } }], breaks }, preemptOneOfTwo);
});

test('it takes the lower priority first, unless that has a budget', () => {
  const holds = [{}, { priority: -1, namespace: 'ns', labels: { app: 'web' } }];
  assertClause(ID, 'preempted-out-of-turn', { holds, breaks: [{ priority: -1 }] }, (h, spared) =>
    preemptOneOfTwo(h, { spared, budget: { desiredHealthy: 0 } }),
  );
});

test('its choice stands if more than room may have decided it, or it may have had more victims', () => {
  const holds = [
    { victim: { needsOnlyRoom: undefined } },
    { preemptor: { needsOnlyRoom: undefined } },
    { after: (spared) => deleteAs(spared, 'system:kube-scheduler') },
    { boundTo: 'worker2' },
  ];
  assertClause(ID, 'preempted-over-budget', { holds, breaks: [{}] }, preemptOneOfTwo);
});

test('or if its cache may lack a change of a pod or a budget', () => {
  for (const before of [(spared) => spared.update({ labels: { a: 'b' } }), (_, budget) => budget.update({})]) {
    assertClause(ID, 'preempted-over-budget', { holds: [4], breaks: [6] }, (h, settledFor) =>
      preemptOneOfTwo(h, { before, settledFor }),
    );
  }
});

test('an eviction leaves a budget its healthy pods, of which another eviction takes one at once', () => {
  const evict = (pod) => deleteAs(pod, 'a:user', { verb: 'evict' });
  const holds = [
    () => {},
    (other) => other.update({ ready: false }),
    (other, pod) => evict(other) && pod.update({ labels: {} }),
  ];
  const breaks = [evict, (other, _, h) => other.update({ ready: false }) && h.wait(6)];
  assertClause(ID, 'budget-exceeded', { holds, breaks }, (h, act) => {
    const budget = { selector: [{ key: 'app', values: ['web'] }], desiredHealthy: 1 };
    new ApiObject(watchObjects(h), 'PodDisruptionBudget', { budget }).update({});
    const [other, pod] = ['a', 'b'].map((name) => h.running({ name, ready: true, labels: { app: 'web' } }));
    act(other, pod, h);
    evict(pod);
    h.wait(CONFIRMED);
  });
});

test('a budget that has long had room refuses no eviction', () => {
  for (const [clause, ready] of [
    ['refused', true],
    ['refused-unready', false],
  ]) {
    assertClause(ID, clause, { holds: [{ others: 0 }, { settledFor: 19 }], breaks: [{}] }, (h, options) =>
      refuseEviction(h, { ready }, options),
    );
  }
});

test('nor does a full one refuse that of a pod that is not running', () => {
  assertClause(ID, 'refused-not-running', { holds: [4], breaks: [5] }, (h, settledFor) =>
    refuseEviction(h, { phase: 'Pending' }, { others: 0, settledFor }),
  );
});

test('an empty selector covers every pod, and a missing one none', () => {
  assertClause(ID, 'empty-selector-ignored', { holds: [false], breaks: [true] }, evictUnderEmptySelector);
});

test('and only for a pod that waits for a node', () => {
  assertClause(ID, 'preempted-wrongly', { holds: [50], breaks: [61] }, (h, seconds) => {
    const victim = watchObjects(h).running();
    h.running({ name: 'high', priority: 10 });
    h.wait(seconds);
    deleteAs(victim, 'system:kube-scheduler');
    h.wait(CONFIRMED);
  });
});

test("a refusal is held against the budget's spec, whatever its status says", () => {
  const holds = [{ maxUnavailable: 0 }, { catchesUp: true }];
  assertClause(ID, 'refused-for-unmanaged', { holds, breaks: [{}, { maxUnavailable: '10%' }] }, refuseBySpec);
  assertClause(ID, 'refused-miscounted', { holds: [{}], breaks: [{ hasBarePod: false }] }, refuseBySpec);
});

test('so is an eviction, and that of a pod that is not Ready against its policy', () => {
  const holds = [[{ maxUnavailable: 1 }, true], [{ minAvailable: 1 }], [{ minAvailable: 2, alwaysAllows: true }], []];
  const breaks = [[{ maxUnavailable: 0 }, true], [{ minAvailable: '100%' }]];
  assertClause(ID, 'budget-exceeded', { holds, breaks }, (h, [spec, ready = false]) => {
    new ApiObject(watchObjects(h), 'PodDisruptionBudget', {
      budget: { selector: [{ key: 'app' }], desiredHealthy: 1, spec },
    });
    const set = new ApiObject(h, 'ReplicaSet', { replicas: 2 });
    set.pod({ name: 'other', ready: true, labels: { app: 'web' } });
    const pod = set.pod({ ready, labels: { app: 'web' } });
    h.wait(21);
    deleteAs(pod, 'a:user', { verb: 'evict' });
    h.wait(CONFIRMED);
  });
});

test('under AlwaysAllow a pod that is not Ready is never refused', () => {
  assertClause(ID, 'refused', { holds: [undefined], breaks: [true] }, (h, alwaysAllows) => {
    const budget = { selector: [{ key: 'app' }], desiredHealthy: 1, spec: { minAvailable: 1, alwaysAllows } };
    new ApiObject(watchObjects(h), 'PodDisruptionBudget', { budget }).update({});
    const pod = h.running({ labels: { app: 'web' } });
    h.wait(6);
    pod.request({ verb: 'evict', code: 429 });
    h.wait(CONFIRMED);
  });
});

test("a budget that must count a Job's pod fails, and is not held to its last numbers", () => {
  const holds = [
    { spec: { maxUnavailable: 1 } },
    { spec: { minAvailable: '50%' } },
    { spec: { maxUnavailable: 1 }, goes: true },
  ];
  const breaks = [{ spec: { minAvailable: 1 } }, { spec: { maxUnavailable: 1 }, labels: {} }];
  for (const [clause, ready] of [
    ['refused', true],
    ['budget-exceeded', false],
  ]) {
    assertClause(ID, clause, { holds, breaks }, (h, { spec, goes, labels = { app: 'web' } }) => {
      const budget = { selector: [{ key: 'app' }], desiredHealthy: 1, spec };
      new ApiObject(watchObjects(h), 'PodDisruptionBudget', { budget }).update({});
      const set = new ApiObject(h, 'ReplicaSet', { replicas: 2 });
      const [, pod] = ['a', 'b'].map((name) => set.pod({ name, ready, labels: { app: 'web' } }));
      const batch = newJob(h).pod({ name: 'batch', ready: false, labels });
      h.wait(21);
      if (goes) batch.delete().finish();
      if (ready) pod.request({ verb: 'evict', code: 429 });
      else deleteAs(pod, 'a:user', { verb: 'evict' });
      h.wait(CONFIRMED);
    });
  }
});

test.run();
