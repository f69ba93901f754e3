import assert from 'node:assert/strict';
import { suspension } from '../../../harness/judging/invariants/suspensions.ts';
import { World } from '../../../harness/judging/world/world.ts';
import type { Pod } from '../../support/history-pod.ts';
import type { Volume } from '../../support/history-volume.ts';
import { assertInconclusive, assertQuiet, assertViolates } from '../../support/history-verdicts.ts';
import { History } from '../../support/history.ts';
import { suite } from '../../support/test.ts';

const test = suite('suspensions');

const REMOVAL = 60;

interface Stuck {
  h: History;
  pod: Pod;
  volume: Volume;
}

/** A pod whose containers have stopped, and that never leaves Terminating. */
function stuck(): Stuck {
  const h = new History();
  const volume = h.volume({ plugin: 'csi' });
  return { h, volume, pod: h.running({ volume }).delete().stop().showFinished() };
}

/** A failed CSI call, without the calls that would have to come before it. */
function fail({ h, volume, pod }: Stuck, method: string): void {
  const owner = /^Node(Unp|P)ublish/.test(method) ? pod.uid : undefined;
  h.worker.report({
    kind: 'call',
    api: 'csi',
    id: 'x',
    method,
    stage: 'end',
    code: 'Internal',
    volume: volume.name,
    pod: owner,
  });
}

function assertMissedAfter(h: History, seconds: number): void {
  assertQuiet(h.wait(seconds));
  assertViolates(h.wait(1), 'pod-leaves-terminating', 'stopped');
}

const LASTING: [reason: string, recovery: number, begin: (stuck: Stuck) => () => void][] = [
  ['the API server is down', 105, ({ h }) => h.controlPlane.stop('kube-apiserver')],
  [
    'the controller manager is down',
    15,
    ({ h, pod }) => {
      pod.update({ finalizers: ['example.com/x'] });
      return h.controlPlane.stop('kube-controller-manager');
    },
  ],
  ['the node is off', 15, ({ h }) => h.worker.powerOff()],
  ['the node is cut off', 105, ({ h }) => h.fault({ node: 'worker', partitions: true })],
  ['the kubelet is down', 15, ({ h }) => h.worker.stop('kubelet')],
  ['the runtime is down', 20, ({ h }) => h.worker.stop('containerd')],
  [
    'the node is not Ready',
    15,
    ({ h }) => {
      h.worker.update({ ready: false, taints: ['node.kubernetes.io/unreachable'] });
      return () => h.worker.update({ ready: true });
    },
  ],
  ['the CSI driver is down', 122, ({ h }) => h.fault({ node: 'worker', stopsDriver: true })],
  ['an observer is blind', 0, ({ h }) => h.gap('worker')],
  ['a call is being held', 15, ({ h, pod }) => h.worker.hold('StopPodSandbox', { pod: pod.uid })],
];

for (const [reason, recovery, begin] of LASTING) {
  test(`a deadline waits while ${reason}, and starts afresh ${recovery} s later`, () => {
    const state = stuck();
    const { h } = state;
    const end = begin(state);
    assertInconclusive(h.wait(200), new RegExp(`pod-leaves-terminating: .*suspended because ${reason}`));
    end();
    assertMissedAfter(h, REMOVAL + (reason === 'the node is off' ? 20 : recovery));
  });
}

const FAILING: [what: string, recovery: number, act: (stuck: Stuck) => unknown][] = [
  ['StopContainer fails', 15, ({ pod }) => pod.signal({ code: 'Unavailable' })],
  ['StopPodSandbox fails', 15, ({ pod }) => pod.call('StopPodSandbox', { code: 'Unknown' })],
  ['ContainerStatus fails', 15, ({ pod }) => pod.call('ContainerStatus', { code: 'Unknown' })],
  ['PodSandboxStatus fails', 15, ({ pod }) => pod.call('PodSandboxStatus', { code: 'Unknown' })],
  ['NodeUnpublishVolume fails', 122, (state) => fail(state, 'NodeUnpublishVolume')],
  ["the pod's mount is busy", 122, ({ h, pod, volume }) => volume.refuseUnmount(h.worker, pod.mountPath)],
];

for (const [what, recovery, act] of FAILING) {
  test(`removal waits while ${what}, but not for a kubelet that stops trying`, () => {
    const state = stuck();
    state.h.fault({ node: 'worker', name: 'catch-calls' });
    state.h.repeat({ seconds: 200, every: 10 }, () => act(state));
    assertMissedAfter(state.h, REMOVAL + recovery - 10);
  });
}

const NO_EXCUSE: [what: string, act: (stuck: Stuck) => unknown][] = [
  ['NotFound from StopContainer', ({ pod }) => pod.signal({ code: 'NotFound' })],
  ['NotFound from ContainerStatus', ({ pod }) => pod.call('ContainerStatus', { code: 'NotFound' })],
  ['a failing RemovePodSandbox', ({ pod }) => pod.call('RemovePodSandbox', { code: 'Unknown' })],
  ['a failing NodeStageVolume', (state) => fail(state, 'NodeStageVolume')],
  ['a failing NodePublishVolume', (state) => fail(state, 'NodePublishVolume')],
  ['a failing NodeUnstageVolume', (state) => fail(state, 'NodeUnstageVolume')],
  ['a busy global mount', ({ h, volume }) => volume.refuseUnmount(h.worker)],
  ['a rule that answers at once', ({ h, pod }) => h.worker.hold('RemovePodSandbox', { pod: pod.uid })()],
  ["another node's kubelet", ({ h }) => h.worker2.restart('kubelet')],
  ["another pod's failing stop", ({ h }) => h.worker.call('StopContainer', { pod: 'other', code: 'Unknown' })],
];

for (const [what, act] of NO_EXCUSE) {
  test(`removal does not wait for ${what}`, () => {
    const state = stuck();
    state.h.repeat({ seconds: REMOVAL, every: 10 }, () => act(state));
    assertMissedAfter(state.h, 0);
  });
}

for (const method of [
  'ControllerPublishVolume',
  'NodeStageVolume',
  'NodePublishVolume',
  'NodeUnstageVolume',
  'ControllerUnpublishVolume',
]) {
  test(`a move waits while ${method} fails`, () => {
    const h = new History();
    const volume = h.volume({ plugin: 'csi' });
    const pod = h.pod({ volume });
    h.repeat({ seconds: 300, every: 100 }, () => fail({ h, pod, volume }, method));
    assertQuiet(h.wait(181));
    assertViolates(h.wait(1), 'volume-moves', 'waiting', new RegExp(`${method} answered Internal`));
  });
}

test('stopping a container waits for neither the controller manager nor the CSI driver', () => {
  const h = new History();
  h.running().delete();
  h.controlPlane.stop('kube-controller-manager');
  h.fault({ node: 'worker', stopsDriver: true });
  assertViolates(h.wait(11), 'grace-period-honoured', 'unsignalled');
});

test('nothing suspends a contradiction', () => {
  const h = new History();
  const volume = h.volume();
  h.worker.stop('kubelet');
  h.controlPlane.stop('kube-apiserver');
  for (const node of [h.worker, h.worker2]) volume.mounted(node);
  assertViolates(h.wait(1), 'rwo-single-mount', 'mounted');
});

/** `kill` is the stop of a container that has been signalled. */
const WAITS = ['stop', 'kill', 'status', 'removal', 'clean-up', 'finalization', 'move'];
const BUT_KILL = WAITS.filter((wait) => wait !== 'kill');
const OF_VOLUMES = ['removal', 'clean-up', 'finalization', 'move'];

/** What each condition suspends, and for how many seconds after a provoked instant of it and an unprovoked 100 s. */
const TABLE = {
  'api-down': [BUT_KILL, 105, 105],
  'api-paused': [BUT_KILL, 5, 105],
  partition: [BUT_KILL, 5, 105],
  'controllers-down': [['removal', 'finalization', 'move'], 15, 15],
  'node-off': [WAITS, 15, 15],
  'kubelet-down': [WAITS, 15, 15],
  'runtime-down': [WAITS, 20, 20],
  'node-unready': [BUT_KILL, 15, 15],
  'call-held': [WAITS, 15, 15],
  'stop-failing': [WAITS, 15, -Infinity],
  'status-failing': [BUT_KILL, 15, -Infinity],
  'collection-failing': [['clean-up'], 60, -Infinity],
  'driver-down': [OF_VOLUMES, 5, 122],
  'unpublish-failing': [OF_VOLUMES, 5, 122],
  'unstage-failing': [['clean-up', 'move'], 5, 122],
  'set-up-failing': [['move'], 5, 122],
};

for (const [name, [waits, ...recoveries]] of Object.entries(TABLE)) {
  test(`${name} suspends what it can hold up, for as long as Kubernetes may take to go on`, () => {
    const world = new World('1.34');
    const volume = Object.assign(world.volume('data'), { record: { plugin: 'csi' } });
    const subject = { pods: [world.pod('app')], volumes: [volume] };
    const resumesAt = (wait) =>
      suspension(world, wait === 'kill' ? { wait: 'stop', subject, signalledAt: 0 } : { wait, subject }).resumesAt /
      1000;
    world.conditions.touch(name, 0, true);
    assert.deepEqual(
      WAITS.filter((wait) => resumesAt(wait) > 0),
      waits,
    );
    const afterAnInstant = resumesAt(waits[0]);
    world.conditions.touch(name, 100_000, false);
    assert.deepEqual([afterAnInstant, resumesAt(waits[0]) - 100], recoveries);
  });
}

test("a kubelet's working watch ends only its own wait, and only for a break that had ended by then", () => {
  const resumesAt = (name, wait, watchRecoveredAt) => {
    const world = new World('1.34');
    world.conditions.touch(name, 1000);
    const nodes = [Object.assign(world.node('worker'), { watchRecoveredAt })];
    return suspension(world, { wait, subject: { nodes } }).resumesAt;
  };
  assert.equal(resumesAt('api-down', 'stop', 1000), 1000);
  assert.equal(resumesAt('api-down', 'stop', 999), 106_000);
  assert.equal(resumesAt('api-down', 'move', 1000), 106_000);
  assert.equal(resumesAt('kubelet-down', 'stop', 1000), 16_000);
});

test.run();
