import assert from 'node:assert/strict';
import { assertHolds, assertInconclusive, assertViolates, judged } from '../../support/history-verdicts.ts';
import { History } from '../../support/history.ts';
import { suite } from '../../support/test.ts';

const test = suite('daemons-stay-up');

const ID = 'daemons-stay-up';

for (const daemon of ['kubelet', 'containerd', 'kube-apiserver', 'kube-controller-manager'] as const) {
  test(`holds when a fault restarts ${daemon}, and is violated when it exits by itself`, () => {
    const h = new History();
    h.controlPlane.restart(daemon);
    assertHolds(h.wait(30));
    h.controlPlane.crash(daemon);
    assertViolates(h.wait(5), ID, daemon, /on control-plane exited without being made to/);
  });
}

test('sees a restart by the new process alone, and quotes the last line', () => {
  const h = new History();
  h.worker.log('panic: nil map');
  h.worker.start('kubelet');
  assertViolates(h.wait(5), ID, 'kubelet', /last logged line: panic: nil map/);
});

test('is not excused by a fault on another node, or by a later order to stop', () => {
  const h = new History();
  h.worker2.stop('kubelet');
  h.worker.crash('kubelet');
  h.starve(9).worker.log('Stopping kubelet: The Kubernetes Node Agent...', 'systemd');
  assertViolates(h.wait(5), ID, 'kubelet');
});

test('holds when systemd was told to stop it, even if the next tick is late', () => {
  const h = new History();
  h.worker.log('Stopping kubelet: The Kubernetes Node Agent...', 'systemd');
  h.worker.start('kubelet');
  h.t += 20_000;
  assertHolds(h.wait(10));
});

test('does not take the OOM killer for an order', () => {
  const h = new History();
  h.worker.log('kubelet.service: A process of this unit has been killed by the OOM killer.', 'systemd');
  h.worker.log('kubelet.service: Main process exited, code=killed, status=9/KILL', 'systemd');
  h.worker.crash('kubelet');
  assertViolates(h.wait(5), ID, 'kubelet');
});

test('holds across a power cut', () => {
  const h = new History();
  const boot = h.worker.powerOff();
  h.wait(30);
  boot();
  assertHolds(h.wait(30));
});

test('holds when a new kubelet exits for want of the runtime', () => {
  const h = new History();
  h.worker.stop('containerd');
  h.worker.restart('kubelet');
  h.wait(1).worker.crash('kubelet');
  assertHolds(h.wait(10));
});

test('holds when the controller manager loses its lease with the API server down', () => {
  const h = new History();
  h.controlPlane.stop('kube-apiserver');
  h.wait(12).controlPlane.crash('kube-controller-manager');
  assertHolds(h.wait(10));
});

test('is inconclusive when it loses its lease on a starved host', () => {
  const h = new History();
  h.starve(15).controlPlane.crash('kube-controller-manager');
  assertInconclusive(h.wait(10), /daemons-stay-up: on a starved host/);
});

test('is inconclusive when the API server was sent SIGKILL, and violated when another static pod was', () => {
  const afterKilling = (name: string) => {
    const [h, mirrorOf] = [new History(), 'a'.repeat(32)];
    h.running({ name, mirrorOf, on: h.controlPlane });
    h.controlPlane.crash('kube-apiserver');
    h.wait(1).controlPlane.log(`"Generic (PLEG): container finished" podID="${mirrorOf}" containerID="b" exitCode=137`);
    return h.wait(10);
  };
  assertInconclusive(afterKilling('kube-apiserver-control-plane'), /daemons-stay-up: after a SIGKILL/);
  assertViolates(afterKilling('etcd-control-plane'), ID, 'kube-apiserver');
});

test('is inconclusive when the history ends before an explanation could come', () => {
  const h = new History();
  h.worker.crash('kubelet');
  // The run has ended, and with it its lease of the node.
  const cluster = judged(h.wait(1)).results[1];
  assert.equal(cluster?.verdict, 'inconclusive');
  assert.match(cluster.reason, /daemons-stay-up: .*deadline was 3 s off/);
});

test.run();
