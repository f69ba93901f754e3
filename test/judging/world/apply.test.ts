import assert from 'node:assert/strict';
import { liveContainers } from '../../../harness/judging/world/queries.ts';
import { worldOf } from '../../support/history-verdicts.ts';
import { History } from '../../support/history.ts';
import { suite } from '../../support/test.ts';

const test = suite('world/apply');

test('a list ends the pods that it leaves out', () => {
  const h = new History();
  const [kept, dropped] = [h.running({ name: 'kept' }), h.running({ name: 'dropped' })];
  const { pods } = worldOf(h.emit({ kind: 'listed', of: 'pod', uids: [kept.uid] }));
  assert.equal(pods.get(kept.uid)?.goneAt, undefined);
  assert.deepEqual([pods.get(dropped.uid)?.goneAt, pods.get(dropped.uid)?.blind], [h.t, true]);
});

test('a census ends what it leaves out', () => {
  const h = new History();
  const pod = h.running({ volume: h.volume() });
  const present = { mounts: ['global-lun-0'], containers: [pod.idOf('sandbox')], holdings: [`folder/${pod.uid}`] };
  h.worker.report({ kind: 'census', ...present });
  const { mounts, containers, holdings } = worldOf(h).node('worker');
  assert.deepEqual(
    { mounts: [...mounts.keys()], containers: [...containers.keys()], holdings: [...holdings.keys()] },
    present,
  );
});

test('a power cut ends processes, mounts, cgroups and held calls, but not folders', () => {
  const h = new History();
  const pod = h.running({ volume: h.volume() });
  h.worker.hold('StopContainer', { pod: pod.uid });
  h.worker.powerOff();
  const world = worldOf(h);
  const { mounts, holdings } = world.node('worker');
  assert.deepEqual([mounts.size, world.caught.size, liveContainers(world.pod(pod.uid))], [0, 0, []]);
  assert.deepEqual([...holdings.keys()], [`folder/${pod.uid}`]);
});

test("only someone else's delete of grace 0 is a force delete", () => {
  const h = new History();
  const pods = [h.running({ name: 'graceful' }).delete().finish(), h.running({ name: 'forced' }).forceDelete()];
  assert.deepEqual(
    pods.map(({ uid }) => worldOf(h).pod(uid).forceDeleted),
    [false, true],
  );
});

test('a successor does not take the request that deleted its namesake', () => {
  const h = new History();
  h.running().forceDelete();
  const { uid } = h.pod();
  assert.deepEqual(worldOf(h).pod(uid).requests, []);
});

test('a reused mount id is another mount', () => {
  const h = new History();
  h.volume().mounted(h.worker);
  h.worker.report({ kind: 'mount', id: 'global-lun-0', path: '/elsewhere', device: '0:9', fs: 'tmpfs' });
  assert.equal(worldOf(h).volume('lun-0').placements.get('worker')?.mounts.size, 0);
});

test('a volume keeps its new device when its old one is named again', () => {
  const h = new History();
  h.volume();
  h.emit({ kind: 'disk', volume: 'lun-0', device: '7:1' }).volume({ name: 'lun-1', device: '7:0' });
  assert.equal(worldOf(h).volume('lun-0').disk, '7:1');
});

test("a released volume does not take its claim's name back", () => {
  const h = new History();
  const released = h.volume();
  h.volume({ name: 'lun-1', device: '7:1', claim: 'ns/lun-0' });
  released.update({});
  assert.equal(worldOf(h).volumesByClaim.get('ns/lun-0')?.name, 'lun-1');
});

test("a volume that the harness did not make gets its device from a pod's mount", () => {
  const h = new History();
  const record = { uid: 'theirs', name: 'theirs', accessModes: ['ReadWriteOnce'], plugin: 'csi', claim: 'ns/data' };
  const { uid } = h.emit({ kind: 'volume', volume: record }).pod({ claims: ['data'] });
  const mount = { kind: 'mount', device: '7:5', fs: 'ext4' } as const;
  h.worker.report({ ...mount, id: 'global', path: '/var/lib/kubelet/plugins/globalmount' });
  h.worker.report({ ...mount, id: 'pod', path: `/var/lib/kubelet/pods/${uid}/volumes/kubernetes.io~csi/theirs/mount` });
  assert.equal(worldOf(h).volume('theirs').placements.get('worker')?.mounts.size, 2);
});

test('starvation is the time of high load and of late ticks', () => {
  const h = new History();
  h.starve(3).wait(4, 5);
  h.t += 6000;
  const { starvation } = worldOf(h.wait(2));
  assert.deepEqual(
    [0, 2500, 8000, 15_000].map((t) => starvation.since(t, h.t)),
    [10_000, 8500, 7000, 0],
  );
});

test('a power cut takes what is in memory, and a boot takes nothing', () => {
  const keptAfter = (on) => {
    const h = new History();
    for (const what of ['rootfs', 'netns', 'sandbox']) h.worker.report({ kind: 'holding', what, id: 'cgroup/a' });
    h.worker.report({ kind: 'use', id: 'use', how: 'open', device: '7:0', pid: 1, command: 'sh' });
    const { holdings, uses, daemons } = worldOf(h.emit({ kind: 'power', node: 'worker', on })).node('worker');
    return [holdings.size, uses.size, daemons.get('kubelet').state];
  };
  assert.deepEqual(
    [keptAfter(false), keptAfter(true)],
    [
      [1, 0, 'down'],
      [3, 1, 'running'],
    ],
  );
});

test('a census keeps the uses that it names', () => {
  const h = new History();
  for (const id of ['kept', 'dropped'])
    h.worker.report({ kind: 'use', id, how: 'open', device: '7:0', pid: 1, command: 'sh' });
  h.worker.report({ kind: 'census', mounts: [], containers: [], holdings: [], uses: ['kept'] });
  assert.deepEqual([...worldOf(h).node('worker').uses.keys()], ['kept']);
});

test('a list ends the namespaces and volumes that it leaves out, and nothing a second time', () => {
  const h = new History().namespace({ name: 'dropped' });
  h.volume();
  const { uid } = h.pod().forceDelete().vanish();
  h.emit({ kind: 'listed', of: 'namespace', uids: ['uid-ns'] });
  h.repeat({ seconds: 2, every: 1 }, () => h.emit({ kind: 'listed', of: 'volume', uids: [] }));
  const world = worldOf(h.emit({ kind: 'listed', of: 'pod', uids: [] }));
  assert.deepEqual(
    [[...world.namespaces.keys()], world.volume('lun-0').goneAt, world.pod(uid).goneAt],
    [['ns'], 1000, 1000],
  );
});

test("a pod's removal that is heard of twice happened the first time", () => {
  const h = new History();
  const pod = h.pod().forceDelete();
  assert.equal(worldOf(h.wait(1).emit({ kind: 'pod', pod: pod.record, gone: true })).pod(pod.uid).goneAt, 1000);
});

test("a static pod's new mirror owes nothing to the deletion of the old", () => {
  const h = new History();
  h.pod({ mirrorOf: 'static' }).forceDelete();
  h.wait(3).pod({ mirrorOf: 'static' });
  const world = worldOf(h);
  const { goneAt, deletions, requests, causes, forceDeleted } = world.pod('static');
  assert.deepEqual([goneAt, deletions, requests, causes, forceDeleted], [undefined, [], [], [], false]);
  assert.equal(world.podsByName.get('ns/app').length, 1);
});

test('a request is kept once, unless another user, verb or grace makes it a new one', () => {
  const h = new History();
  const { uid } = h
    .pod()
    .request()
    .request()
    .request({ user: 'other' })
    .request({ verb: 'evict' })
    .request({ grace: 5 });
  const kept = worldOf(h)
    .pod(uid)
    .requests.map(({ user, verb, grace = 'any' }) => `${user} ${verb} ${grace}`);
  assert.deepEqual(kept, ['admin delete any', 'other delete any', 'admin evict any', 'admin delete 5']);
});

test('a request for no grace is a force delete only once the API shows that it took', () => {
  const h = new History();
  const { uid } = h.running().delete().request({ grace: 0 });
  assert.equal(worldOf(h).pod(uid).forceDeleted, false);
});

test('a collection may take both a pod and its successor', () => {
  const h = new History();
  h.pod().request({ verb: 'deletecollection', name: undefined }).vanish();
  const { uid } = h.pod();
  assert.equal(worldOf(h).pod(uid).requests.length, 1);
});

test('a mount id is another mount if either its path or its device differs', () => {
  const sinces = [{}, { path: '/b' }, { device: '0:10' }].map((change) => {
    const h = new History();
    const mount = { kind: 'mount', id: 'id', path: '/a', device: '0:9', fs: 'tmpfs' };
    h.worker.report(mount);
    h.wait(1).worker.report({ ...mount, ...change });
    return worldOf(h).node('worker').mounts.get('id').since;
  });
  assert.deepEqual(sinces, [1000, 2000, 2000]);
});

test.run();
