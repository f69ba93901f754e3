import assert from 'node:assert/strict';
import { assertHolds, worldOf } from '../../support/history-verdicts.ts';
import { History } from '../../support/history.ts';
import { suite } from '../../support/test.ts';

const test = suite('world/forget');

/** How many objects and map entries can be reached, private fields apart. */
function sizeOf(value: unknown, seen = new Set<unknown>()): number {
  if (typeof value !== 'object' || value === null || seen.has(value)) return 0;
  seen.add(value);
  const parts = value instanceof Map || value instanceof Set ? [...value.values()] : Object.values(value);
  return parts.reduce((total: number, part) => total + 1 + sizeOf(part, seen), 0);
}

test('the world is no larger after 200 lifecycles than after 50', () => {
  const h = new History();
  const shared = h.volume();
  const churn = (count: number) => {
    for (let index = 0; index < count; index++) {
      const name = h.id('name');
      const volume = h.namespace({ name }).volume({ name, device: '7:1', claim: `${name}/${name}` });
      shared.update({ claim: `${name}/shared` });
      const pod = h.pod({ name, namespace: name, volume }).run().holds('sandbox');
      h.worker.hold('StopPodSandbox', { pod: pod.uid })();
      h.worker.call('NodeUnpublishVolume', { pod: h.id('stray'), volume: h.id('stray'), code: 'NotFound' });
      h.worker.restart('kubelet');
      h.wait(1);
      pod.delete().finish().holds('sandbox', false);
      volume.leave(h.worker);
      volume.update({}, true);
      h.namespace({ name, gone: true }).wait(1);
    }
    return sizeOf(worldOf(h));
  };
  const [early, late] = [churn(50), churn(150)];
  assert.ok(late <= early, `It grew from ${early} to ${late}`);
  assertHolds(h.wait(40));
  const { pods, volumes } = worldOf(h);
  assert.deepEqual([pods.size, [...volumes.keys()]], [0, ['lun-0']]);
});

test('a pod that restarts for ever does not grow', () => {
  const h = new History();
  const pod = h.running();
  const restart = () => {
    const container = { kind: 'container', id: h.id('container'), pod: pod.uid, name: 'main', pid: 1 } as const;
    pod.call('StartContainer', { container: container.id });
    h.worker.report(container);
    h.worker.report({ ...container, gone: true });
    pod.call('StopContainer', { container: container.id });
  };
  const sizeAfter = (seconds: number) => sizeOf(worldOf(h.repeat({ seconds, every: 1 }, restart)));
  assert.equal(sizeAfter(100), sizeAfter(100));
});

test('a pod is remembered for as long as its node has something of it, and a little longer', () => {
  const h = new History();
  const pod = h.running().holds('logs').delete().finish();
  assert.ok(worldOf(h.wait(100)).pods.has(pod.uid));
  pod.holds('logs', false);
  assert.ok(!worldOf(h.wait(30)).pods.has(pod.uid));
});

test('a deleted volume is remembered for as long as it is mounted', () => {
  const h = new History();
  const volume = h.volume();
  volume.mounted(h.worker);
  volume.update({}, true);
  assert.ok(worldOf(h.wait(100)).volumes.has(volume.name));
  volume.mounted(h.worker, false);
  assert.equal(worldOf(h.wait(10)).volumesByDisk.size, 0);
});

test('a pod lingers for 20 s, or for ten minutes if its deleter is not known', () => {
  for (const [end, seconds] of [
    ['forceDelete', 20],
    ['vanish', 600],
  ]) {
    const h = new History().wait(9);
    const { uid } = h.pod()[end]();
    assert.ok(worldOf(h.wait(seconds)).pods.has(uid));
    assert.ok(!worldOf(h.wait(10)).pods.has(uid));
  }
});

test('a process, a mount or a use alone keeps a pod too', () => {
  const use = (pod) =>
    pod.node.report({ kind: 'use', id: 'u', how: 'open', device: '7:0', pid: 9, command: 'sh', pod: pod.uid });
  const isKept = (keep) => {
    const h = new History();
    const volume = h.volume();
    const pod = h.pod({ volume });
    keep(pod);
    pod.forceDelete();
    return worldOf(h.wait(40)).pods.has(pod.uid);
  };
  assert.deepEqual([(pod) => pod.sandbox(), (pod) => pod.mounted(), use].map(isKept), [true, true, true]);
  assert.equal(
    isKept(() => {}),
    false,
  );
});

test("forgetting a pod or a volume leaves its successor's name alone", () => {
  const h = new History();
  h.pod().forceDelete();
  h.volume().update({}, true);
  h.wait(3).volume({ name: 'next', device: '7:1', claim: 'ns/lun-0' });
  h.pod();
  const { podsByName, podsByNamespace, volumesByClaim, volumes } = worldOf(h.wait(40));
  assert.deepEqual([podsByName.get('ns/app').length, podsByNamespace.get('ns').size], [1, 1]);
  assert.deepEqual([[...volumes.keys()], volumesByClaim.get('ns/lun-0').name], [['next'], 'next']);
});

test('a deleted volume is also remembered while a pod declares it, a process has it or a node lists it', () => {
  const isKept = (keep) => {
    const h = new History().wait(9);
    const volume = h.volume();
    for (const listed of [true, false]) volume.inUse(h.worker2, listed);
    keep(h, volume);
    volume.update({}, true);
    return worldOf(h.wait(30)).volumes.has('lun-0');
  };
  const keeps = [
    (h, volume) => h.pod({ volume }),
    (h, volume) => volume.inUse(h.worker),
    (h) => h.worker.report({ kind: 'use', id: 'use', how: 'open', device: '7:0', pid: 1, command: 'sh' }),
  ];
  assert.equal(
    isKept(() => {}),
    false,
  );
  assert.deepEqual(keeps.map(isKept), [true, true, true]);
});

test('a disk that awaits its PersistentVolume is not forgotten', () => {
  const h = new History().emit({ kind: 'disk', volume: 'lun-0', device: '7:0' });
  assert.ok(worldOf(h.wait(40)).volumesByDisk.has('7:0'));
});

test.run();
