import { assertHolds, assertInconclusive, assertViolates } from '../../support/history-verdicts.ts';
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

test.run();
