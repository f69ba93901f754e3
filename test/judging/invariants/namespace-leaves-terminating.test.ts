import { assertHolds, assertInconclusive, assertQuiet, assertViolates } from '../../support/history-verdicts.ts';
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

test.run();
