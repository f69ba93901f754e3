// Correct behaviour that looks wrong, as it was seen on real clusters.
import { assertHolds } from '../../support/history-verdicts.ts';
import { History } from '../../support/history.ts';
import { suite } from '../../support/test.ts';

const test = suite('looks-wrong');

test('the node that waits for a volume lists it as in use too', () => {
  const h = new History();
  const volume = h.volume();
  const old = h.running({ volume, name: 'old' });
  const successor = h.pod({ volume, name: 'new', on: h.worker2 });
  volume.inUse(h.worker2);
  h.wait(60);
  old.delete().finish();
  volume.leave(h.worker);
  successor.run();
  assertHolds(h.wait(10));
});

test('two pods on one node share a ReadWriteOnce volume', () => {
  const h = new History();
  const volume = h.volume();
  for (const name of ['one', 'two']) h.running({ name, volume });
  assertHolds(h.wait(200));
});

test("a graceful delete ends with the kubelet's delete of grace 0", () => {
  const h = new History();
  const pod = h.running().delete().stop().cleanUp();
  h.wait(1);
  pod.update({ deletionGrace: 0 }).remove();
  assertHolds(h.wait(70));
});

test('a force delete leaves the process alive for two seconds', () => {
  const h = new History();
  const pod = h.running().forceDelete().signal();
  h.wait(2.2);
  pod.exit().cleanUp();
  assertHolds(h.wait(70));
});

test('a returning kubelet unmounts the volume of an orphan before its process dies', () => {
  const h = new History();
  const volume = h.volume();
  const pod = h.running({ volume });
  const start = h.worker.stop('kubelet');
  pod.forceDelete();
  h.wait(30);
  start();
  pod.mounted(false).signal();
  h.wait(3);
  pod.exit().cleanUp();
  volume.leave(h.worker);
  assertHolds(h.wait(70));
});

test('good runs have alarming events and log lines', () => {
  const h = new History();
  const pod = h.running().delete();
  for (const reason of ['FailedAttachVolume', 'FailedMount', 'FailedPreStopHook']) {
    h.emit({ kind: 'warning', object: 'pod/ns/app', uid: pod.uid, reason, message: 'Multi-Attach error' });
  }
  h.worker.log('"ContainerStatus from runtime service failed" err="code = NotFound" pod="ns/app"');
  h.controlPlane.log('attacherDetacher.DetachVolume started: force detaching');
  pod.stop().call('ContainerStatus', { code: 'NotFound' }).finish();
  assertHolds(h.wait(70));
});

test('up to 1.25 a pod disappears while Running', () => {
  const h = new History({ kubernetes: 'v1.25.3' });
  h.running().delete().stop().cleanUp().remove();
  assertHolds(h.wait(70));
});

test('on 1.21 the object stays ten seconds, with its container waiting', () => {
  const h = new History({ kubernetes: 'v1.21.2' });
  const pod = h.running().delete().stop().show({ state: 'waiting', id: undefined }).update({ phase: 'Pending' });
  h.wait(10);
  pod.cleanUp().remove();
  assertHolds(h.wait(70));
});

test('after an out-of-service taint a Failed pod shows a running container', () => {
  const h = new History();
  const pod = h.running();
  const boot = h.worker.powerOff();
  h.worker.update({ taints: ['node.kubernetes.io/out-of-service'] });
  pod.update({ phase: 'Failed' });
  boot();
  assertHolds(h.wait(200));
});

test('deletion does not wait for unstage, detach, the sandbox or the logs', () => {
  const h = new History();
  const volume = h.volume();
  const pod = h.running({ volume }).holds('sandbox').holds('logs').delete().finish();
  h.wait(20);
  volume.leave(h.worker);
  h.wait(100);
  pod.holds('sandbox', false).holds('logs', false);
  assertHolds(h.wait(70));
});

test('recovery lags the end of a long busy mount by the back-off', () => {
  const h = new History();
  const volume = h.volume();
  h.running({ volume, name: 'old' }).delete().finish();
  const successor = h.pod({ volume, name: 'new', on: h.worker2 });
  h.repeat({ seconds: 488, every: 122 }, () => volume.refuseUnmount(h.worker));
  volume.leave(h.worker);
  h.wait(84);
  successor.run();
  assertHolds(h.wait(10));
});

test('termination takes ten seconds on a saturated host, and 30 more for a slice', () => {
  const h = new History();
  const pod = h.running().delete();
  h.starve(10);
  pod.stop().showFinished();
  h.wait(32);
  pod.finish();
  assertHolds(h.wait(70));
});

test('a controller is refused a pod just after boot', () => {
  const h = new History({ kubernetes: 'v1.20.3' });
  h.emit({ kind: 'warning', object: 'replicaset/ns/app', reason: 'FailedCreate', message: 'No API token found' });
  h.running().delete().finish();
  assertHolds(h.wait(70));
});

test.run();
