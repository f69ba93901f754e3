import { backdateDeletion } from '../../support/history-controller-bugs.ts';
import {
  assertClause,
  assertHolds,
  assertInconclusive,
  assertUnchecked,
  assertViolates,
} from '../../support/history-verdicts.ts';
import { History } from '../../support/history.ts';
import { suite } from '../../support/test.ts';

const test = suite('deletion-has-a-cause');

const ID = 'deletion-has-a-cause';
const COLLECTION = { verb: 'deletecollection', name: undefined, user: 'namespace-controller' } as const;

for (const request of [{ verb: 'delete' }, { verb: 'evict' }, COLLECTION] as const) {
  test(`holds for a pod that got its own grace from a request to ${request.verb}`, () => {
    const h = new History();
    h.running().request(request).update({ deletionGrace: 30 }).finish();
    assertHolds(h.wait(70));
  });
}

test('holds when the audit log is ahead of the news that the pod exists', () => {
  const h = new History();
  h.running({ name: 'other' }).request({ name: 'app' });
  h.wait(1).pod({ deletionGrace: 30 }).vanish().request({ user: 'system:node:worker', grace: 0 });
  assertHolds(h.wait(70));
});

test('holds when a collection is answered long after the kubelet has removed the pod', () => {
  const h = new History();
  const pod = h.running().update({ deletionGrace: 30 });
  h.wait(1);
  pod.finish();
  h.wait(49);
  pod.request({ ...COLLECTION, tookMs: 50_100 });
  assertHolds(h.wait(70));
});

test('is violated by a pod that vanishes with no request', () => {
  const h = new History();
  h.running({ name: 'other' }).delete().finish();
  h.wait(5).pod().vanish();
  assertInconclusive(h.wait(60), /deletion-has-a-cause: .*deadline was/);
  assertViolates(h.wait(1), ID, 'no-cause');
});

test("takes neither a refused request nor the kubelet's last delete for the cause", () => {
  const h = new History();
  const pod = h.running().request({ verb: 'evict', code: 429 }).update({ deletionGrace: 30 });
  h.wait(1);
  pod.finish();
  assertViolates(h.wait(70), ID, 'no-cause');
});

test('is violated by less grace than was asked for', () => {
  const h = new History();
  h.running().request({ grace: 20 }).update({ deletionGrace: 5 }).finish();
  h.running({ name: 'other' });
  assertViolates(h.wait(11), ID, 'grace-cut', /got 5 s of grace where 20 s was due: admin deleted pod app/);
});

test("a user's force delete is no cut where the audit log may have lost its grace", () => {
  const forced = (kubernetes, user = 'admin') => {
    const h = new History({ kubernetes });
    h.running().request({ user }).update({ deletionGrace: 0 });
    return h.wait(11);
  };
  assertUnchecked(forced('v1.22.4'), /asked for less grace/);
  assertViolates(forced('v1.25.3'), ID, 'grace-cut');
  assertViolates(forced('v1.22.4', 'system:serviceaccount:kube-system:job-controller'), ID, 'grace-cut');
});

test('holds when a finished pod gets no grace', () => {
  const h = new History();
  h.running().exit().showFinished().cleanUp().request().vanish();
  assertHolds(h.wait(70));
});

test('holds for a pod that was Terminating when the history began', () => {
  const h = new History({ before: (early) => early.pod({ deletionGrace: 30 }).vanish() });
  assertHolds(h.wait(70));
});

test("is inconclusive when the agent of the API server's node was blind", () => {
  const h = new History();
  h.running({ name: 'other' }).delete().finish();
  const see = h.gap('control-plane');
  h.pod().vanish();
  h.wait(5);
  see();
  assertInconclusive(h.wait(70), /deletion-has-a-cause: across a gap/);
});

test('is violated by a kubelet that removes a pod whose container runs on, however briefly', () => {
  const removed = (runsOn) => {
    const h = new History();
    const pod = h.running().delete().signal().remove();
    h.wait(runsOn);
    pod.exit().cleanUp();
    return h.wait(3);
  };
  assertViolates(removed(3), ID, 'removed-while-running');
  assertHolds(removed(1));
});

const KUBELET = { user: 'system:node:worker', grace: 0 };

/** Shows that the audit log works, so that its silence convicts. */
const audited = (h: History) => h.pod({ name: 'other' }).request();

test('a request is a cause only if it was granted, and is for that pod in that namespace', () => {
  const holds = [{ code: 202 }, { ...COLLECTION, code: 504 }, { ...COLLECTION, namespace: undefined }];
  const breaks = [
    { code: 400 },
    { name: 'third' },
    { namespace: 'elsewhere' },
    { ...COLLECTION, namespace: 'elsewhere' },
    { resource: 'namespaces' },
  ];
  assertClause(ID, 'no-cause', { holds, breaks }, (h, request) => {
    h.running().request(request).update({ deletionGrace: 30 }).finish();
    audited(h.wait(61));
  });
});

test('a pod that is heard of late takes only a request of the last 2 s that concerns it', () => {
  const holds = [
    [2, { name: 'app' }],
    [1, COLLECTION],
    [1, { ...COLLECTION, namespace: undefined }],
  ];
  const breaks = [
    [2.5, { name: 'app' }],
    [1, { name: 'third' }],
    [1, { ...COLLECTION, namespace: 'elsewhere' }],
  ];
  assertClause(ID, 'no-cause', { holds, breaks }, (h, [seconds, request]) => {
    h.running({ name: 'other' }).request(request);
    h.wait(seconds).pod().vanish();
    h.wait(61);
  });
});

test('a request that began over 2 s after the pod had gone is not its cause', () => {
  assertClause(ID, 'no-cause', { holds: [8000], breaks: [7900] }, (h, tookMs) => {
    audited(h);
    const pod = h.pod().vanish();
    h.wait(10);
    pod.request({ grace: 0, tookMs });
    h.wait(61);
  });
});

test("the kubelet's request is the cause only if it came by then and asked for that grace", () => {
  const [holds, breaks] = [
    [
      { grace: 30, tookMs: 1000 },
      { grace: undefined, tookMs: 1000 },
    ],
    [
      { grace: 30, tookMs: 900 },
      { grace: 0, tookMs: 1000 },
    ],
  ];
  assertClause(ID, 'no-cause', { holds, breaks }, (h, request) => {
    const pod = h.running().update({ deletionGrace: 30 });
    h.wait(1);
    pod.request({ ...KUBELET, ...request });
    h.wait(61);
  });
});

test('a cut has ten seconds for the request that explains it to be logged', () => {
  assertClause(ID, 'grace-cut', { holds: [10], breaks: [11] }, (h, seconds) => {
    const pod = h.running().delete().update({ deletionGrace: 20 });
    h.wait(seconds);
    pod.request({ grace: 20 });
  });
});

test("a second, shorter grace needs a request for no more, and the kubelet's accounts only for 0", () => {
  const [holds, breaks] = [
    [
      [{ grace: 5 }, 5],
      [KUBELET, 0],
    ],
    [
      [{ grace: 6 }, 5],
      [KUBELET, 5],
      [{ grace: 1 }, 0],
    ],
  ];
  assertClause(ID, 'grace-cut', { holds, breaks }, (h, [request, deletionGrace]) => {
    h.running().delete().request(request).update({ deletionGrace });
    h.wait(11);
  });
});

test("the API server's 1 s stands for a grace that has passed, to within 3 s", () => {
  assertClause(ID, 'grace-cut', { holds: [13], breaks: [14] }, (h, grace) => {
    const pod = h.running().delete();
    h.wait(10);
    pod.request({ grace }).update({ deletionGrace: 1 });
    h.wait(11);
  });
});

test('a pod with no node is owed no grace', () => {
  assertClause(ID, 'grace-cut', { holds: [undefined], breaks: ['worker'] }, (h, node) => {
    h.pod({ node }).request().vanish();
    h.wait(11);
  });
});

test("only the kubelet's own removal of an ordinary pod says that its containers have stopped", () => {
  const holds = [
    (h) => h.running().forceDelete().request(KUBELET),
    (h) => h.running({ mirrorOf: 'static' }).delete().remove(),
    (h) => h.running().update({ phase: 'Failed' }).delete().remove(),
    (h) => h.running().delete().request(KUBELET),
    (h) =>
      h
        .running()
        .delete()
        .request({ ...KUBELET, grace: 30 })
        .vanish(),
    (h) => h.running().delete().stop().remove(),
  ];
  assertClause(ID, 'removed-while-running', { holds, breaks: [(h) => h.running().delete().remove()] }, (h, act) => {
    act(h);
    h.wait(3);
  });
});

test('a pod from before the history needs a cause if it is deleted over 2 s into it', () => {
  const deletedAfter = (seconds) => {
    let pod;
    const h = new History({ before: (early) => (pod = early.pod()) }).wait(seconds - 1);
    pod.vanish();
    audited(h);
    return h.wait(61);
  };
  assertHolds(deletedAfter(2));
  assertViolates(deletedAfter(3), ID, 'no-cause');
});

test('takes no collection delete that left the pod alone for the cause of its later removal', () => {
  const h = new History();
  const pod = h.running().request({ ...COLLECTION, grace: 0 });
  h.wait(60);
  pod.vanish().finish();
  assertViolates(h.wait(61), ID, 'no-cause');
});

test('takes no collection delete that was refused for a cause', () => {
  assertClause(ID, 'no-cause', { holds: [409], breaks: [403, 429] }, (h, code) => {
    h.pod()
      .request({ ...COLLECTION, grace: 0, code })
      .vanish();
    h.wait(61);
  });
});

test('a request for less grace is not ignored, unless it may have been for other pods', () => {
  const holds = [{ grace: 30 }, {}, { grace: 5, verb: 'deletecollection', name: undefined }];
  assertClause(ID, 'grace-ignored', { holds, breaks: [{ grace: 29 }, { grace: 0 }] }, (h, request) => {
    h.running().delete().signal().request(request);
    h.wait(11);
  });
});

test('a deletionTimestamp follows the grace, and is neither put off nor left in the past', () => {
  const now = { deletionTimestamp: 1020, deletionGrace: 1 };
  const later = [
    { deletionTimestamp: 1050, deletionGrace: 30 },
    { deletionTimestamp: 1030, deletionGrace: 60 },
  ];
  assertClause(ID, 'deletion-put-off', { holds: [now], breaks: later }, backdateDeletion);
  assertClause(
    ID,
    'timestamp-off-grace',
    { holds: [now, {}], breaks: [{ deletionTimestamp: 1030 }] },
    backdateDeletion,
  );
  assertClause(ID, 'timestamp-backdated', { holds: [now, { stays: 9 }], breaks: [{}] }, backdateDeletion);
});

test.run();
