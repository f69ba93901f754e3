import {
  assertClause,
  assertHolds,
  assertInconclusive,
  assertMissedAfter,
  assertQuiet,
  assertViolates,
} from '../../support/history-verdicts.ts';
import { History } from '../../support/history.ts';
import { suite } from '../../support/test.ts';

const test = suite('namespace-leaves-terminating');

const ID = 'namespace-leaves-terminating';

test('holds for a namespace that is emptied and removed', () => {
  const h = new History();
  const pod = h.running();
  h.namespace({ terminating: true }).wait(5);
  pod.delete().finish();
  assertHolds(h.wait(20).namespace({ terminating: true, gone: true }).wait(200));
});

test('is violated by an empty one, and names its finalizers', () => {
  const h = new History();
  h.namespace({ terminating: true, finalizers: ['example.com/keep'] });
  assertInconclusive(h.wait(86), /namespace-leaves-terminating: .*deadline was/);
  assertViolates(h.wait(1), ID, 'empty', /example.com\/keep/);
});

test('is violated by a pod that nobody deletes', () => {
  const h = new History();
  h.running();
  assertQuiet(h.namespace({ terminating: true }).wait(115));
  assertViolates(h.wait(1), ID, 'pods', /pod app remains: nobody has deleted it/);
});

test('waits for a pod that was deleted with more grace than its spec has', () => {
  const h = new History();
  h.running().delete(200).signal();
  assertQuiet(h.namespace({ terminating: true }).wait(200));
});

test('is inconclusive while the controller manager is down', () => {
  const h = new History();
  h.controlPlane.stop('kube-controller-manager');
  assertInconclusive(h.namespace({ terminating: true }).wait(200), /suspended because the controller manager is down/);
});

test('once its last pod has gone it has half of the longest grace more', () => {
  const h = new History();
  const pods = [h.running({ grace: 100 }), h.running({ name: 'brief', grace: 2 })];
  h.namespace({ terminating: true }).wait(20);
  for (const pod of pods) pod.delete().finish();
  assertMissedAfter(h, 86 + 50, ID, 'empty', /after 157 s: it has no pods, and the finalizers of its spec remain/);
});

test('it has the pods that were heard of before it, and not those that had gone', () => {
  const h = new History();
  h.emit({ kind: 'lease', run: 'main', namespaces: ['late'] });
  h.running({ namespace: 'late', name: 'gone', grace: 500 }).delete().finish();
  for (const grace of [40, 10]) h.running({ namespace: 'late', name: `app-${grace}`, grace });
  assertMissedAfter(h.namespace({ name: 'late', terminating: true }), 25 + 40 + 60, ID, 'pods', /app-40 remains/);
});

test('its deadline runs from the first news of it, and a successor of its name starts afresh', () => {
  assertClause(ID, 'empty', { holds: ['successor'], breaks: ['uid-ns'] }, (h, uid) => {
    h.namespace({ terminating: true }).wait(50).namespace({ terminating: true, uid }).wait(50);
  });
});

test('names what blocks its pod, or its own conditions', () => {
  const [h, other] = [new History(), new History()];
  h.running().delete().stop().showFinished();
  assertViolates(
    h.namespace({ terminating: true }).wait(116),
    ID,
    'pods',
    /app remains: its cgroup is still on worker/,
  );
  other.namespace({ terminating: true, conditions: [{ type: 'Stuck', message: 'a claim' }] });
  assertViolates(other.wait(87), ID, 'empty', /: Stuck: a claim$/);
});

test.run();
