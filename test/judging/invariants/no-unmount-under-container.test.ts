import { runtimeSays } from '../../support/history-status.ts';
import { assertClause, assertHolds, assertInconclusive, assertViolates } from '../../support/history-verdicts.ts';
import { keepSubPath, NO_FILE, remountSubPath, withSubPath } from '../../support/history-volume-bugs.ts';
import { History } from '../../support/history.ts';
import { suite } from '../../support/test.ts';

const test = suite('no-unmount-under-container');

function unmountedEarlyBy(seconds: number, load?: number) {
  const h = new History();
  const volume = h.volume();
  const pod = h.running({ volume }).delete().signal().mounted(false);
  h.wait(seconds, load);
  pod.exit().finish();
  volume.leave(h.worker);
  return h.wait(1);
}

test('holds when the death is heard of just after the unmount', () => assertHolds(unmountedEarlyBy(0.3)));

test('is violated when the container runs on', () => {
  assertViolates(unmountedEarlyBy(5), 'no-unmount-under-container', 'unmounted', /lun-0 .* container main still ran/);
});

test('is inconclusive on a starved host', () => {
  assertInconclusive(unmountedEarlyBy(3, 20), /no-unmount-under-container: on a starved host/);
});

test('holds when only one of two stacked mounts goes', () => {
  const h = new History();
  const volume = h.volume();
  const pod = h.running({ volume });
  h.worker.report({ kind: 'mount', id: 'second', path: pod.mountPath, device: volume.device, fs: 'ext4' });
  pod.mounted(false);
  assertHolds(h.wait(10));
});

const ID = 'no-unmount-under-container';

test('holds for a container that started after the unmount, but a new mount does not reach the old one', () => {
  const holds = [(pod) => pod.exit().start(), (pod) => pod.forceDelete()];
  assertClause(ID, 'unmounted', { holds, breaks: [() => {}, (pod) => pod.mounted()] }, (h, act) => {
    const pod = h.running({ volume: h.volume() }).mounted(false);
    h.wait(1);
    act(pod);
    h.wait(5);
  });
});

test('a container that dies of the unmount does not excuse it', () => {
  const holds = [{ told: 'before' }, { told: 'never' }, { isStopped: true }, { isGone: true }, { reason: 'Unknown' }];
  const breaks = [{}, { seconds: 1.9 }];
  assertClause(ID, 'unmounted', { holds, breaks }, (h, { seconds = 0.1, told = 'after', reason, ...how }) => {
    const pod = h.running({ volume: h.volume() });
    if (how.isStopped) pod.delete().signal();
    if (told === 'before') runtimeSays(pod, 1);
    pod.mounted(false);
    h.wait(seconds);
    pod.exit();
    h.wait(1);
    if (told === 'after') runtimeSays(pod, 1, reason);
    if (how.isGone) pod.forceDelete();
    h.wait(3);
  });
});

test("neither a subpath, another volume nor another pod's mount stands in for it", () => {
  const breaks = [
    (pod) => `/pods/${pod.uid}/volume-subpaths/lun-0/main/0`,
    (pod) => pod.mountPath.replace('lun-0', 'lun-1'),
    (pod) => pod.mountPath.replace(pod.uid, 'other'),
  ];
  assertClause(ID, 'unmounted', { breaks }, (h, pathOf) => {
    const pod = h.running({ volume: h.volume() });
    h.worker.report({ kind: 'mount', id: 'second', path: pathOf(pod), device: '7:0', fs: 'ext4' });
    pod.mounted(false);
    h.wait(3);
  });
});

test("is violated for a secret's volume too, but not for a subpath", () => {
  assertClause(
    ID,
    'unmounted',
    { holds: ['volume-subpaths/token/main/0'], breaks: ['volumes/kubernetes.io~secret/token'] },
    (h, folder) => {
      const mount = {
        kind: 'mount',
        id: 'token',
        path: `/pods/${h.running().uid}/${folder}`,
        device: '0:9',
        fs: 'tmpfs',
      };
      for (const gone of [undefined, true]) h.wait(3).worker.report({ ...mount, gone });
      h.wait(3);
    },
  );
});

test('a CSI driver may mend its own mount at once, but the kubelet may not even ask it to unpublish', () => {
  const remount = (seconds) => (h, pod) => {
    const mount = { kind: 'mount', id: 'csi', path: pod.mountPath.replace('~fc', '~csi'), device: '7:0', fs: 'ext4' };
    h.worker.report(mount);
    pod.mounted(false);
    h.worker.report({ ...mount, gone: true });
    h.wait(seconds).worker.report(mount);
  };
  const refused = (method) => (_, pod) => pod.call(method, { volume: 'lun-0', code: 'Internal' });
  const holds = [remount(1), refused('NodePublishVolume')];
  assertClause(ID, 'unmounted', { holds, breaks: [remount(4), refused('NodeUnpublishVolume')] }, (h, act) => {
    act(h, h.running({ volume: h.volume({ plugin: 'csi' }) }));
    h.wait(4);
  });
});

test("a driver's quick remount does not undo what the kubelet did meanwhile", () => {
  const folder = (pod, name) => {
    for (const gone of [true, undefined])
      pod.node.report({ kind: 'holding', what: 'volume', id: `${pod.uid}/${name}`, pod: pod.uid, gone });
  };
  const holds = [(pod) => pod.call('NodePublishVolume', { volume: 'certs', code: 'Internal' })];
  const breaks = [
    (pod) => folder(pod, 'certs'),
    (pod) => pod.call('NodeUnpublishVolume', { volume: 'certs', code: 'Internal' }),
  ];
  assertClause(ID, 'unmounted', { holds, breaks }, (h, act) => {
    const pod = h.running();
    const path = `/pods/${pod.uid}/volumes/kubernetes.io~csi/certs/mount`;
    const mount = { kind: 'mount', id: 'certs', path, device: '0:9', fs: 'tmpfs' };
    h.worker.report({ kind: 'holding', what: 'volume', id: `${pod.uid}/certs`, pod: pod.uid });
    h.worker.report(mount);
    h.wait(3).worker.report({ ...mount, gone: true });
    act(pod);
    h.wait(0.6).worker.report(mount);
    h.wait(4);
  });
});

test("an emptyDir, and the pod's own folder, stay until the container has gone", () => {
  const emptyDir = (pod, gone) =>
    pod.node.report({ kind: 'holding', what: 'volume', id: `${pod.uid}/scratch`, pod: pod.uid, gone });
  const removals = { unmounted: (pod) => emptyDir(pod, true), 'folder-removed': (pod) => pod.holds('folder', false) };
  for (const [clause, remove] of Object.entries(removals)) {
    assertClause(ID, clause, { holds: [1.9], breaks: [3] }, (h, seconds) => {
      const pod = h.running().delete().signal();
      emptyDir(pod);
      remove(pod);
      h.wait(seconds);
      pod.exit();
      h.wait(3);
    });
  }
});

test('a folder that is removed and made again at once is lost to the container that has it', () => {
  assertClause(ID, 'unmounted', { holds: [1.9], breaks: [3] }, (h, seconds) => {
    const pod = h.running().delete().signal();
    const id = pod.idOf('main');
    pod.node.report({ kind: 'container', id, pod: pod.uid, name: 'main', pid: 42, removedVolume: 'scratch' });
    h.wait(seconds);
    pod.exit();
    h.wait(3);
  });
});

test('a container that starts after its mount was lost needs a new one', () => {
  const holds = [{ remounts: true }, { block: true }, { plugin: 'hostPath', mounts: false }];
  assertClause(
    ID,
    'started-without',
    { holds, breaks: [{}, { plugin: 'csi' }] },
    (h, { remounts, mounts, ...more }) => {
      const volume = h.volume(more);
      const pod = mounts === false ? h.pod({ volume }) : h.running({ volume }).exit().mounted(false);
      h.wait(1);
      if (remounts) pod.mounted();
      pod.start();
      h.wait(3);
    },
  );
});

test('a subPath whose file has gone is bound anew before its container starts again', () => {
  const holds = [
    { starts: 1 },
    { rebinds: true },
    { hasRun: false },
    { message: NO_FILE.replace('main/1', 'main/12') },
    { message: NO_FILE.replace('no such file or', 'not a') },
  ];
  assertClause(ID, 'subpath-stale', { holds, breaks: [{}, { method: 'CreateContainer' }] }, keepSubPath);
});

test('one whose file is known to be the same is left alone', () => {
  const holds = [
    { next: { file: '2.0' } },
    { next: { root: '/conf/renamed' } },
    { file: '' },
    { seconds: 2.1 },
    { restartsKubelet: true },
    { creates: false },
  ];
  assertClause(ID, 'subpath-remounted', { holds, breaks: [{}, { seconds: 1.9 }] }, remountSubPath);
});

test('the new mount may be reported first, but one on top of the old is no remount', () => {
  assertClause(ID, 'subpath-remounted', { holds: [undefined], breaks: [true] }, (h, gone) => {
    const { pod, bind } = withSubPath(h);
    bind('second');
    if (gone) bind('first', { gone });
    pod.call('CreateContainer');
    h.wait(3);
  });
});

test.run();
