import assert from 'node:assert/strict';
import type { Pod } from '../../support/history-pod.ts';
import {
  assertClause,
  assertHolds,
  assertInconclusive,
  assertQuiet,
  assertViolates,
  judged,
} from '../../support/history-verdicts.ts';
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

const ID = 'clean-delete-is-quiet';
const KILL_ERROR = '"Error syncing pod, skipping" err="KillContainerError: rpc error: code = NotFound" pod="ns/app"';

test('takes only that line, and only of a pod that was deleted', () => {
  const holds = [
    '"Failed to delete pod" pod="ns/app" err="timeout"',
    'pod="ns/app" err="pod not found"',
    LINE.replace('app', 'other'),
  ];
  assertClause(ID, 'logged', { holds, breaks: [LINE] }, (h, line) => {
    h.running().delete().finish();
    h.worker.log(line);
  });
  assertClause(ID, 'logged', { holds: [false], breaks: [true] }, (h, isDeleted) => {
    const pod = h.running({ uid: '0a1b2c3d-0000-4000-8000-0123456789ab' });
    if (isDeleted) pod.delete();
    h.worker.log(`Failed to delete pod "app_ns(${pod.uid})", err: pod not found`);
  });
});

test('blames the deleted pod of that name, not its successor', () => {
  const h = new History();
  const { uid } = h.running().delete().finish();
  h.running();
  h.worker.log(LINE);
  assert.deepEqual(
    judged(h).breaches.map(({ subject }) => subject.pods[0].uid),
    [uid],
  );
});

test("reads a lost FailedKillPod event from the kubelet's log, unless the stop really failed", () => {
  assertClause(ID, 'event', { holds: ['Unavailable'], breaks: ['NotFound'] }, (h, code) => {
    h.running().delete().signal({ code });
    h.worker.log(KILL_ERROR);
  });
  const holds = [KILL_ERROR.replace('NotFound', 'Unknown'), KILL_ERROR.replace('app', 'other')];
  assertClause(ID, 'event', { holds }, (h, line) => h.running().delete().stop().node.log(line));
});

test('counts the event and its log line as one finding, whichever comes first', () => {
  const steps = [failedKill, (h) => h.worker.log(KILL_ERROR)];
  for (const order of [steps, steps.toReversed(), steps.slice(1)]) {
    const h = new History();
    const pod = h.running().delete().stop();
    for (const step of order) step(h, pod);
    assert.deepEqual(
      judged(h).main.violations.map(({ count }) => count),
      [1],
    );
  }
});

test('holds for FailedKillPod of a pod that is not deleted, or not known', () => {
  const h = new History();
  assertQuiet(failedKill(failedKill(h, h.running()), { uid: 'unknown' }));
});

test('an outage of the runtime explains the event only if it reached to within 2 s of the deletion', () => {
  assertClause(ID, 'event', { holds: [2], breaks: [3] }, (h, seconds) => {
    const pod = h.running();
    h.worker.restart('containerd');
    h.wait(seconds);
    failedKill(h, pod.delete());
  });
});

test.run();
