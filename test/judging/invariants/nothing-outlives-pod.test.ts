import assert from 'node:assert/strict';
import type { Pod } from '../../support/history-pod.ts';
import { leakLinks } from '../../support/history-runtime-leaks.ts';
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

const test = suite('nothing-outlives-pod');

const ID = 'nothing-outlives-pod';

const LEFTOVERS: [RegExp, (pod: Pod) => unknown][] = [
  [/its folder$/, (pod) => pod.holds('folder')],
  [/its logs$/, (pod) => pod.holds('logs')],
  [/its cgroup$/, (pod) => pod.holds('cgroup')],
  [/its sandbox$/, (pod) => pod.holds('sandbox')],
  [/its process 1 \(the sandbox\)$/, (pod) => pod.sandbox()],
  [/its mount \/var\/lib\/kubelet\/pods/, (pod) => pod.mounted()],
  [
    /its address 10.0.0.7$/,
    (pod) => pod.node.report({ kind: 'holding', what: 'address', id: '10.0.0.7', sandbox: pod.idOf('sandbox') }),
  ],
];

for (const [message, leave] of LEFTOVERS) {
  test(`is violated by a leftover that reads ${message.source}`, () => {
    const h = new History();
    const volume = h.volume();
    leave(h.running({ volume }).delete().finish());
    volume.mounted(h.worker, false);
    if (!message.source.includes('mount')) volume.inUse(h.worker, false);
    assertInconclusive(h.wait(180), /nothing-outlives-pod: .*deadline was/);
    assertViolates(h.wait(1), ID, 'pod', message);
  });
}

test('holds when the last leftover is collected in time', () => {
  const h = new History();
  const pod = h.running().holds('logs').delete().finish();
  h.wait(170);
  pod.holds('logs', false);
  assertHolds(h.wait(60));
});

for (const what of ['address', 'sandbox'] as const) {
  test(`is violated by an ownerless ${what}`, () => {
    const h = new History();
    h.worker.report({ kind: 'holding', what, id: 'stray' });
    assertViolates(h.wait(151), ID, what, /for no known pod/);
  });
}

test('is violated by a global mount that outlives its last pod, and not before', () => {
  const h = new History();
  const volume = h.volume();
  const pods = ['one', 'two'].map((name) => h.running({ name, volume }));
  pods[0]!.delete().finish();
  assertHolds(h.wait(200));
  pods[1]!.delete().finish();
  assertQuiet(h.wait(150));
  assertViolates(h.wait(1), ID, 'volume', /worker still had pv\/lun-0 mounted/);
});

test('is inconclusive while the kubelet is down', () => {
  const h = new History();
  const pod = h.running();
  h.worker.stop('kubelet');
  pod.forceDelete();
  assertInconclusive(h.wait(400), /nothing-outlives-pod: .*suspended because the kubelet is down/);
});

for (const what of ['rootfs', 'netns']) {
  test(`is violated by a ${what} that stays, whether or not its pod is known`, () => {
    const h = new History();
    h.running().holds(what).delete().finish();
    h.worker.report({ kind: 'holding', what, id: 'left' });
    assertViolates(h.wait(181), 'nothing-outlives-pod', 'pod', new RegExp(`still had its ${what}`));
    assertViolates(h, 'nothing-outlives-pod', what, /for no known pod/);
  });
}

test('a pod that the API never showed has a resync more, as it may be a static one', () => {
  const h = new History();
  h.worker.report({ kind: 'holding', what: 'folder', id: 'orphan', pod: 'orphan' });
  assertMissedAfter(h, 150 + 90, ID, 'pod', /^241 s after pod\/orphan had gone, worker still had its folder$/);
});

test('an address that is heard of again keeps its age, unless it has passed to another sandbox', () => {
  assertClause(ID, 'address', { holds: ['next'], breaks: ['first'] }, (h, second) => {
    for (const sandbox of ['first', second]) {
      h.worker.report({ kind: 'holding', what: 'address', id: '10.0.0.7', sandbox });
      h.wait(80);
    }
  });
});

test("a sandbox's address belongs to the pod that any source ties the sandbox to", () => {
  const holds = [
    (pod) => pod.call('StopPodSandbox', { container: 'box' }),
    (pod) => pod.node.report({ kind: 'holding', what: 'sandbox', id: 'box', pod: pod.uid }),
    (pod) => pod.node.report({ kind: 'container', id: 'box', pod: pod.uid, pid: 1 }),
  ];
  const breaks = [
    (pod) => pod.call('StopContainer', { container: 'box' }),
    (pod) => pod.node.report({ kind: 'holding', what: 'rootfs', id: 'box', pod: pod.uid }),
  ];
  assertClause(ID, 'address', { holds, breaks }, (h, tie) => {
    tie(h.running());
    h.worker.report({ kind: 'holding', what: 'address', id: '10.0.0.7', sandbox: 'box' });
    h.wait(151);
  });
});

test('a global mount may stay only for a pod of that node that is yet to finish', () => {
  const breaks = [{ phase: 'Succeeded' }, { node: 'worker2' }, { claims: ['other'] }, { unusedClaims: ['lun-0'] }];
  assertClause(ID, 'volume', { holds: [{}], breaks }, (h, record) => {
    const volume = h.volume();
    h.pod({ volume, phase: 'Failed', name: 'done' });
    h.pod({ volume, ...record });
    volume.mounted(h.worker);
    h.wait(151);
  });
});

test("its deadline runs from the later of the pod's end and the pod's own unmount", () => {
  const steps = [(pod) => pod.stop().showFinished(), (pod) => pod.mounted(false)];
  for (const [first, second] of [steps, steps.toReversed()]) {
    assertClause(ID, 'volume', { holds: [150], breaks: [151] }, (h, seconds) => {
      const pod = h.running({ volume: h.volume() });
      first(pod);
      h.wait(160);
      second(pod);
      h.wait(seconds);
    });
  }
});

test('a volume leaves volumesInUse within 150 s of its last pod and mount', () => {
  const holds = [
    [150, () => {}],
    [200, (h, volume) => volume.inUse(h.worker, false)],
    [200, (h, volume) => h.pod({ volume, name: 'waiting' })],
    [200, (h, volume) => volume.mounted(h.worker)],
  ];
  const breaks = [
    [151, () => {}],
    [151, (_, volume) => volume.update({}, true)],
    [151, (h, volume) => h.pod({ volume, name: 'elsewhere', on: h.worker2 })],
  ];
  assertClause('nothing-outlives-pod', 'in-use', { holds, breaks }, (h, [seconds, act]) => {
    const volume = h.volume();
    h.running({ volume }).delete().finish();
    volume.mounted(h.worker, false);
    act(h, volume);
    h.wait(seconds);
  });
});

test("no file of a pod's containers outlasts its last sandbox by 150 s", () => {
  assertClause(ID, 'file', { holds: [[150], [200, true]], breaks: [[151]] }, (h, [seconds, isRemoved]) => {
    const pod = h.running().delete().finish();
    const file = { kind: 'holding', what: 'file', id: '/var/log/containers/main.log', pod: pod.uid };
    h.worker.report(file);
    h.wait(100);
    if (isRemoved) h.worker.report({ ...file, gone: true });
    h.wait(seconds - 100);
  });
});

test("conmon's link hides no other file of its pod", () => {
  const h = new History();
  leakLinks(h, { also: ['/run/runc/main'] });
  assert.deepEqual(
    judged(h).breaches.map(({ violation }) => violation.mechanism),
    ['conmon-leaves-link', undefined],
  );
});

test("a kubelet removes the folder that it made for a volume within 150 s of the volume's last pod and mount", () => {
  const folder = { kind: 'holding', what: 'plugin-folder', id: 'csi/pv/lun-0' };
  const holds = [
    [150, () => {}],
    [200, (h) => h.worker.report({ ...folder, gone: true })],
    [200, (h) => h.worker.restart('kubelet')],
    [200, (h, volume) => h.pod({ volume, name: 'waiting' })],
    [200, (h, volume) => volume.mounted(h.worker)],
  ];
  const breaks = [
    [151, () => {}],
    [151, (_, volume) => volume.update({}, true)],
  ];
  assertClause(ID, 'plugin-folder', { holds, breaks }, (h, [seconds, act]) => {
    const volume = h.volume();
    h.wait(1).worker.report(folder);
    const pod = h.running({ volume });
    h.wait(20);
    pod.delete().finish();
    volume.leave(h.worker);
    act(h, volume);
    h.wait(seconds);
  });
});

test('a folder of no known volume is judged once its volume is known', () => {
  assertClause(ID, 'plugin-folder', { holds: [150], breaks: [151] }, (h, seconds) => {
    h.wait(1).worker.report({ kind: 'holding', what: 'plugin-folder', id: 'csi/pv/lun-0' });
    const volume = h.wait(30).volume();
    h.running({ volume }).delete().finish();
    volume.leave(h.worker);
    h.wait(seconds);
  });
});

test('a kubelet does not go on for minutes with a pod of which nothing is left', () => {
  const complain = (pod) => pod.node.log(`E0101 00:00:00.0 1 worker.go:1] "Probe errored" podUID="${pod.uid}"`);
  const holds = [
    [2, complain],
    [5, (pod) => pod.node.log(`I0101 00:00:00.0 1 kubelet.go:1] "Volume detached" podUID="${pod.uid}"`)],
    [5, (pod, h) => (h.worker.restart('kubelet'), complain(pod))],
    [5, (pod) => complain(pod.holds('folder'))],
  ];
  const breaks = [
    [5, complain],
    [5, (pod) => pod.node.call('StopPodSandbox', { pod: pod.uid })],
  ];
  assertClause(ID, 'unforgotten', { holds, breaks }, (h, [times, act]) => {
    const pod = h.running({ uid: '01234567-0123-0123-0123-0123456789ab' }).delete().finish();
    for (let minute = 0; minute < 5; minute++) {
      if (minute < times) act(pod, h);
      h.wait(60);
    }
  });
});

test.run();
