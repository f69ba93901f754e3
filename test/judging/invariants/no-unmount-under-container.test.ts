import { assertHolds, assertInconclusive, assertViolates } from '../../support/history-verdicts.ts';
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

test.run();
