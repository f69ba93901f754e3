import { CONFIRMED, deleteAs, watchObjects } from '../../support/history-objects.ts';
import { assertClause } from '../../support/history-verdicts.ts';
import { suite } from '../../support/test.ts';
import { lengthenToleration } from '../../support/history-controller-bugs.ts';

const ID = 'taints-evict-on-time';
const test = suite(ID);

const taint = (h, ...keys) =>
  h.worker.update({ noExecute: keys.length > 0 ? keys.map((key) => ({ key, value: 'v' })) : undefined });

function tainted(h, tolerations) {
  const pod = watchObjects(h).running({ tolerations });
  taint(h, 'a');
  return pod;
}

function evictAfter(h, pod, seconds, user = 'node-controller') {
  h.wait(seconds);
  deleteAs(pod, user).finish();
  h.wait(CONFIRMED);
}

test('a pod stays for its tolerationSeconds', () => {
  assertClause(ID, 'early', { holds: [55], breaks: [54] }, (h, seconds) =>
    evictAfter(h, tainted(h, [{ seconds: 60 }]), seconds),
  );
});

test('a pod that tolerates every taint is not evicted, though a user may delete it', () => {
  const holds = [[[{ key: 'b' }]], [[{ key: 'a', value: 'w' }]], [[{}], 'a:user']];
  assertClause(ID, 'tolerated', { holds, breaks: [[[{}]], [[{ key: 'a', value: 'v' }]]] }, (h, [tolerations, user]) =>
    evictAfter(h, tainted(h, tolerations), 1, user),
  );
});

test('the removal of a taint calls its eviction off, once the controller can have heard of it', () => {
  assertClause(ID, 'tolerated', { holds: [5], breaks: [6] }, (h, seconds) => {
    const pod = tainted(h, [{ seconds: 10 }]);
    taint(h.wait(8));
    evictAfter(h, pod, seconds);
  });
});

test('a taint that takes over from another keeps its timer', () => {
  assertClause(ID, 'early', { holds: [30], breaks: [20] }, (h, seconds) => {
    const pod = tainted(h, [{ seconds: 60 }]);
    taint(h.wait(30), 'b');
    evictAfter(h, pod, seconds);
  });
});

test('the first timer accounts only for an eviction at its own time', () => {
  assertClause(ID, 'early-by-first-timer', { holds: [15], breaks: [30] }, lengthenToleration);
  assertClause(ID, 'late-by-first-timer', { holds: [10], breaks: [300] }, (h, seconds) => {
    tainted(h, [{ seconds }]).update({ tolerations: [{ seconds: 5 }] });
    h.wait(60);
  });
});

test('the eviction does come, and a new controller manager starts the timer again', () => {
  assertClause(ID, 'late', { holds: [[80], [86, true]], breaks: [[86]] }, (h, [seconds, restarts]) => {
    tainted(h, [{ seconds: 60 }]);
    h.wait(40);
    if (restarts) h.controlPlane.restart('kube-controller-manager');
    h.wait(seconds - 40);
  });
});

const UNREACHABLE = [{ key: 'node.kubernetes.io/unreachable', value: '' }];
const addNode = (h, name, rest) => h.emit({ kind: 'node', record: { ...h.worker.record, uid: name, name, ...rest } });

/** Its nodes are there before the first list, so each is announced once more. */
function withNodes(h, options = {}) {
  const pod = watchObjects(h).running({ tolerations: [{ seconds: 300 }], ...options });
  for (const node of [h.controlPlane, h.worker, h.worker2]) node.update({});
  return pod;
}

test('a node that is not Ready is tainted, unless the controller may be holding back', () => {
  const holds = [
    { seconds: 50 },
    { act: (h) => h.worker.update({ noExecute: UNREACHABLE }) },
    { act: (h) => ['a', 'b'].map((name) => addNode(h, name, { ready: false })) },
    { act: (h) => [h.controlPlane, h.worker2].map((node) => node.update({ excludedFromDisruption: true })) },
    { act: (h) => h.wait(20).controlPlane.restart('kube-controller-manager'), seconds: 40 },
    { tolerations: [{}] },
  ];
  const breaks = [{}, { act: (h) => addNode(h, 'a', { ready: false }) }];
  assertClause(ID, 'not-tainted', { holds, breaks }, (h, { seconds = 56, act, ...options }) => {
    withNodes(h, options);
    h.worker.stop('kubelet');
    h.worker.update({ ready: false });
    act?.(h);
    h.wait(seconds);
  });
});

test('it loses that taint once it is Ready', () => {
  assertClause(ID, 'taint-left', { holds: [30], breaks: [36] }, (h, seconds) => {
    withNodes(h);
    h.worker.update({ noExecute: UNREACHABLE });
    h.wait(seconds);
  });
});

test.run();
