import assert from 'node:assert/strict';
import {
  assertHolds,
  assertInconclusive,
  assertMissedAfter,
  assertQuiet,
  assertViolates,
  judged,
} from '../../support/history-verdicts.ts';
import { History } from '../../support/history.ts';
import { suite } from '../../support/test.ts';

const test = suite('judge/excuses');

const GRACE = 'grace-period-honoured';

function cutOff(h, seconds) {
  const heal = h.fault({ node: 'worker', partitions: true });
  h.wait(seconds);
  heal();
}

test('a pass says what it judged, and excuses nothing that was on time', () => {
  const h = new History();
  const volume = h.volume();
  h.running({ name: 'stays', owner: { kind: 'StatefulSet', name: 'set' } });
  const pod = h.running({ volume });
  h.worker.restart('kubelet');
  pod.delete().finish();
  volume.leave(h.worker);
  h.namespace({ name: 'other', terminating: true }).emit({ kind: 'lease', run: 'main', namespaces: ['other'] });
  h.namespace({ name: 'other', gone: true });
  const { checked, judged: objects, excused } = judged(h.wait(60)).main;
  assert.deepEqual([objects, excused], [{ pods: 2, volumes: 1 }, []]);
  assert.deepEqual(checked, {
    'clean-delete-is-quiet': 1,
    'daemons-stay-up': 3,
    'deletion-has-a-cause': 1,
    'ended-stays-ended': 1,
    'grace-period-honoured': 1,
    'in-use-covers-mounts': 1,
    'namespace-leaves-terminating': 1,
    'no-unmount-under-container': 1,
    'nothing-outlives-pod': 1,
    'pod-leaves-terminating': 1,
    'rwo-single-attach': 1,
    'rwo-single-mount': 1,
    'single-pod-instance': 1,
    'status-tells-truth': 2,
    'volume-moves': 1,
  });
});

test('what nothing happened to is not counted', () => {
  const h = new History();
  h.pod();
  h.volume();
  const { checked, judged: objects } = judged(h.wait(15)).main;
  assert.deepEqual([checked, objects], [{ 'daemons-stay-up': 3 }, { pods: 0, volumes: 0 }]);
});

test("a user's own partition, which only the agent sees, excuses a late stop and is listed", () => {
  const h = new History();
  const pod = h.running({ grace: 30 }).delete();
  h.wait(2).worker.report({ kind: 'reachability', reachable: false });
  h.wait(28).worker.report({ kind: 'reachability', reachable: true });
  h.wait(15);
  pod.signal();
  h.wait(5);
  pod.finish();
  assertHolds(h.wait(2));
  assert.deepEqual(judged(h).main.excused, [
    { invariant: GRACE, objects: ['pod/ns/app'], condition: 'the node is cut off by a partition', seconds: 35 },
    { invariant: GRACE, objects: ['pod/ns/app'], condition: 'the node is cut off by a partition', seconds: 8 },
  ]);
});

test('a soak counts the excuses that it does not list', () => {
  const h = new History();
  const pods = Array.from({ length: 103 }, (_, index) => h.pod({ name: `app-${index}` }).run());
  const start = h.worker.stop('kubelet');
  for (const pod of pods) pod.delete();
  h.wait(12);
  start();
  for (const pod of pods) pod.finish();
  const { excused } = judged(h.wait(1)).main;
  assert.deepEqual([excused.length, excused.at(-1).count], [100, 4]);
});

test('a short partition leaves only a short back-off', () => {
  const h = new History();
  const pod = h.running();
  cutOff(h, 4);
  pod.delete();
  assertMissedAfter(h, 2 * 4 + 5 + 10, GRACE, 'unsignalled');
});

test('so does a short pause of the API server', () => {
  const h = new History();
  const pod = h.running({ grace: 2 });
  for (const state of ['paused', 'running'])
    h.wait(1).controlPlane.report({ kind: 'daemon', daemon: 'kube-apiserver', state, pid: 103 });
  pod.delete();
  assertMissedAfter(h, 2 * 1 + 5 + 10, GRACE, 'unsignalled');
});

for (const [what, act] of [
  ['starts a newer pod', (h) => h.pod({ name: 'newer' }).run()],
  ['stops another', (_, other) => other.delete().finish()],
] as const) {
  test(`the recovery of a watch is over once the kubelet ${what}`, () => {
    const h = new History();
    const [pod, other] = [h.running(), h.running({ name: 'other' })];
    h.controlPlane.restart('kube-apiserver');
    pod.delete();
    assertQuiet(h.wait(40));
    act(h, other);
    assertMissedAfter(h, 10, GRACE, 'unsignalled');
  });
}

test('acting on a deletion from before the break proves nothing of the watch', () => {
  const h = new History();
  const [pod, other] = [h.running(), h.running({ name: 'other' })];
  other.delete();
  h.wait(1).controlPlane.restart('kube-apiserver');
  pod.delete();
  other.finish();
  assertMissedAfter(h, 105 + 10, GRACE, 'unsignalled');
});

test('no outage of the API excuses a container that has been signalled', () => {
  const h = new History();
  h.running({ grace: 5 }).delete().signal();
  h.controlPlane.stop('kube-apiserver');
  h.fault({ node: 'worker', partitions: true });
  assertMissedAfter(h, 17, GRACE, 'overran');
});

test('unless the kubelet that signalled it has since been replaced', () => {
  const h = new History();
  h.running({ grace: 5 }).delete().signal();
  h.fault({ node: 'worker', partitions: true });
  h.wait(1).worker.restart('kubelet');
  assertQuiet(h.wait(200));
});

test('nothing on its node excuses a finalizer', () => {
  const h = new History();
  const pod = h.running({ finalizers: ['example.com/slow'] }).delete();
  pod.stop().cleanUp().showFinished().request({ user: 'system:node:worker', grace: 0 }).update({ deletionGrace: 0 });
  h.fault({ node: 'worker', partitions: true });
  assertMissedAfter(h, 60, 'pod-leaves-terminating', 'stopped', /example.com\/slow/);
});

test('a stop that goes on failing with no fault stops being an excuse after a minute', () => {
  const failing = (seconds, details?) => {
    const h = new History();
    const pod = h.running({ grace: 5 }).delete();
    return h.repeat({ seconds, every: 10 }, () => pod.signal({ code: 'Unknown', message: 'no runc', ...details }));
  };
  assertQuiet(failing(70));
  assertViolates(failing(80), GRACE, 'overran', /StopContainer answered Unknown \(no runc\)/);
  assertQuiet(failing(300, { rule: 'fault-1' }));
});

for (const method of ['ListContainers', 'ListPodSandbox']) {
  test(`a ${method} that is made to fail, or is held, holds up its own node and no other`, () => {
    for (const disturb of [
      (h, node) => h.repeat({ seconds: 100, every: 1 }, () => node.call(method, { code: 'Unknown', rule: 'fault-1' })),
      (h, node) => node.hold(method) && h.wait(100),
    ]) {
      const [own, other] = ['worker', 'worker2'].map((name) => {
        const h = new History();
        h.running().exit();
        return disturb(h, h[name]);
      });
      assertQuiet(own);
      assertViolates(other, 'status-tells-truth', 'shown-running');
    }
  });
}

for (const [what, heldMs, missedAfter] of [
  ['rewrites', 0, 17],
  ['delays', 20_000, 20 + 15 + 17],
]) {
  test(`a rule that ${what} a stop excuses only the time for which it held it`, () => {
    const h = new History();
    const pod = h.running({ grace: 5 }).delete();
    h.worker.hold('StopContainer', { pod: pod.uid, container: pod.idOf('main'), timeout: 5, heldMs });
    assertMissedAfter(h, missedAfter, GRACE, 'overran');
  });
}

test('an excuse that lasts over a quarter of an hour is the result, even of a soak', () => {
  const stoppedFor = (seconds) => {
    const h = new History({ begin: { undecidedShare: 1 } });
    const pod = h.running();
    const start = h.worker.stop('kubelet');
    pod.delete();
    h.wait(seconds);
    start();
    pod.finish();
    return h.wait(1);
  };
  assertHolds(stoppedFor(900));
  assertInconclusive(stoppedFor(920), /the kubelet is down on worker, which excuses no more than 900 s/);
});

test('a pod may wait for ever for a volume that another pod has', () => {
  const h = new History();
  const volume = h.volume();
  h.running({ volume });
  h.pod({ volume, name: 'second', on: h.worker2 });
  assertHolds(h.wait(1200));
});

test('a node that is not Ready for a minute with no cause is itself the finding', () => {
  const h = new History();
  h.worker.update({ ready: false });
  assertMissedAfter(h, 60, 'daemons-stay-up', 'not-ready', /^worker had been not Ready/);
});

test('a shorter spell with no cause is no pass if a deadline needed it as an excuse', () => {
  const unready = (seconds: number, cause?: (h: History) => void) => {
    const h = new History();
    const pod = h.running();
    cause?.(h);
    h.worker.update({ ready: false });
    pod.delete();
    h.wait(seconds).worker.update({ ready: true });
    pod.finish();
    return h.wait(2);
  };
  assertHolds(unready(9));
  assertInconclusive(unready(25), /a deadline was missed by .* while worker was not Ready, with no fault/);
  assertHolds(unready(25, (h) => h.worker.restart('kubelet')));
});

test('it is undecided if the kubelet has only fallen silent, even in a soak', () => {
  const h = new History({ begin: { undecidedShare: 1 } });
  h.running();
  h.worker.update({ ready: false, taints: ['node.kubernetes.io/unreachable'] });
  h.wait(70).worker.update({ ready: true, taints: [] });
  assertInconclusive(h.wait(1), /with no word from its kubelet, worker had been not Ready/);
});

test('it is no finding while its kubelet is stopped, or once the node has been deleted', () => {
  const h = new History();
  h.worker.stop('kubelet');
  h.worker.update({ ready: false });
  h.emit({ kind: 'node', record: h.worker2.record, gone: true });
  assertHolds(h.wait(200));
});

test('the time for which a node flaps is added up', () => {
  const h = new History();
  h.worker.update({ ready: false });
  h.wait(50).worker.update({ ready: true });
  h.wait(10).worker.update({ ready: false });
  assertMissedAfter(h, 10, 'daemons-stay-up', 'not-ready');
});

test('the healthy time between two short partitions adds nothing to the back-off', () => {
  const h = new History();
  const pod = h.running();
  cutOff(h, 1);
  cutOff(h.wait(60), 1);
  pod.delete();
  assertMissedAfter(h, 2 * 2 + 5 + 10, GRACE, 'unsignalled');
});

for (const [what, disturb] of [
  ['the controller manager', (h) => h.controlPlane.stop('kube-controller-manager')],
  ['the CSI driver', (h) => h.fault({ node: 'worker', stopsDriver: true })],
] as const) {
  test(`a pod with no finalizer and no volume does not wait for ${what}`, () => {
    const h = new History();
    h.running().delete().stop().showFinished();
    disturb(h);
    assertMissedAfter(h, 60, 'pod-leaves-terminating', 'stopped');
  });
}

test("a fault on something else does not provoke a pod's failing stops", () => {
  const h = new History();
  const pod = h.running({ grace: 5 }).delete();
  h.fault({ node: 'worker', volume: 'lun-0' });
  assertViolates(
    h.repeat({ seconds: 80, every: 10 }, () => pod.signal({ code: 'Unknown' })),
    GRACE,
    'overran',
  );
});

test("another driver's failing unmounts, which only the log tells of, are an excuse for four minutes", () => {
  const h = new History();
  const volume = h.folder();
  const { uid } = h.running({ volume }).delete().stop().showFinished();
  const line = `Operation for "{volumeName:${volume.record.uniqueName} podName:${uid} nodeName:}" failed. No retries`;
  const fail = (seconds) => h.repeat({ seconds, every: 10 }, () => h.worker.log(line));
  assertQuiet(fail(250));
  assertViolates(fail(10), 'pod-leaves-terminating', 'stopped');
});

test.run();
