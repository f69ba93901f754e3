import { awaitClaim } from '../../support/history-controller-bugs.ts';
import { ApiObject, CONFIRMED, deleteAs, recreate, watchObjects } from '../../support/history-objects.ts';
import { assertClause } from '../../support/history-verdicts.ts';
import { suite } from '../../support/test.ts';

const ID = 'workloads-retire-pods';
const test = suite(ID);

const statefulSet = (h, replicas, ordered = true) =>
  new ApiObject(watchObjects(h), 'StatefulSet', {
    replicas,
    statefulSet: { firstOrdinal: 0, minReadySeconds: 0, ordered: ordered || undefined },
  });

test('an ordered StatefulSet scales down one pod at a time', () => {
  const holds = [{ ordered: false }, { waits: true }, { user: 'a:user' }];
  assertClause(
    ID,
    'out-of-order',
    { holds, breaks: [{}] },
    (h, { ordered, waits, user = 'statefulset-controller' }) => {
      const set = statefulSet(h, 2, ordered);
      const [first, second] = ['it-0', 'it-1'].map((name) => set.pod({ name }));
      set.update({ replicas: 0 });
      deleteAs(second, 'statefulset-controller');
      if (waits) second.finish();
      deleteAs(first, user);
      h.wait(CONFIRMED);
    },
  );
});

test('it deletes its last pod once those before it are Ready', () => {
  assertClause(ID, 'surplus-kept', { holds: [false], breaks: [true] }, (h, ready) => {
    const set = statefulSet(h, 2);
    for (const name of ['it-0', 'it-1']) set.pod({ name, ready });
    set.update({ replicas: 1 });
    h.wait(26);
  });
});

test('a ReplicaSet deletes the pods beyond its replicas', () => {
  assertClause(
    ID,
    'surplus-kept',
    {
      holds: [
        [1, 26],
        [0, 20],
      ],
      breaks: [[0, 26]],
    },
    (h, [replicas, seconds]) => {
      const set = new ApiObject(watchObjects(h), 'ReplicaSet', { replicas: 1 });
      set.pod();
      set.update({ replicas });
      h.wait(seconds);
    },
  );
});

test('a StatefulSet or a DaemonSet deletes a pod that has finished, and a ReplicaSet need not', () => {
  const other = (kind) => (h) => new ApiObject(watchObjects(h), kind);
  const breaks = [(h) => statefulSet(h, 1), other('DaemonSet')];
  assertClause(ID, 'finished-pod-kept', { holds: [other('ReplicaSet')], breaks }, (h, make) => {
    make(h).pod({ name: 'it-0' }).exit().showFinished();
    h.wait(27);
  });
});

test('a Deployment that recreates waits for its old pods to end', () => {
  const holds = [{ recreates: undefined }, { recreates: true, waits: true }];
  assertClause(ID, 'recreated-early', { holds, breaks: [{ recreates: true }] }, (h, { recreates, waits }) => {
    const owners = new ApiObject(watchObjects(h), 'Deployment', { recreates }).asOwner;
    const old = new ApiObject(h, 'ReplicaSet', { owners, replicas: 1 });
    const pod = old.pod();
    old.update({ replicas: 0 });
    pod.delete();
    if (waits) pod.stop().showFinished();
    new ApiObject(h, 'ReplicaSet', { owners, name: 'new', replicas: 1 }).pod({ name: 'new' });
    h.wait(CONFIRMED);
  });
});

test('it then makes its new ones', () => {
  assertClause(ID, 'not-replaced', { holds: [{ seconds: 75 }, { recreates: false }], breaks: [{}] }, recreate);
});

test('a set replaces a pod that has gone, unless it says why not, or it or its namespace is going', () => {
  const holds = [
    (h, set) => set.pod({ name: 'it-0' }),
    (h, set) => set.update({ replicas: 0 }),
    (h, set) => set.update({ terminating: true }),
    (h) => h.namespace({ terminating: true }),
    (h, { record: { kind, uid } }) =>
      h.emit({ kind: 'warning', object: `${kind.toLowerCase()}/ns/it`, uid, reason: 'FailedCreate', message: 'quota' }),
  ];
  for (const make of [(h) => statefulSet(h, 1), (h) => new ApiObject(watchObjects(h), 'ReplicaSet', { replicas: 1 })])
    assertClause(ID, 'not-replaced', { holds, breaks: [() => {}] }, (h, act) => {
      const set = make(h);
      set.pod({ name: 'it-0' }).delete().finish();
      act(h, set);
      h.wait(87);
    });
});

test('an ordered StatefulSet makes no pod while one before it is not Ready', () => {
  assertClause(ID, 'not-replaced', { holds: [true], breaks: [false] }, (h, ordered) => {
    statefulSet(h, 2, ordered).pod({ name: 'it-0' }).update({ ready: false });
    h.wait(87);
  });
});

test('a StatefulSet makes a claim for which its pod waits', () => {
  assertClause(ID, 'claim-not-replaced', { holds: [15], breaks: [26] }, awaitClaim);
  assertClause(ID, 'claim-not-replaced', { holds: [1], breaks: [0] }, (h, ordinal) => awaitClaim(h, 26, ordinal));
});

test.run();
