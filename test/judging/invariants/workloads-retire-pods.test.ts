import { awaitClaim } from '../../support/history-controller-bugs.ts';
import {
  ApiObject,
  CONFIRMED,
  deleteAs,
  newJob,
  recreate,
  watchObjects,
  write,
} from '../../support/history-objects.ts';
import { assertClause, assertHolds, assertInconclusive } from '../../support/history-verdicts.ts';
import { History } from '../../support/history.ts';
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

const warn = (h, { record: { kind, uid } }, reason = 'FailedCreate') =>
  h.emit({ kind: 'warning', object: `${kind.toLowerCase()}/ns/it`, uid, reason, message: '' });

test('a Warning lapses at the next pod, unless another may go unheard', () => {
  const holds = [{ gap: 1 }, { warnings: 20 }];
  const breaks = [{}, { warnings: 10 }, { gap: 1, reason: 'RecreatingFailedPod' }];
  assertClause(ID, 'not-replaced', { holds, breaks }, (h, { gap = 10, warnings = 1, reason }) => {
    const set = statefulSet(h, 1);
    for (let each = 0; each < warnings; each++) warn(h, set, reason);
    h.wait(gap);
    set.pod({ name: 'it-0' }).delete().finish();
    h.wait(87);
  });
});

test('a Job makes the pods that it needs, after its back-off', () => {
  const done = { ended: { succeeded: 1, failed: 0 } };
  const holds = [
    [{}, 88],
    [done],
    [{ ...done, completions: undefined }],
    [{ suspended: true }],
    [{ backoffPerIndex: true }],
    [{ foreign: true }],
    [{ conditions: { FailureTarget: '' } }],
  ];
  assertClause(
    ID,
    'not-replaced',
    { holds, breaks: [[{}], [{ ...done, completions: 2 }]] },
    (h, [spec, seconds = 97]) => {
      const job = newJob(watchObjects(h), { ended: { succeeded: 0, failed: 0 } });
      job.pod().delete().finish();
      job.job(spec);
      h.wait(seconds);
    },
  );
});

test('a DaemonSet has the pods that it desires, and no others', () => {
  assertClause(
    ID,
    'not-replaced',
    {
      holds: [
        [1, 87],
        [undefined, 87],
        [2, 70],
      ],
      breaks: [[2, 87]],
    },
    (h, [desired, seconds]) => {
      new ApiObject(watchObjects(h), 'DaemonSet', { daemonSet: { desired } }).pod();
      h.wait(seconds);
    },
  );
  const holds = [{ desired: 1 }, { desired: 0, taints: ['repair'] }, { desired: 1, twin: true, surges: true }];
  const breaks = [{ desired: 0 }, { desired: 2, twin: true }];
  assertClause(ID, 'surplus-kept', { holds, breaks }, (h, { desired, surges, twin, taints = [] }) => {
    const set = new ApiObject(watchObjects(h), 'DaemonSet', { daemonSet: { desired, surges } });
    h.worker.update({ taints });
    set.pod();
    if (twin) set.pod({ name: 'twin' });
    h.wait(26);
  });
});

/** Gives what makes its next Job, a minute later. */
function cronJob(h, concurrency = 'Allow', keeps = { Complete: 1 }) {
  const owners = new ApiObject(watchObjects(h), 'CronJob', { cronJob: { concurrency, keeps } }).asOwner;
  return (job = {}) =>
    new ApiObject(h.wait(60), 'Job', { owners, job: { parallelism: 1, scheduled: true, conditions: {}, ...job } });
}
const COMPLETE = { conditions: { Complete: '' } };

test("a CronJob's Jobs overlap only if it allows that", () => {
  const holds = [['Allow'], ['Forbid', COMPLETE], ['Forbid', { scheduled: undefined }]];
  assertClause(ID, 'jobs-overlap', { holds, breaks: [['Forbid'], ['Replace']] }, (h, [policy, first]) => {
    const next = cronJob(h, policy);
    next(first);
    next();
    h.wait(CONFIRMED);
  });
});

test('it keeps as many finished Jobs as its limit says', () => {
  assertClause(
    ID,
    'history-kept',
    {
      holds: [
        [2, 37],
        [1, 28],
      ],
      breaks: [[1, 37]],
    },
    (h, [Complete, seconds]) => {
      const next = cronJob(h, 'Allow', { Complete });
      next(COMPLETE);
      next(COMPLETE);
      h.wait(seconds);
    },
  );
  const holds = [{ second: COMPLETE }, { first: {}, policy: 'Replace' }, { by: 'ttl-after-finished-controller' }];
  assertClause(
    ID,
    'job-deleted-early',
    { holds, breaks: [{}, { first: {} }] },
    (h, { first = COMPLETE, second, policy, by }) => {
      const next = cronJob(h, policy);
      const old = next(first);
      next(second);
      write(h, by ?? 'cronjob-controller', 'delete', 'jobs');
      old.vanish();
      h.wait(CONFIRMED);
    },
  );
});

test('the end of a run does not wait for a Job that is in its back-off', () => {
  const h = new History();
  newJob(watchObjects(h), { ended: { succeeded: 0, failed: 0 } })
    .pod()
    .delete()
    .finish();
  assertHolds(h.wait(9));
  assertInconclusive(h.wait(9), /made no pod/);
});

test('only a delete that failed excuses a CronJob from its history limit', () => {
  assertClause(ID, 'history-kept', { holds: ['FailedDelete'], breaks: ['FailedCreate'] }, (h, reason) => {
    cronJob(h, 'Allow', { Complete: 0 })(COMPLETE);
    const { uid } = h.events.find((each) => each.kind === 'object' && each.object.kind === 'CronJob').object;
    h.emit({ kind: 'warning', object: 'cronjob/ns/it', uid, reason, message: '' }).wait(37);
  });
});

test.run();
