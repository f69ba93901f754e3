import { ApiObject, CONFIRMED, deleteAs, watchObjects } from '../../support/history-objects.ts';
import {
  dropToleration,
  readyAt,
  settledSet,
  TWO_PODS,
  updateDaemonSet,
  updateParallelSet,
} from '../../support/history-rollouts.ts';
import { assertClause } from '../../support/history-verdicts.ts';
import { suite } from '../../support/test.ts';

const ID = 'workloads-retire-pods';
const test = suite('rollouts');

test('a StatefulSet waits for the pod that it has updated to be available', () => {
  assertClause(
    ID,
    'not-yet-available',
    { holds: [{ after: 15 }, { maxUnavailable: 2 }], breaks: [{ after: 13 }] },
    updateParallelSet,
  );
  assertClause(ID, 'too-many-unavailable', { holds: [{ after: 30 }], breaks: [{ ready: false }] }, updateParallelSet);
});

test('a pod that is Ready again just after its node is back may be available at once', () => {
  const unready = (h, isBack) => h.worker.update({ ready: isBack });
  const cutOff = (h, reachable) => h.worker.report({ kind: 'reachability', reachable });
  const holds = [
    [unready, 114],
    [cutOff, 1],
  ];
  const breaks = [
    [unready, 116],
    [() => {}, 1],
  ];
  assertClause(ID, 'not-yet-available', { holds, breaks }, (h, [setBack, seconds]) => {
    const { set, pods } = settledSet(h, { minReadySeconds: 30 });
    deleteAs(pods[1], 'statefulset-controller').finish();
    const next = set.pod({ name: 'it-1', ...readyAt('new') });
    setBack(h, false);
    next.update({ ready: false });
    setBack(h.wait(40), true);
    h.wait(seconds);
    next.update({ ready: true });
    h.wait(1);
    deleteAs(pods[0], 'statefulset-controller').finish();
    set.pod({ name: 'it-0', ...readyAt('new') });
    h.wait(CONFIRMED);
  });
});

test('a DaemonSet counts every node that has no available pod, unless it is leaving one', () => {
  assertClause(
    ID,
    'old-pods-uncounted',
    { holds: [{ ready: true }, { isReplaced: false }], breaks: [{}] },
    updateDaemonSet,
  );
  const breaks = [{ other: 'new' }, { ready: true, surges: true }];
  assertClause(ID, 'too-many-unavailable', { holds: [{ other: 'new', ready: true }], breaks }, updateDaemonSet);
});

function deployment(h, replicas = 1) {
  const object = new ApiObject(watchObjects(h), 'Deployment', { replicas: 2, rollout: TWO_PODS });
  const [old, next] = [1, replicas].map(
    (each) => new ApiObject(h, 'ReplicaSet', { owners: object.asOwner, replicas: each }),
  );
  return { object, pod: old.pod(readyAt('old')), other: next.pod({ name: 'next', ...readyAt('new') }) };
}

test('a Deployment is held to its own deletions at once, and to other losses once it can know', () => {
  const holds = [
    () => {},
    (h, { other }) => other.delete().finish(),
    (h, { other }) => other.update({ ready: false }) && h.wait(19),
    (h, { other, object }) =>
      deleteAs(other, 'replicaset-controller') && object.update({ rollout: { ...TWO_PODS, size: 3 } }),
  ];
  const breaks = [
    (h, { other }) => deleteAs(other, 'replicaset-controller'),
    (h, { other }) => other.update({ ready: false }) && h.wait(21),
  ];
  assertClause(ID, 'too-many-unavailable', { holds, breaks }, (h, act) => {
    const made = deployment(h);
    act(h.wait(6), made);
    deleteAs(made.pod, 'replicaset-controller');
    h.wait(CONFIRMED);
  });
});

test('a StatefulSet ends only the pods that its update is for', () => {
  const holds = [[{ partition: 1 }], [{ halted: true }, 'new', 'a:user']];
  const breaks = [[{ partition: 2 }], [{ halted: true }], [{}, 'old']];
  assertClause(ID, 'updated-needlessly', { holds, breaks }, (h, [rollout, revision, by = 'statefulset-controller']) => {
    const { pods } = settledSet(h, rollout, revision);
    h.wait(6);
    deleteAs(pods[1], by);
    h.wait(CONFIRMED);
  });
});

test('an update goes on while all pods are Ready', () => {
  const set =
    (rollout, seconds = 27) =>
    (h) =>
      settledSet(h, rollout) && h.wait(seconds);
  const daemons = (isUpdating) => (h) => {
    const daemonSet = { desired: 1, isUpdating };
    new ApiObject(watchObjects(h), 'DaemonSet', { daemonSet, rollout: { ...TWO_PODS, size: 1 } }).pod(readyAt('old'));
    h.wait(87);
  };
  const replicas = (wanted) => (h) => deployment(h, wanted) && h.wait(87);
  const holds = [set({}, 19), set({ partition: 2 }), set({ halted: true }), daemons(undefined), replicas(2)];
  assertClause(ID, 'update-stalled', { holds, breaks: [set({}), daemons(true), replicas(1)] }, (h, act) => act(h));
});

test('a surge does not keep an old pod where no new one may run', () => {
  const holds = [{ seconds: 19 }, { misscheduled: 0 }, { revision: 'new' }, { ready: false }, { hasLeaver: true }];
  assertClause(ID, 'misplaced-kept', { holds, breaks: [{}] }, dropToleration);
});

test.run();
