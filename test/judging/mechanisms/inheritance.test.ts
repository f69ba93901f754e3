import assert from 'node:assert/strict';
import { BUGS, forgetOnRestart, startSuccessor } from '../../support/history-bugs.ts';
import { judged } from '../../support/history-verdicts.ts';
import { History } from '../../support/history.ts';
import { suite } from '../../support/test.ts';

const test = suite('mechanisms/inheritance');

const FORGOTTEN = 'kubelet-restart-before-unstage';

const mechanisms = (h: History, invariant: string) =>
  judged(h)
    .breaches.filter(({ violation }) => violation.invariant === invariant)
    .map(({ violation }) => violation.mechanism);

/** The kubelet lists the volume again, so the mechanism can no longer be seen. */
function afflicted() {
  const h = new History();
  const volume = h.volume();
  forgetOnRestart(h, volume);
  volume.inUse(h.wait(5).worker);
  return { h, volume };
}

test('a later violation on the same volume inherits the mechanism', () => {
  const { h, volume } = afflicted();
  startSuccessor(h, volume);
  assert.deepEqual(mechanisms(h, 'rwo-single-mount'), [FORGOTTEN]);
});

test('another volume does not', () => {
  const { h } = afflicted();
  const other = h.volume({ name: 'lun-1', device: '7:1' });
  other.mounted(h.worker);
  startSuccessor(h, other);
  assert.deepEqual(mechanisms(h, 'rwo-single-mount'), [undefined]);
});

test('a new volume of the same name does not', () => {
  const { h, volume } = afflicted();
  volume.leave(h.worker);
  volume.update({}, true);
  const again = h.wait(1).volume();
  again.arrive(h.worker);
  startSuccessor(h, again);
  assert.deepEqual(mechanisms(h, 'rwo-single-mount'), [undefined]);
});

test('an invariant that the mechanism does not lead to does not', () => {
  const { h, volume } = afflicted();
  for (const node of [h.worker, h.worker2]) volume.attached(node);
  assert.deepEqual(mechanisms(h, 'rwo-single-attach'), [undefined]);
});

test('a namespace inherits from the pod that blocks it, and another namespace does not', () => {
  const h = new History();
  const pod = h.running().delete().stop().showFinished();
  h.namespace({ name: 'other' }).running({ namespace: 'other' });
  h.namespace({ terminating: true }).namespace({ name: 'other', terminating: true });
  h.repeat({ seconds: 120, every: 10 }, () => pod.call('RemovePodSandbox', { code: 'Unknown' }));
  assert.deepEqual(mechanisms(h, 'namespace-leaves-terminating'), ['sandbox-removal-blocks-removal', undefined]);
});

test('a namespace inherits from its pod for a minute after the mechanism was last seen', () => {
  const inherited = (seconds) => {
    const h = new History();
    const pod = h.running().delete().stop().showFinished();
    h.wait(seconds - 41)
      .namespace({ terminating: true })
      .wait(101 - seconds);
    // The mechanism is seen for 15 s from here, and the namespace is late 116 s after its deletion.
    pod.call('ContainerStatus', { code: 'NotFound' });
    return mechanisms(h.wait(15 + seconds), 'namespace-leaves-terminating');
  };
  assert.deepEqual([inherited(60), inherited(61)], [['status-not-found-blocks-removal'], [undefined]]);
});

test('a volume that the kubelet has since mounted again inherits nothing', () => {
  const { h, volume } = afflicted();
  h.wait(1).running({ volume, name: 'back' });
  startSuccessor(h, volume);
  assert.deepEqual(mechanisms(h, 'rwo-single-mount'), [undefined]);
});

test('what a force-deleted pod leaves behind follows from the stop that was not retried', () => {
  const h = new History();
  BUGS['force-deleted-stop-not-retried'].act(h);
  assert.deepEqual(mechanisms(h.wait(200), 'nothing-outlives-pod'), ['force-deleted-stop-not-retried']);
});

for (const mechanism of ['failed-remount-never-unmounted', 'stop-waits-for-mount']) {
  test(`a namespace inherits ${mechanism}`, () => {
    const h = new History();
    BUGS[mechanism].act(h);
    assert.deepEqual(mechanisms(h.namespace({ terminating: true }).wait(116), 'namespace-leaves-terminating'), [
      mechanism,
    ]);
  });
}

test('a double mount follows from an unmount under a terminating pod that still has the volume', () => {
  const h = new History();
  BUGS['terminating-pod-unmounted-after-restart'].act(h);
  h.worker2.report({ kind: 'mount', id: 'second', path: '/mnt', device: '7:0', fs: 'ext4' });
  assert.deepEqual(mechanisms(h.wait(1), 'rwo-single-mount'), ['terminating-pod-unmounted-after-restart']);
});

test.run();
