import assert from 'node:assert/strict';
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

test('calls CRI-O by its name', () => {
  const h = new History();
  Object.assign(h.events[0]!, { runtime: 'cri-o://1.34.3' });
  h.worker.crash('containerd');
  assertViolates(h.wait(5), ID, 'containerd', /cri-o on worker exited/);
});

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

const STOPPING = 'Stopping kubelet: The Kubernetes Node Agent...';

test('only an order to that unit, from systemd, explains an exit', () => {
  const breaks = [
    ['Stopping containerd container runtime...'],
    [`Not ${STOPPING}`],
    ['kubelet.service: Main process exited, code=killed, status=11/SEGV'],
    [STOPPING, 'kubelet'],
  ];
  const holds = [
    'code=killed, status=9/KILL',
    'code=killed, status=15/TERM',
    'Deactivated successfully',
    'Succeeded',
  ].map((words) => [`kubelet.service: ${words}`]);
  assertClause(ID, 'kubelet', { holds, breaks }, (h, [line, unit = 'systemd']) => {
    h.worker.log(line, unit);
    h.worker.crash('kubelet');
    h.wait(5);
  });
});

test('an order explains an exit up to 4 s after it, or up to 4 s before', () => {
  assertClause(ID, 'kubelet', { holds: [4], breaks: [5] }, (h, seconds) => {
    h.worker.log(STOPPING, 'systemd');
    h.wait(seconds).worker.crash('kubelet');
    h.wait(5);
  });
  assertClause(ID, 'kubelet', { holds: [4], breaks: [5] }, (h, seconds) => {
    h.worker.crash('kubelet');
    h.wait(seconds).worker.log(STOPPING, 'systemd');
    h.wait(5);
  });
});

test('a fault excuses only the daemons that it names', () => {
  assertClause(ID, 'kubelet', { holds: [['kubelet']], breaks: [['containerd'], undefined] }, (h, daemons) => {
    h.fault({ node: 'worker', daemons });
    h.worker.crash('kubelet');
    h.wait(5);
  });
});

test('a daemon may exit within 15 s of a boot', () => {
  assertClause(ID, 'containerd', { holds: [15], breaks: [16] }, (h, seconds) => {
    h.worker.powerOff()();
    h.wait(seconds).worker.crash('containerd');
    h.wait(5);
  });
});

test('a leader may exit within its lease of an outage of the API server, and no other daemon may', () => {
  const crashAfterPause = (daemon) => (h, seconds) => {
    h.controlPlane.start('kube-scheduler');
    for (const state of ['paused', 'running'])
      h.controlPlane.report({ kind: 'daemon', daemon: 'kube-apiserver', state, pid: 103 });
    h.wait(seconds).controlPlane.crash(daemon);
    h.wait(5);
  };
  assertClause(ID, 'kube-scheduler', { holds: [15], breaks: [16] }, crashAfterPause('kube-scheduler'));
  assertClause(ID, 'kubelet', { breaks: [1] }, crashAfterPause('kubelet'));
});

test('the runtime explains only a kubelet that is under 15 s old, and only if it was away within 5 s', () => {
  const crash =
    (daemon) =>
    (h, [age, sinceRuntime]) => {
      h.controlPlane.restart('kubelet');
      h.wait(age - sinceRuntime).controlPlane.restart('containerd');
      h.wait(sinceRuntime).controlPlane.crash(daemon);
      h.wait(5);
    };
  assertClause(
    ID,
    'kubelet',
    {
      holds: [[15, 5]],
      breaks: [
        [16, 5],
        [15, 6],
      ],
    },
    crash('kubelet'),
  );
  assertClause(ID, 'kube-apiserver', { breaks: [[15, 5]] }, crash('kube-apiserver'));
});

test('with no kubelet to tell of it, the exit of a static pod is in doubt and that of the runtime is not', () => {
  const h = new History();
  h.controlPlane.stop('kubelet');
  h.controlPlane.crash('kube-apiserver');
  assertInconclusive(h.wait(10), /with no kubelet to say how/);
  h.controlPlane.crash('containerd');
  assertViolates(h.wait(5), ID, 'containerd', /without being made to$/);
});

test('starvation puts in doubt only a leader, and only if it took over half of the lease', () => {
  const crash = (daemon) => (h, seconds) => {
    h.wait(20).starve(seconds).controlPlane.crash(daemon);
    h.wait(10);
  };
  assertClause(ID, 'kube-controller-manager', { holds: [8], breaks: [7] }, crash('kube-controller-manager'));
  assertClause(ID, 'kubelet', { breaks: [15] }, crash('kubelet'));
});

test('a crash loop is a finding at most every 8 s, and its first exit is not lost', () => {
  const h = new History();
  h.repeat({ seconds: 18, every: 1 }, () => h.worker.start('containerd'));
  assert.deepEqual(
    judged(h.wait(10)).breaches.map(({ violation }) => violation.at.slice(17, 19)),
    ['06', '15'],
  );
});

test('neither a pause nor a first start is an exit', () => {
  const h = new History();
  for (const state of ['paused', 'running']) h.worker.report({ kind: 'daemon', daemon: 'kubelet', state, pid: 101 });
  h.worker.start('etcd');
  assertHolds(h.wait(10));
});

test("a node's minute to be Ready starts once its kubelet has had time to, and starvation does not count", () => {
  const h = new History();
  const start = h.worker.stop('kubelet');
  h.worker.update({ ready: false });
  h.wait(30);
  start();
  h.worker.update({ ready: false });
  assertQuiet(h.wait(15).starve(20).wait(60));
  assertViolates(h.wait(6), ID, 'not-ready', /for 61 s/);
});

test('a node that is Ready again in time, or that has yet to join, is no finding', () => {
  const h = new History();
  h.emit({ kind: 'node', record: { ...h.worker.record, uid: 'new', name: 'new', ready: false } });
  h.worker.update({ ready: false });
  h.wait(59).worker.update({ ready: true });
  assertHolds(h.wait(70));
});

test.run();
