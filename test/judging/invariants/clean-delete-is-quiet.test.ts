import type { Pod } from '../../support/history-pod.ts';
import { assertHolds, assertInconclusive, assertQuiet, assertViolates } from '../../support/history-verdicts.ts';
import { History } from '../../support/history.ts';
import { suite } from '../../support/test.ts';

const test = suite('clean-delete-is-quiet');

const LINE = '"Failed to delete pod" pod="ns/app" err="pod not found"';

const failedKill = (h: History, { uid }: Pod) =>
  h.emit({ kind: 'warning', object: 'pod/ns/app', uid, reason: 'FailedKillPod', message: 'error killing pod' });

test('is violated when the kubelet logs a failure for a pod that it deleted', () => {
  const h = new History();
  h.running().delete().finish();
  assertHolds(h);
  h.wait(1).worker.log(LINE);
  assertViolates(h, 'clean-delete-is-quiet', 'logged', /pod not found/);
});

test('finds the pod by its uid in a line of the older form', () => {
  const h = new History();
  const uid = '0a1b2c3d-0000-4000-8000-0123456789ab';
  h.running({ uid }).delete().finish();
  h.worker.log(`Failed to delete pod "app_ns(${uid})", err: pod not found`);
  assertViolates(h, 'clean-delete-is-quiet', 'logged');
});

test('is violated by FailedKillPod when the stop only answered NotFound', () => {
  const h = new History();
  const pod = h.running().delete().signal({ code: 'NotFound', effect: true }).exit();
  assertViolates(failedKill(h, pod), 'clean-delete-is-quiet', 'event');
});

test('holds for FailedKillPod when the stop really failed', () => {
  const h = new History();
  const pod = h.running().delete().signal({ code: 'Unavailable' });
  failedKill(h, pod);
  pod.finish();
  assertHolds(h);
});

test('holds for FailedKillPod while the runtime is down', () => {
  const h = new History();
  const pod = h.running().delete();
  h.worker.stop('containerd');
  assertQuiet(failedKill(h, pod));
});

test('is inconclusive when the stop fell in a gap', () => {
  const h = new History();
  const pod = h.running().delete();
  h.gap('worker')();
  assertInconclusive(failedKill(h, pod.finish()), /clean-delete-is-quiet: across a gap/);
});

test.run();
