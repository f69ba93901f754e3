import assert from 'node:assert/strict';
import { assertHolds, assertQuiet, assertViolates, judged, worldOf } from '../../support/history-verdicts.ts';
import { History } from '../../support/history.ts';
import { suite } from '../../support/test.ts';
import { forgetOnRestart, startSuccessor } from '../../support/history-bugs.ts';

const test = suite('world/which-volume');

const ID = 'rwo-single-mount';
const stray = (node, backing, gone?) =>
  node.report({ kind: 'mount', id: 'stray', path: '/mnt/stray', fs: 'ext4', ...backing, gone });
const use = (node, backing, gone?) =>
  node.report({ kind: 'use', id: 'use', how: 'mounted', pid: 77, command: 'sh', ...backing, gone });
const mechanisms = (h) => judged(h).main.violations.map(({ invariant, mechanism }) => `${invariant} ${mechanism}`);
const withoutDisks = (h) => Object.assign(h, { events: h.events.filter(({ kind }) => kind !== 'disk') });

function handOver(h, volume, pod) {
  pod.delete().finish();
  volume.leave(h.worker);
  return h.wait(1).running({ volume, name: 'new', on: h.worker2 });
}

test("a forgotten mount of another driver's folder is a double mount, and has its mechanism", () => {
  const h = new History();
  const volume = h.folder();
  forgetOnRestart(h, volume);
  startSuccessor(h, volume);
  assert.ok(mechanisms(h).includes(`${ID} kubelet-restart-before-unstage`));
});

test('so it is with a driver that needs no attaching, of which no node ever says a word', () => {
  const h = new History();
  const volume = h.folder();
  volume.inUse = volume.attached = () => {};
  forgetOnRestart(h, volume);
  startSuccessor(h, volume);
  assert.deepEqual(mechanisms(h), [`${ID} kubelet-restart-before-unstage`]);
});

test('a clean handover of a folder passes, and counts the volume', () => {
  const h = new History();
  const volume = h.folder();
  handOver(h, volume, h.running({ volume }));
  assertHolds(h);
  assert.equal(judged(h).main.checked[ID], 1);
});

for (const [what, folder, record] of [
  ['a CSI volume before 1.24', 'csi/pv/data/globalmount', {}],
  ['a raw CSI volume', 'csi/volumeDevices/staging/data/device', {}],
  ['a Fibre Channel LUN', 'fc/aa-bb-lun-3', { uniqueName: 'kubernetes.io/fc/[aa bb]:3' }],
  ['a Fibre Channel WWID', 'fc/3600a', { uniqueName: 'kubernetes.io/fc/[3600a]' }],
] as const) {
  test(`the global mount of ${what} is known by its path alone`, () => {
    const mountedAt = (path) => {
      const h = new History();
      h.running({ volume: h.folder('data', record) });
      stray(h.worker2, { path: `/var/lib/kubelet/plugins/kubernetes.io/${path}`, device: '0:99', root: '/' });
      return h.wait(1);
    };
    assertViolates(mountedAt(folder), ID, 'mounted');
    assertQuiet(mountedAt(folder.replace(/data|-3|3600a/, '$&0')));
  });
}

for (const keepsRoots of [true, false]) {
  test(`two folders of one device are two volumes, ${keepsRoots ? 'by' : 'even without'} their roots`, () => {
    const h = new History();
    for (const node of [h.worker, h.worker2]) stray(node, { device: '7:5', root: '/' });
    h.wait(1).running({ volume: h.folder('a', { device: '7:5' }), name: 'a' });
    h.running({ volume: h.folder('ab', { device: '7:5' }), name: 'b', on: h.worker2 });
    if (!keepsRoots) for (const event of h.events) delete event.root;
    assertHolds(h);
  });
}

for (const [root, isOfIt] of [
  ['/shared/data', true],
  ['/shared/data/logs', true],
  ['/shared/database', false],
  ['/shared', false],
]) {
  test(`a stray mount of ${root} is ${isOfIt ? '' : 'not '}of the volume in /shared/data, whichever came first`, () => {
    for (const strayIsFirst of [true, false]) {
      const h = new History();
      if (strayIsFirst) stray(h.worker2, { device: '254:0', root });
      h.wait(1).running({ volume: h.folder() });
      if (!strayIsFirst) stray(h.worker2, { device: '254:0', root });
      if (isOfIt) assertViolates(h.wait(1), ID, 'mounted');
      else assertHolds(h.wait(1));
    }
  });
}

for (const plugin of ['fc', 'csi']) {
  test(`with no roots, a later stray mount of a ${plugin} volume's device is of that volume`, () => {
    const h = new History();
    h.running({ volume: h.volume({ plugin, device: '259:1' }) });
    stray(h.worker2, { device: '259:1' });
    assertViolates(withoutDisks(h.wait(1)), ID, 'mounted');
  });
}

test("a device's number that passes to a new volume is no longer the old one's", () => {
  const h = new History();
  const old = h.volume();
  h.running({ volume: old }).delete().finish();
  old.leave(h.worker);
  const next = h.wait(1).volume({ name: 'lun-1' });
  const before = h.events.findLastIndex(({ kind }) => kind === 'disk');
  h.events.splice(before, 1);
  h.running({ volume: next, name: 'next', on: h.worker2 });
  assertHolds(h.wait(200));
  stray(h.worker, { device: '7:0' });
  assertViolates(h.wait(1), ID, 'mounted', /pv\/lun-1/);
});

test('a device is no evidence once the last mount of its volume has gone', () => {
  const h = new History();
  const volume = h.folder('data', { device: '8:16', root: '/' });
  h.running({ volume }).delete().finish();
  volume.leave(h.worker);
  for (const node of [h.worker, h.worker2]) stray(node, { device: '8:16', root: '/' });
  assertHolds(h.wait(5));
});

test('two PersistentVolumes with one handle are one volume', () => {
  const h = new History();
  const first = h.folder();
  h.running({ volume: first });
  const second = h.folder('again', { uniqueName: first.record.uniqueName, root: first.root });
  h.pod({ volume: second, name: 'other', on: h.worker2 }).mounted();
  assertViolates(h.wait(1), ID, 'mounted');
});

for (const plugin of ['secret', 'csi']) {
  test(`an inline ${plugin} volume that has a PersistentVolume's name is not that volume`, () => {
    const h = new History();
    h.running({ volume: h.folder() });
    const { uid } = h.running({ name: 'other', on: h.worker2 });
    stray(h.worker2, {
      path: `/var/lib/kubelet/pods/${uid}/volumes/kubernetes.io~${plugin}/data`,
      device: '0:50',
      root: '/',
    });
    assertHolds(h.wait(5));
  });
}

test('mounts that are heard of before their volume are matched to it once it is', () => {
  const h = new History();
  const volume = h.folder();
  h.events.pop();
  for (const node of [h.worker, h.worker2]) volume.mounted(node);
  assertQuiet(h.wait(2));
  volume.update({});
  assertViolates(h.wait(1), ID, 'mounted');
});

for (const how of ['mounted', 'open']) {
  test(`a process that still has it ${how} after the node has let go is a second user`, () => {
    const h = new History();
    const volume = h.folder();
    const pod = h.running({ volume });
    use(h.worker, { how, device: '254:0', root: '/shared/data' });
    handOver(h, volume, pod);
    assertViolates(h, ID, 'mounted', new RegExp(`on worker process 77 \\(sh\\) has it ${how}`));
  });
}

for (const [how, end] of [
  ['is reported late', (h, backing) => use(h.worker, backing, true)],
  ['is missing from a census', (h) => h.worker.report({ kind: 'census', mounts: [], containers: [], holdings: [] })],
] as const) {
  test(`a use whose end ${how} is no double mount`, () => {
    const h = new History();
    const volume = h.folder();
    const backing = { device: '254:0', root: '/shared/data' };
    const pod = h.running({ volume });
    use(h.worker, backing);
    pod.delete().finish();
    volume.leave(h.worker);
    h.pod({ volume, name: 'new', on: h.worker2 }).run();
    end(h.wait(1.5), backing);
    assertHolds(h.wait(5));
  });
}

test('the ledger convicts by itself, long after the escaped writer has lost its pod', () => {
  const h = new History();
  const volume = h.volume();
  const old = h.running({ volume });
  h.worker.report({ kind: 'ledger', device: '7:0', writers: [old.uid] });
  old.delete().finish();
  volume.leave(h.worker);
  const next = h.wait(100).running({ volume, name: 'new', on: h.worker2 });
  assertHolds(h);
  h.worker2.report({ kind: 'ledger', device: '9:9', writers: [next.uid, old.uid] });
  assertViolates(h, ID, 'mounted', /on worker and worker2 at once, with two live writers: app and new$/);
  assert.equal(judged(h).main.violations[0].count, 1);
});

test('two writers on one node, or on a volume for many nodes, are allowed', () => {
  for (const accessModes of [['ReadWriteOnce'], ['ReadWriteMany']]) {
    const h = new History();
    const volume = h.volume({ accessModes });
    const on = accessModes[0] === 'ReadWriteOnce' ? h.worker : h.worker2;
    const writers = [h.running({ volume }).uid, h.running({ volume, name: 'other', on }).uid];
    h.worker.report({ kind: 'ledger', device: '7:0', writers });
    assertHolds(h);
  }
});

const volumeOfStray = (h) => worldOf(h).node('worker2').mounts.get('stray').volume?.name;

test('of nested folders, a stray mount is of the innermost that has it', () => {
  for (const names of [
    ['all', 'inner'],
    ['inner', 'all'],
  ]) {
    const owners = ['/shared/inner/logs', '/other'].map((root) => {
      const h = new History();
      for (const name of names) h.folder(name, name === 'all' ? { root: '/' } : {}).mounted(h.worker);
      stray(h.worker2, { device: '254:0', root });
      return volumeOfStray(h);
    });
    assert.deepEqual(owners, ['inner', 'all']);
  }
});

test("with no roots, an earlier mount of a volume's device is of that volume unless the volume may be a folder", () => {
  const ownerFor = (plugin, path = '/mnt/stray', on = 'worker') => {
    const h = new History();
    stray(h.worker2, { device: '7:0', path });
    h.wait(1)
      .pod({ volume: h.volume({ plugin }), on: h[on] })
      .mounted();
    return volumeOfStray(withoutDisks(h));
  };
  const global = '/var/lib/kubelet/plugins/kubernetes.io/other';
  assert.deepEqual([ownerFor('fc'), ownerFor('csi', global, 'worker2')], ['lun-0', 'lun-0']);
  assert.deepEqual(
    [ownerFor('csi'), ownerFor('local'), ownerFor('csi', global), ownerFor('csi', undefined, 'worker2')],
    Array(4).fill(undefined),
  );
});

test("with no roots, a device of two volumes stands for neither, and no pod's other volume is inferred from it", () => {
  const ownerWith = (names, path = '/mnt/stray') => {
    const h = new History();
    for (const name of names) h.pod({ name, volume: h.volume({ name }) }).mounted();
    stray(h.worker2, { device: '7:0', path });
    return volumeOfStray(withoutDisks(h));
  };
  assert.deepEqual(
    [ownerWith(['a']), ownerWith(['a', 'b']), ownerWith(['a'], '/pods/other/volumes/csi/inline')],
    ['a', undefined, undefined],
  );
});

test('a stray mount keeps a device for its volume after the named mounts have gone', () => {
  for (const root of ['/', undefined]) {
    const h = new History();
    const pod = h.pod({ volume: h.volume({ root }) }).mounted();
    stray(h.worker, { device: '7:0', root });
    pod.mounted(false);
    stray(h.worker2, { device: '7:0', root });
    assert.equal(volumeOfStray(withoutDisks(h)), 'lun-0');
  }
});

test("a deleted volume's disk is no evidence, and a folder of a disk does not take that from its volume", () => {
  const ownerAfter = (act) => {
    const h = new History();
    act(h, h.volume());
    stray(h.worker2, { device: '7:0', root: '/' });
    return volumeOfStray(h);
  };
  assert.equal(
    ownerAfter((h, volume) => volume.update({}, true)),
    undefined,
  );
  assert.equal(
    ownerAfter((h) => h.folder('data', { device: '7:0' }).mounted(h.worker)),
    'lun-0',
  );
  assert.equal(
    ownerAfter((h, volume) => h.pod({ volume }).mounted().mounted(false)),
    'lun-0',
  );
  assert.equal(
    ownerAfter((h) =>
      h
        .pod({ volume: h.folder('data', { device: '7:0', root: '/' }) })
        .mounted()
        .mounted(false),
    ),
    undefined,
  );
  assert.equal(
    ownerAfter((h) => h.emit({ kind: 'disk', volume: 'lun-0', device: '7:1' })),
    undefined,
  );
});

test('a disk that is named after its mount was heard of claims that mount', () => {
  const h = new History();
  stray(h.worker2, { device: '7:3' });
  assert.equal(volumeOfStray(h.emit({ kind: 'disk', volume: 'late', device: '7:3' })), 'late');
});

test('the global mount of a shared handle is of the PersistentVolume that a pod there declares, or else the newest', () => {
  const ownerWith = (claims) => {
    const h = new History();
    const first = h.folder();
    for (const name of ['second', 'third']) h.folder(name, { uniqueName: first.record.uniqueName });
    h.pod({ claims });
    first.mounted(h.worker);
    return worldOf(h).node('worker').mounts.get('global-data').volume.name;
  };
  assert.deepEqual([ownerWith(['data']), ownerWith([])], ['data', 'third']);
});

test("a pod's path names a volume if any of its claims is bound to it, or if the API has not shown the pod", () => {
  for (const uid of ['known', 'unknown']) {
    const h = new History();
    h.folder();
    h.pod({ uid: 'known', claims: ['other', 'data'], on: h.worker2 });
    stray(h.worker2, { path: `/pods/${uid}/volumes/csi/data`, device: '0:50', root: '/' });
    assert.equal(volumeOfStray(h), 'data');
  }
});

test('two PersistentVolumes with one handle may be mounted on one node', () => {
  const h = new History();
  const first = h.folder();
  h.running({ volume: first });
  h.running({ volume: h.folder('again', { uniqueName: first.record.uniqueName, root: first.root }), name: 'other' });
  assertQuiet(h);
});

test('a mount that its path has named stays with that PersistentVolume when another has its handle', () => {
  const h = new History();
  const first = h.folder();
  first.mounted(h.worker);
  h.folder('second', { uniqueName: first.record.uniqueName });
  assert.equal(worldOf(h).node('worker').mounts.get('global-data').volume.name, 'data');
});

test("a path that names a volume outweighs the harness's word on a disk, and that outweighs other strays", () => {
  const h = new History();
  h.volume();
  for (const node of [h.worker, h.controlPlane]) stray(node, { device: '7:0', root: '/' });
  h.volume({ name: 'lun-1' });
  stray(h.worker2, { device: '7:0', root: '/shared/data' });
  assert.equal(volumeOfStray(h), 'lun-1');
  h.folder('data', { device: '7:0' }).mounted(h.worker);
  assert.equal(volumeOfStray(h), 'data');
});

test('a writer that escaped beside its successor on one node breaks ReadWriteOncePod', () => {
  const h = new History();
  const volume = h.volume({ accessModes: ['ReadWriteOncePod'] });
  const old = h.running({ volume }).delete().finish();
  const next = h.wait(60).running({ volume, name: 'new' });
  h.worker.report({ kind: 'ledger', device: '7:0', writers: [old.uid, next.uid] });
  assertViolates(h, 'single-pod-instance', 'volume', /two live writers/);
});

for (const clause of ['pod', 'volume']) {
  test(`a process that keeps the volume with no successor outlives its ${clause}`, () => {
    const h = new History();
    const volume = h.volume();
    const pod = h.running({ volume });
    use(h.worker, { device: '7:0', root: '/', pod: clause === 'pod' ? pod.uid : undefined });
    pod.delete().finish();
    volume.leave(h.worker);
    assertViolates(h.wait(181), 'nothing-outlives-pod', clause, /process 77 \(sh\)/);
  });
}

test("an administrator's mount that a volume is bound from is no leftover", () => {
  const h = new History();
  stray(h.worker, { device: '7:9', root: '/' });
  const volume = h.wait(1).folder('disk', { device: '7:9', root: '/' });
  h.running({ volume }).delete().finish();
  volume.leave(h.worker);
  assertHolds(h.wait(200));
});

test('of two volumes with one backing, as folders of an NFS export have, a use is of the one that its pod declares', () => {
  const h = new History();
  const backing = { device: '0:55', root: '/' };
  const [moving, staying] = ['a', 'b'].map((name) => h.folder(name, backing));
  const pod = h.running({ volume: moving });
  use(h.worker, { ...backing, pod: h.running({ volume: staying, name: 'other' }).uid });
  handOver(h, moving, pod);
  assertHolds(h);
});

test('a global mount stays for the pod of another PersistentVolume with its handle', () => {
  const h = new History();
  const [a, b] = ['a', 'b'].map((name) => h.folder(name, { uniqueName: 'kubernetes.io/csi/x^h', root: '/h' }));
  const first = h.running({ volume: a });
  h.pod({ volume: b, name: 'second' }).mounted().sandbox().start();
  first.delete().finish();
  assertHolds(h.wait(200));
});

test.run();
