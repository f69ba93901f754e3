import { watchObjects } from '../../support/history-objects.ts';
import { assertClause, assertHolds, assertInconclusive } from '../../support/history-verdicts.ts';
import { History } from '../../support/history.ts';
import { suite } from '../../support/test.ts';

const ID = 'attachment-tells-truth';
const test = suite(ID);

function attached(h, options = {}) {
  const volume = h.volume({ plugin: 'csi', ...options });
  volume.call(h.worker, 'ControllerPublishVolume');
  volume.attached(h.worker);
  h.wait(1);
  return volume;
}

test('holds for a volume that is taken off the list and then detached', () => {
  const h = new History();
  const volume = attached(h);
  volume.attached(h.worker, false);
  volume.call(h.worker, 'ControllerUnpublishVolume');
  assertHolds(h.wait(200));
});

test('after a failed detach it may be listed again only if it is still attached', () => {
  const holds = [{ effect: false }, { seconds: 5 }, { attachesAgain: true }];
  assertClause(
    ID,
    'relisted-but-detached',
    { holds, breaks: [{}] },
    (h, { effect = true, seconds = 6, attachesAgain }) => {
      const volume = attached(h);
      volume.attached(h.worker, false);
      volume.call(h.worker, 'ControllerUnpublishVolume', { code: 'Unavailable', effect });
      if (attachesAgain) volume.call(h.worker, 'ControllerPublishVolume');
      volume.attached(h.wait(1).worker);
      h.wait(seconds);
    },
  );
});

test("a detach behind the controller's back is noticed at its next look, whoever's driver it is", () => {
  const ours = (h) => attached(h).call(h.worker, 'ControllerUnpublishVolume');
  const theirs = (h, volume = h.folder()) => {
    volume.attachment(h.worker);
    volume.attached(h.worker);
    volume.attachment(h.wait(1).worker, true);
  };
  for (const detach of [ours, theirs]) {
    assertClause(ID, 'listed-but-detached', { holds: [80], breaks: [81] }, (h, seconds) => {
      detach(h);
      h.wait(seconds);
    });
  }
});

test('the driver is not asked to attach a ReadWriteOnce volume twice', () => {
  assertClause(ID, 'attached-twice', { holds: ['ReadWriteMany'], breaks: ['ReadWriteOnce'] }, (h, mode) => {
    attached(h, { accessModes: [mode] }).call(h.worker2, 'ControllerPublishVolume');
  });
});

test('a volume stays listed while a pod that nobody has deleted runs on it', () => {
  assertClause(ID, 'unlisted-in-use', { holds: [true], breaks: [false] }, (h, isDeleted) => {
    const volume = watchObjects(h).volume();
    const pod = h.running({ volume });
    if (isDeleted) pod.delete();
    volume.attached(h.worker, false);
    h.wait(21);
  });
});

test('it is detached once no pod needs it', () => {
  const holds = [
    { seconds: 90 },
    { act: (h, volume) => h.pod({ name: 'next', volume }) },
    { act: (h) => h.worker.stop('kubelet') },
  ];
  assertClause(ID, 'left-attached', { holds, breaks: [{}] }, (h, { seconds = 91, act }) => {
    const volume = watchObjects(h).volume();
    h.running({ volume }).delete().finish();
    volume.mounted(h.worker, false);
    act?.(h, volume);
    h.wait(seconds);
  });
});

/** Its pod goes after so many seconds, without having run. */
function neverMounted(h, { attached: isAttached, after = 1 }) {
  const volume = watchObjects(h).volume({ plugin: 'csi' });
  const pod = h.pod({ volume });
  volume.attachment(h.worker, undefined, { attached: isAttached });
  h.wait(after);
  pod.delete().remove();
  return volume;
}

const census = (h, mounts: string[] = []) => h.worker.report({ kind: 'census', mounts, containers: [], holdings: [] });

test('a node that never had a mount is not blind to them, unless something shows that it had one', () => {
  const holds = [
    () => {},
    (h) => census(h, ['unreported']),
    (h) => [census(h), h.worker.call('NodePublishVolume')],
    (h) => [census(h), h.worker.report({ kind: 'observer', source: 'mount', sees: false })],
  ];
  assertClause(ID, 'left-attached', { holds, breaks: [(h) => census(h)] }, (h, look) => {
    h.worker.report({ kind: 'log', unit: 'kubelet', line: 'alive', seq: 1 });
    look(h);
    neverMounted(h, { attached: true });
    h.wait(92);
  });
});

const changeNode = (h) => h.worker.update({ unschedulable: !h.worker.record.unschedulable });

test("an attach that never ends is undone after the wait that was under way when its pod went, and a quiet node's report", () => {
  const holds = [
    [10, 650],
    [130, 660],
  ];
  const breaks = [
    [10, 652],
    [130, 662],
  ];
  assertClause(ID, 'left-attached', { holds, breaks }, (h, [after, seconds]) => {
    census(h);
    neverMounted(h, { attached: false, after });
    h.wait(seconds);
  });
});

test('or the first change of its Node after that wait', () => {
  const holds = [
    [130, 90],
    [100, 200],
  ];
  assertClause(ID, 'left-attached', { holds, breaks: [[130, 92]] }, (h, [changesAfter, seconds]) => {
    census(h);
    neverMounted(h, { attached: false });
    changeNode(h.wait(changesAfter));
    changeNode(h.wait(10));
    h.wait(seconds - 10);
  });
});

test('that wait ends with the controller manager, whose successor must see the change', () => {
  const holds = [
    [30, 90],
    [10, 200],
  ];
  assertClause(ID, 'left-attached', { holds, breaks: [[30, 92]] }, (h, [changesAfter, seconds]) => {
    neverMounted(h, { attached: false });
    h.wait(1).controlPlane.restart('kube-controller-manager');
    changeNode(h.wait(changesAfter));
    h.wait(seconds);
  });
});

test('a run does not end as passed during that wait', () => {
  const h = new History();
  neverMounted(h, { attached: false });
  assertInconclusive(h.wait(40), /perhaps still attached/);
});

test('unless its harness is from before quotas were recorded, and did not stay for it', () => {
  const older = (seconds) => {
    const h = new History();
    const emit = h.emit.bind(h);
    h.emit = (event) => (event.kind === 'listed' && event.only === 'ResourceQuota' ? h : emit(event));
    neverMounted(h, { attached: false });
    return h.wait(seconds);
  };
  assertHolds(older(148));
  assertInconclusive(older(150), /perhaps still attached/);
});

test('a VolumeAttachment is deleted once its volume or its node has gone', () => {
  const volumeGoes = (h, volume) => volume.update({}, true);
  const nodeGoes = (h) => h.emit({ kind: 'node', record: h.worker.record, gone: true });
  const holds = [
    [volumeGoes, 98],
    [nodeGoes, 458],
    [volumeGoes, 110, true],
    [() => {}, 470],
  ];
  const breaks = [
    [volumeGoes, 106],
    [nodeGoes, 466],
  ];
  assertClause(ID, 'attachment-left', { holds, breaks }, (h, [lose, seconds, terminating = false]) => {
    const volume = watchObjects(h).volume({ plugin: 'csi' });
    volume.attachment(h.worker, undefined, { terminating });
    lose(h.wait(3), volume);
    h.wait(seconds);
  });
});

test('a VolumeAttachment whose detach fails for no cause that is seen goes within 244 s of its deletion', () => {
  const values = { holds: [[244], [300, false]], breaks: [[245]] };
  assertClause(ID, 'detach-stuck', values, (h, [seconds, detachFailed = true]) => {
    const volume = watchObjects(h).volume({ plugin: 'csi' });
    volume.attachment(h.worker);
    volume.attachment(h.wait(5).worker, undefined, { terminating: true, detachFailed: detachFailed || undefined });
    h.wait(seconds);
  });
});

test.run();
