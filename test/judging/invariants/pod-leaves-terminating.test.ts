import assert from 'node:assert/strict';
import { WITH_SIDECAR } from '../../support/history-pod.ts';
import {
  assertClause,
  assertHolds,
  assertInconclusive,
  assertMissedAfter,
  assertQuiet,
  assertViolates,
  judged,
} from '../../support/history-verdicts.ts';
import { History } from '../../support/history.ts';
import { suite } from '../../support/test.ts';

const test = suite('pod-leaves-terminating');

const ID = 'pod-leaves-terminating';

function stopped(h: History) {
  return h.running().delete().stop().showFinished();
}

test('holds up to the deadline, and is violated past it', () => {
  const h = new History();
  const pod = stopped(h).cleanUp();
  assertInconclusive(h.wait(60), /pod-leaves-terminating: .*deadline was/);
  assertViolates(h.wait(1), ID, 'stopped', /after 61 s: .*the kubelet has not deleted it/);
  assert.equal(judged(h.wait(100)).main.violations[0]?.count, 1);
  pod.remove();
  assertViolates(h.wait(1), ID, 'stopped');
});

test('holds for a pod that goes in time', () => {
  const h = new History();
  const pod = stopped(h);
  h.wait(59);
  pod.finish();
  assertHolds(h);
});

test('allows a container collection more before 1.22', () => {
  const h = new History({ kubernetes: 'v1.21.2' });
  stopped(h);
  assertQuiet(h.wait(120));
  assertViolates(h.wait(1), ID, 'stopped');
});

test('names a container that still runs', () => {
  const h = new History();
  h.running().delete().signal();
  assertViolates(h.wait(91), ID, 'stopping', /container main still runs \(pid 42 on worker\)/);
});

test('names a finalizer', () => {
  const h = new History();
  stopped(h)
    .cleanUp()
    .request({ user: 'system:node:worker', grace: 0 })
    .update({ deletionGrace: 0, finalizers: ['example.com/keep'] });
  assertViolates(h.wait(61), ID, 'stopped', /the finalizer example.com\/keep/);
});

test('names a cgroup', () => {
  const h = new History();
  stopped(h);
  assertViolates(h.wait(61), ID, 'stopped', /its cgroup is still on worker/);
});

test('names a busy mount and its holder, once the kubelet has given up on it', () => {
  const h = new History();
  const volume = h.volume();
  const pod = h.running({ volume }).delete().stop().showFinished();
  volume.refuseUnmount(h.worker, pod.mountPath);
  assertViolates(h.wait(183), ID, 'stopped', /still mounted on worker: target is busy \(held by pid 812, sleep\)/);
});

test("names a driver's NotFound, and not the runtime's for a container that was removed", () => {
  const h = new History();
  const volume = h.volume({ plugin: 'csi' });
  const pod = h.running({ volume }).delete().stop().showFinished().call('RemoveContainer');
  volume.call(h.worker, 'NodeUnpublishVolume', { pod: pod.uid, code: 'NotFound' });
  h.wait(1);
  pod.call('ContainerStatus', { code: 'NotFound' });
  assertViolates(h.wait(400), ID, 'stopped', /: NodeUnpublishVolume answered NotFound; /);
});

test('is inconclusive when it is late on a starved host', () => {
  const h = new History();
  const pod = stopped(h);
  h.starve(70);
  pod.finish();
  assertInconclusive(h.wait(1), /pod-leaves-terminating: on a starved host/);
});

test('is violated when it is later than starvation accounts for', () => {
  const h = new History();
  stopped(h);
  assertQuiet(h.starve(10).wait(60));
  assertViolates(h.wait(1), ID, 'stopped');
});

test('a pod has its grace and a minute to stop, and a minute from its last death to go', () => {
  assertClause(ID, 'stopping', { holds: [90], breaks: [91] }, (h, seconds) => h.running().delete() && h.wait(seconds));
  assertClause(ID, 'stopped', { holds: [60], breaks: [61] }, (h, seconds) => {
    const pod = h.running({ containers: WITH_SIDECAR }).delete().exit('proxy');
    h.wait(20);
    pod.exit();
    h.wait(20);
    pod.sandbox(false);
    h.wait(seconds - 20);
  });
});

test('an outage of its node excuses a pod until only its finalizers are left', () => {
  const [finalizers, kubelet] = [['x'], { user: 'system:node:worker', grace: 0 }];
  const holds = [
    (pod) => pod.stop().showFinished().update({ deletionGrace: 0 }),
    (pod) => pod.stop().showFinished().update({ finalizers }),
    (pod) => pod.stop().update({ finalizers }).delete(0),
  ];
  const breaks = [
    (pod) => pod.stop().showFinished().update({ finalizers, deletionGrace: 0 }),
    (pod) => pod.stop().request(kubelet).update({ finalizers, deletionGrace: 0 }),
  ];
  assertClause(ID, 'stopped', { holds, breaks }, (h, act) => {
    act(h.running().delete());
    h.worker.stop('kubelet');
    h.wait(61);
  });
});

test("a finalizer's minute starts with the kubelet's last request", () => {
  const h = new History();
  const pod = stopped(h).cleanUp();
  h.wait(30);
  pod.request({ user: 'system:node:worker', grace: 0 }).update({ deletionGrace: 0, finalizers: ['x'] });
  assertMissedAfter(h, 60, ID, 'stopped');
});

test('a busy mount stops being an excuse if no process holds it', () => {
  const values = { holds: [[{ pid: 812, command: 'sleep' }]], breaks: [[]] };
  assertClause('pod-leaves-terminating', 'stopped', values, (h, holders) => {
    const pod = h.running({ volume: h.volume() }).delete().stop();
    h.repeat({ seconds: 360, every: 60 }, () => h.worker.report({ kind: 'busy', path: pod.mountPath, holders }));
  });
});

test.run();
