import assert from 'node:assert/strict';
import { blockerOf, volumeBlockerOf } from '../../../harness/judging/invariants/blockers.ts';
import { judged, worldOf } from '../../support/history-verdicts.ts';
import { History } from '../../support/history.ts';
import { suite } from '../../support/test.ts';

const test = suite('invariants/blockers');

const FAILS = { code: 'Internal', message: 'no' };

const OF_A_POD = [
  [/^worker is off$/, (pod) => pod.node.powerOff()],
  [/^the kubelet of worker is down$/, (pod) => pod.node.stop('kubelet')],
  [/^the runtime of worker is down$/, (pod) => pod.node.stop('containerd')],
  [/^worker is unreachable$/, (pod) => pod.node.update({ ready: false })],
  [/^worker is unreachable$/, (pod) => pod.node.report({ kind: 'reachability', reachable: false })],
  [/^container main still runs \(pid 42 on worker\)$/, (pod) => pod.update({ finalizers: ['a'] })],
  [/runs .*; StopContainer answered Internal \(no\)$/, (pod) => pod.signal(FAILS)],
  [
    /; StopContainer took effect but answered Internal$/,
    (pod, h) => (pod.call('StopPodSandbox', FAILS), h.wait(1), pod.signal({ code: 'Internal', effect: true })),
  ],
  [/^\/var\/lib\S+ is still mounted on worker$/, (pod, h, volume) => volume.refuseUnmount(pod.stop().node)],
  [/^it has the finalizer a, b$/, (pod) => pod.update({ finalizers: ['a', 'b'], deletionGrace: 0 })],
  [
    /^it has the finalizer a$/,
    (pod) =>
      pod
        .stop()
        .cleanUp()
        .holds('logs')
        .update({ finalizers: ['a'] }),
  ],
];

for (const [blocker, act] of OF_A_POD) {
  test(`a pod's blocker reads ${blocker.source}`, () => {
    const h = new History();
    const volume = h.volume();
    const pod = h.running({ volume }).call('PullImage', FAILS);
    h.wait(1);
    act(pod.delete(), h, volume);
    const world = worldOf(h);
    assert.match(blockerOf(world, world.pod(pod.uid)), blocker);
  });
}

const OF_A_VOLUME = [
  [/^it is attached to worker2 but not mounted$/, (h, volume) => volume.attached(h.worker2)],
  [/^it has not been attached$/, (h, volume) => [h.worker, h.worker2].forEach((node) => volume.inUse(node))],
  [/^worker2 is off$/, (h) => h.worker2.powerOff()],
  [/fc\/lun-0 is still mounted on worker$/, (h, volume) => volume.arrive(h.worker)],
  [/^the kubelet of worker is down$/, (h, volume) => (volume.arrive(h.worker), h.worker.stop('kubelet'))],
  [/^worker is off$/, (h, volume) => (volume.arrive(h.worker), h.worker.powerOff())],
];

for (const [blocker, act] of OF_A_VOLUME) {
  test(`a volume's blocker reads ${blocker.source}`, () => {
    const h = new History();
    act(h, h.volume());
    const world = worldOf(h);
    assert.match(volumeBlockerOf(world, world.volume('lun-0'), world.node('worker2')), blocker);
  });
}

test("with nothing left to see, it has the kubelet's last error, and a second stuck pod keeps its own message", () => {
  const h = new History();
  for (const name of ['first', 'second']) {
    h.running({ name }).delete().stop().cleanUp();
    h.worker.log(`E0101 00:00:00.0 1 volume.go:1] "TearDown of ${name} failed" pod="ns/${name}"`);
  }
  const { message, others } = judged(h.wait(100)).main.violations.find(
    ({ invariant }) => invariant === 'pod-leaves-terminating',
  );
  assert.match(message, /^pod\/ns\/first .* It last logged: .*TearDown of first failed/);
  assert.match(others.join(), /^pod\/ns\/second .* It last logged: .*TearDown of second failed/);
});

test.run();
