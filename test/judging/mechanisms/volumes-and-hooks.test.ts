import assert from 'node:assert/strict';
import { BUGS } from '../../support/history-bugs.ts';
import { judged } from '../../support/history-verdicts.ts';
import { afterRestart, inPostStart, LINES, orphan, withPreStop } from '../../support/history-volume-bugs.ts';
import { History } from '../../support/history.ts';
import { suite } from '../../support/test.ts';

const test = suite('mechanisms/volumes-and-hooks');

/** Each history breaks the mechanism's invariant. The mechanism accounts for all of that only in those that are `named`. */
function assertNamed(mechanism, { named, nameless }, act) {
  for (const [index, value] of [...named, ...nameless].entries()) {
    const h = new History();
    act(h, value);
    const found = judged(h).breaches.filter(({ violation }) => violation.invariant === BUGS[mechanism].invariant);
    assert.ok(found.length > 0, `value ${index} broke nothing`);
    const isNamed = found.every(({ violation }) => violation.mechanism === mechanism);
    assert.equal(isNamed, index < named.length, `value ${index}`);
  }
}

test('uncertain-stage-taken-as-failed needs a code that leaves the outcome open, heard by this kubelet, and no unstage', () => {
  const nameless = [
    { code: 'Internal' },
    { code: 'OK' },
    { next: (h) => h.worker.restart('kubelet') },
    { next: (h, volume) => volume.call(h.worker, 'NodeUnstageVolume', { code: 'Internal' }) },
  ];
  const named = [{}, { code: 'Aborted' }];
  assertNamed('uncertain-stage-taken-as-failed', { named, nameless }, (h, { code = 'DeadlineExceeded', next }) => {
    const volume = h.volume({ plugin: 'csi' });
    volume.arrive(h.worker);
    volume.call(h.worker, 'NodeStageVolume', { code, effect: true });
    next?.(h.wait(1), volume);
    volume.inUse(h.wait(1).worker, false);
    h.wait(3);
  });
});

test('stage-skipped-for-mount-point needs a failed stage whose mount is still there', () => {
  const nameless = [{ effect: false }, { mounted: false }];
  assertNamed('stage-skipped-for-mount-point', { named: [{}], nameless }, (h, { effect = true, mounted = true }) => {
    const volume = h.volume({ plugin: 'csi' });
    volume.call(h.worker, 'ControllerPublishVolume');
    volume.mounted(h.worker, mounted);
    volume.call(h.worker, 'NodeStageVolume', { code: 'Internal', effect });
    volume.call(h.wait(1).worker, 'NodePublishVolume');
  });
});

for (const [mechanism, line, other] of [
  ['unread-claim-unmounted', LINES.unread, LINES.deleted],
  ['deleted-claim-unmounted', LINES.deleted, LINES.unread],
]) {
  test(`${mechanism} needs this kubelet's recent complaint of that claim, and a volume not published since`, () => {
    const after =
      (seconds) =>
      (h, { complain }) => (complain(line), h.wait(seconds));
    const nameless = [
      after(121),
      (_, { complain }) => complain(other),
      (_, { complain }) => complain(line, 'another-pod'),
      (_, { complain }) => complain(line.replace('lun-0', 'lun-1')),
      (h, { complain }) => (complain(line), h.wait(1).worker.restart('kubelet')),
      (h, { complain, volume }) => (complain(line), volume.call(h.worker, 'NodePublishVolume')),
    ];
    assertNamed(mechanism, { named: [after(118)], nameless }, (h, act) => {
      const steps = afterRestart(h);
      act(h, steps);
      steps.pod.mounted(false);
      h.wait(3);
    });
  });
}

test("file-subpath-not-removed needs that complaint of that pod, and explains only the pod's folder", () => {
  const nameless = [
    ({ complain }) => complain(LINES.subpath.replace('not a directory', 'device or resource busy')),
    ({ complain }) => complain(LINES.subpath, '00000000-0000-0000-0000-000000000002'),
    ({ complain, pod }) => (complain(LINES.subpath), pod.holds('cgroup')),
  ];
  const named = [({ complain }) => complain(LINES.subpath)];
  assertNamed('file-subpath-not-removed', { named, nameless }, (h, act) => (act(orphan(h)), h.wait(170)));
});

test('orphan-teardown-not-retried needs a file among the volumes, and no call since the driver was missing', () => {
  const named = [[LINES.noDriver, LINES.volumesDir]];
  const nameless = [[LINES.noDriver], [LINES.volumesDir], [...named[0], 'retry']];
  assertNamed('orphan-teardown-not-retried', { named, nameless }, (h, steps) => {
    const { pod, complain } = orphan(h);
    for (const step of steps) {
      if (step === 'retry') pod.call('NodeUnpublishVolume');
      else complain(step);
    }
    h.wait(170);
  });
});

test('stop-waits-for-poststart needs a hook that has not been seen to end, under the kubelet that began it', () => {
  const nameless = [
    (h) => inPostStart(h),
    (h) => inPostStart(h, true).signal(),
    (h, pod = inPostStart(h, true)) => pod.call('ExecSync', { container: pod.idOf('main') }),
    (h, pod = inPostStart(h, true)) => pod.show({ state: 'running', id: pod.idOf('main') }),
    (h, pod = inPostStart(h, true)) => (h.wait(1).worker.restart('kubelet'), pod),
  ];
  assertNamed('stop-waits-for-poststart', { named: [(h) => inPostStart(h, true)], nameless }, (h, start) => {
    start(h).delete();
    h.wait(40);
  });
});

test('prestop-sleep-outlasts-container needs a sleep that is still running, and a container that died unasked', () => {
  const nameless = [
    ['exec', (pod) => pod.exit()],
    [50, (pod) => pod.exit()],
    [100, (pod) => pod.stop()],
    [100, (pod) => pod.exit().call('StopPodSandbox')],
  ];
  assertNamed(
    'prestop-sleep-outlasts-container',
    { named: [[52, (pod) => pod.exit()]], nameless },
    (h, [hook, end]) => {
      end(withPreStop(h, hook).delete());
      h.wait(61);
    },
  );
});

test.run();
