import assert from 'node:assert/strict';
import type { PodRecord } from '../../../../harness/history/records.ts';
import { Volume } from '../../../../harness/live/scenario/storage/volume.ts';
import { Pod } from '../../../../harness/live/scenario/workloads/pod.ts';
import { suite } from '../../../support/test.ts';
import { mockCluster } from '../mock-cluster.ts';

const test = suite("a pod's witnesses");
const NAMES = { uid: 'uid-1', namespace: 'shop', name: 'web' };
const RECORD: PodRecord = {
  ...NAMES,
  node: 'worker',
  phase: 'Pending',
  grace: 30,
  restartPolicy: 'Always',
  containers: [],
};

function podIn(defer: (cleanUp: () => unknown) => void, record = RECORD) {
  const { emit, events, ...cluster } = mockCluster(defer);
  const script = cluster.script();
  emit({ kind: 'pod', pod: record });
  const witnesses = () => events.filter((event) => event.kind === 'witness').map(({ seen }) => seen);
  return { pod: new Pod(script, script.world.pod(record.uid)), emit, witnesses };
}

test('a deletion is accounted for only by a request', async ({ defer }) => {
  const { pod, emit, witnesses } = podIn(defer);
  await assert.rejects(pod.accountedFor(), /never saw: who deleted pod web/);
  const request = { verb: 'delete', resource: 'pods', user: 'admin', userAgent: 'kubectl', code: 200 } as const;
  emit({ kind: 'audit', node: 'control-plane', namespace: 'shop', name: 'web', tookMs: 1, ...request });
  emit({ kind: 'pod', pod: { ...RECORD, deletionGrace: 30 } });
  await pod.accountedFor();
  assert.deepEqual(witnesses(), [false, true]);
});

test('a pod has exited only if its node showed a process of it', async ({ defer }) => {
  const { pod, emit } = podIn(defer);
  await assert.rejects(pod.exited(), /never saw/);
  const container = { kind: 'container', node: 'worker', id: 'c', pod: RECORD.uid, name: 'main', pid: 7 } as const;
  emit(container);
  emit({ ...container, gone: true });
  await pod.exited();
});

test('a container has restarted only when one has died and another of its name runs', async ({ defer }) => {
  const { pod, emit } = podIn(defer);
  const container = { kind: 'container', node: 'worker', id: 'c', pod: RECORD.uid, name: 'main', pid: 7 } as const;
  emit(container);
  await assert.rejects(pod.containerRestarted(), /never saw/);
  emit({ ...container, gone: true });
  emit({ ...container, id: 'd', name: 'main-2' });
  await assert.rejects(pod.containerRestarted(), /never saw/);
  emit({ ...container, id: 'e' });
  await pod.containerRestarted();
});

test('a pod is past its grace only once it has been deleted for that long', async ({ defer }) => {
  const { pod, emit } = podIn(defer);
  await assert.rejects(pod.pastItsGrace(), /never saw/);
  emit({ kind: 'pod', pod: { ...RECORD, deletionGrace: 30 } });
  await assert.rejects(pod.pastItsGrace({ secondsAgo: 170 }), /never saw/);
  await pod.pastItsGrace({ secondsAgo: 170 });
});

test('a pod is kept waiting only while it has a node and is wanted', async ({ defer }) => {
  const { pod, emit } = podIn(defer, { ...RECORD, node: undefined });
  await assert.rejects(pod.keptWaiting(), /never saw/);
  emit({ kind: 'pod', pod: RECORD });
  await pod.keptWaiting();
  emit({ kind: 'pod', pod: RECORD, gone: true });
  await assert.rejects(pod.keptWaiting(), /never saw/);
});

test("a pod's and a volume's state keep the names that version 0.1 gave their parts", ({ defer }) => {
  const { pod } = podIn(defer);
  assert.equal(pod.state.story, pod.state.timeline);
  const cluster = mockCluster(defer);
  const script = cluster.script();
  const { state } = new Volume(script, script.world.volume('data'), { path: '/dev/loop3', device: '7:3' });
  cluster.emit({ kind: 'disk', volume: 'data', device: '7:3' });
  assert.equal(state.device, '7:3');
  assert.equal(state.story, state.timeline);
});

test.run();
