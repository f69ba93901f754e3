import assert from 'node:assert/strict';
import { assertHolds, assertQuiet, assertUnchecked, assertViolates, judged } from '../../support/history-verdicts.ts';
import { History } from '../../support/history.ts';
import { suite } from '../../support/test.ts';

const test = suite('static-pods');

const MIRROR = { name: 'web-worker', mirrorOf: 'static-hash' };

test('a static pod runs on when its mirror is deleted and made again', () => {
  const h = new History();
  const first = h.running(MIRROR).delete();
  h.wait(1);
  first.remove();
  h.wait(85).pod({ ...MIRROR, phase: 'Running', containers: first.record.containers });
  assertHolds(h.wait(400));
  assertUnchecked(h, /the grace period of a static pod/);
  assert.equal(judged(h).main.pods?.seen, 1);
});

test('the removal of an old mirror may be heard of after the new one', () => {
  const h = new History();
  const first = h.running(MIRROR);
  h.pod({ ...MIRROR, phase: 'Running', containers: first.record.containers });
  first.remove();
  assertHolds(h.wait(400));
});

test('the kubelet is the cause when it removes the mirror of a static pod that it has stopped', () => {
  const h = new History();
  h.running(MIRROR).stop().cleanUp().remove();
  assertHolds(h.wait(400));
});

test('a static pod with no mirror outlives it, after one more resync', () => {
  const h = new History();
  h.running(MIRROR).remove();
  assertQuiet(h.wait(270));
  assertViolates(h.wait(1), 'nothing-outlives-pod', 'pod', /process 42 \(main\)/);
});

test('a mirror must leave Terminating, and tell the truth', () => {
  const h = new History();
  h.running(MIRROR).exit().delete();
  h.wait(61);
  assertViolates(h, 'pod-leaves-terminating', 'stopped');
  assertViolates(h, 'status-tells-truth', 'shown-running');
});

test('a static pod may be Pending again after a reboot', () => {
  const h = new History();
  const pod = h.running(MIRROR);
  h.worker.powerOff()();
  pod.show({ state: 'waiting', id: undefined }).update({ phase: 'Pending' });
  assertHolds(h.wait(30));
});

test.run();
