import { assertClause, assertHolds, assertInconclusive, assertViolates } from '../../support/history-verdicts.ts';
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

test('holds once the volume is mounted again, or for a container that started after the unmount', () => {
  const holds = [(pod) => pod.mounted(), (pod) => pod.exit().start(), (pod) => pod.forceDelete()];
  assertClause(ID, 'unmounted', { holds, breaks: [() => {}] }, (h, act) => {
    const pod = h.running({ volume: h.volume() }).mounted(false);
    h.wait(1);
    act(pod);
    h.wait(5);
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

test.run();
