import assert from 'node:assert/strict';
import { declare, staticPod } from '../../support/history-endings.ts';
import { judged, worldOf } from '../../support/history-verdicts.ts';
import { History } from '../../support/history.ts';
import { suite } from '../../support/test.ts';

const test = suite('judge/timeline');

function timelineOf(h: History, invariant: string): string[] {
  const { timeline } = judged(h).breaches.findLast(({ violation }) => violation.invariant === invariant).violation;
  return timeline.map(({ seconds, where, text }) => `${seconds} ${where}: ${text}`);
}

test("a pod's timeline has its life, and what happened to its own node and the cluster meanwhile", () => {
  const h = new History();
  h.worker.restart('containerd');
  const pod = h.wait(1).running().sandbox(false);
  h.worker2.restart('kubelet');
  h.controlPlane.restart('kube-controller-manager');
  for (const reachable of [true, false, true]) h.worker.report({ kind: 'reachability', reachable });
  for (const ready of [false, true, true]) h.worker.update({ ready });
  h.wait(1).fault({ node: 'worker', pod: pod.uid })();
  pod
    .request({ verb: 'evict', grace: 5 })
    .update({ deletionGrace: 5 })
    .signal({ code: 'Unknown' })
    .exit()
    .sandbox()
    .sandbox(false);
  pod
    .call('RemoveContainer')
    .call('ContainerStatus', { code: 'NotFound' })
    .request({ user: 'system:node:worker', grace: 0 });
  pod.update({ phase: 'Failed', reason: 'Evicted' }).vanish();
  h.worker.log('"Failed to delete pod" pod="ns/app" err="pod not found"');
  assert.deepEqual(timelineOf(h, 'clean-delete-is-quiet'), [
    '2 worker: container main of app started',
    '2 api: pod app is Running',
    '7 worker: the sandbox of app ended',
    '7 control-plane: kube-controller-manager stopped',
    '7 control-plane: kube-controller-manager restarted',
    '7 worker: cannot reach the API server',
    '7 worker: reaches the API server',
    '7 api: worker is not Ready',
    '7 api: worker is Ready',
    '8 worker: fault: a fault',
    '8 worker: healed: a fault',
    '8 api: admin evicted pod app, asking for 5 s of grace',
    '8 api: pod app is Terminating, with 5 s of grace',
    '8 worker: kubelet stops container main of app, allowing 5 s',
    '8 worker: StopContainer answered Unknown',
    '8 worker: container main of app ended',
    '8 api: pod app is Failed (Evicted)',
    '8 api: pod app is gone',
  ]);
});

test("a volume's timeline has the pods that declare it, and counts repeats", () => {
  const h = new History();
  const volume = h.volume();
  h.pod({ name: 'stranger', claims: ['other'] }).delete();
  const pod = h.pod({ volume, claims: ['other', 'lun-0'] });
  volume.arrive(h.worker);
  pod.mounted().mounted(false).delete();
  h.repeat({ seconds: 2, every: 1 }, () => h.worker.report({ kind: 'busy', path: '/x', device: '7:0', holders: [] }));
  for (const writers of [[pod.uid], ['zed', pod.uid]]) h.worker.report({ kind: 'ledger', device: '7:0', writers });
  volume.attached(h.worker, false);
  volume.mounted(h.worker2);
  assert.deepEqual(timelineOf(h.wait(1), 'rwo-single-mount'), [
    '1 api: attached the volume to worker',
    '1 worker: mounted the volume',
    '1 worker: mounted the volume for pod app',
    '1 worker: unmounted the volume for pod app',
    '1 worker: unmount refused: target is busy (2 times)',
    '1 api: admin deleted pod app',
    '1 api: pod app is Terminating, with 30 s of grace',
    '3 ledger: app and zed write to the volume in turn',
    '3 api: detached the volume from worker, which still had it in use',
    '3 worker2: mounted the volume',
  ]);
});

test("a node's timeline goes back half a minute, in seconds since its run began", () => {
  const h = new History()
    .wait(9)
    .begin('later')
    .emit({ kind: 'lease', run: 'later', nodes: ['worker'] });
  h.fault({ node: 'worker', detail: 'too early' });
  const boot = h.wait(1).worker.powerOff();
  boot();
  h.wait(25).worker.crash('kubelet');
  assert.deepEqual(
    timelineOf(h.wait(5), 'daemons-stay-up').filter((line) => !line.includes('containerd')),
    [
      '1 worker: lost power',
      '1 worker: kubelet stopped',
      '1 worker: booted',
      '1 worker: kubelet restarted',
      '26 worker: kubelet stopped',
    ],
  );
});

test("a static pod's timeline has only its own manifest, and its node's has all", () => {
  const h = new History();
  const pod = staticPod(h);
  for (const digest of ['a', 'b'])
    h.worker.report({ kind: 'manifest', file: 'other.yaml', digest, namespace: 'ns', name: 'other' });
  declare(h, 'first', true);
  pod.stop();
  h.worker.crash('containerd');
  h.wait(1).worker.restart('containerd');
  h.wait(120);
  const manifests = (invariant: string) =>
    timelineOf(h, invariant).flatMap((line) => /manifest \S+yaml \w+/.exec(line)?.[0] ?? []);
  assert.deepEqual(manifests('static-pod-follows-manifest'), ['manifest web.yaml removed']);
  assert.deepEqual(manifests('daemons-stay-up'), ['manifest other.yaml changed', 'manifest web.yaml removed']);
});

test("a namespace's timeline says who deleted it", () => {
  const h = new History();
  h.controlPlane.report({
    kind: 'audit',
    verb: 'delete',
    resource: 'namespaces',
    name: 'ns',
    user: 'admin',
    code: 200,
    tookMs: 0,
  });
  h.namespace({ terminating: true }).wait(87);
  assert.deepEqual(timelineOf(h, 'namespace-leaves-terminating'), [
    '1 api: admin deleted the namespace',
    '1 api: namespace ns is Terminating',
  ]);
});

test('a timeline keeps only its last twenty steps', () => {
  const h = new History();
  const pod = h.running();
  for (let index = 0; index < 50; index++) h.fault({ pod: pod.uid, detail: `${index}` });
  pod.update({ phase: 'Pending' });
  const steps = timelineOf(h, 'status-tells-truth');
  assert.deepEqual([steps.length, steps[0]], [20, '6 api: fault: 31']);
});

test('it tells of pauses and faults, and not of bind mounts or of the mounts that a power cut took', () => {
  const h = new History();
  const volume = h.volume();
  const pod = h.pod({ volume }).mounted();
  const subpath = {
    kind: 'mount',
    id: 'sub',
    path: `/pods/${pod.uid}/volume-subpaths/lun-0/main/0`,
    device: '7:0',
    fs: 'ext4',
  };
  for (const gone of [undefined, true]) h.worker.report({ ...subpath, gone });
  for (const state of ['running', 'paused', 'running'])
    h.worker.report({ kind: 'daemon', daemon: 'kubelet', state, pid: 101 });
  h.controlPlane.start('etcd');
  h.fault({ volume: 'lun-0', detail: 'on the volume' });
  h.fault({ detail: 'on the cluster' });
  h.fault({ node: 'worker', detail: 'on the node' });
  h.worker.log('"Could not construct volume information"');
  h.worker.call('Status', { code: 'NotFound' });
  pod
    .call('RemoveContainer')
    .call('ContainerStatus', { code: 'NotFound', rule: 'rule' })
    .call('StopPodSandbox', { code: 'Unknown' });
  h.worker.powerOff();
  pod.update({ phase: 'Failed' }).update({ phase: 'Pending' });
  const { timeline } = worldOf(h).volume('lun-0');
  assert.deepEqual(
    timeline.notes.map(({ text }) => text),
    ['mounted the volume for pod app', 'fault: on the volume'],
  );
  assert.deepEqual(
    timelineOf(h, 'status-tells-truth').map((line) => line.split(/: (.*)/)[1]),
    [
      'ContainerStatus answered NotFound',
      'StopPodSandbox answered Unknown',
      'pod app is Failed',
      'pod app is Pending',
      'fault: on the cluster',
      'kubelet paused',
      'kubelet resumed',
      'fault: on the node',
      'kubelet could not reconstruct a volume',
      'Status answered NotFound',
      'lost power',
      'kubelet stopped',
      'containerd stopped',
    ],
  );
});

test("a pod's timeline leaves out the lives of the other pods of its volume", () => {
  const h = new History();
  const volume = h.volume();
  h.running({ volume, name: 'neighbour' });
  h.running({ volume }).mounted(false);
  const started = timelineOf(h.wait(3), 'no-unmount-under-container').filter((line) => line.endsWith('started'));
  assert.deepEqual(started, ['6 worker: container main of app started']);
});

test.run();
