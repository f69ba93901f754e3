import assert from 'node:assert/strict';
import { ApiObject, watchObjects } from '../../support/history-objects.ts';
import { assertClause, assertHolds, judged } from '../../support/history-verdicts.ts';
import { History } from '../../support/history.ts';
import { suite } from '../../support/test.ts';

const ID = 'storage-outlasts-use';
const test = suite('sidecar-debts');
const driver = 'example.com';
const [IN_TIME, LATE] = [320, 327];
const CALL = { api: 'csi', driver, handle: 'h', answered: 'OK' };

const controller = (node, more = {}) =>
  node.report({
    kind: 'plugin',
    driver,
    role: 'controller',
    socket: '/s',
    serving: true,
    recorded: true,
    attaches: true,
    pods: [],
    ...more,
  });

function provision(h, { wasSeen = true, ...record } = {}) {
  controller(watchObjects(h).worker2);
  if (wasSeen) h.worker2.call('CreateVolume', { ...CALL, requested: 'lun-0' });
  const uniqueName = `kubernetes.io/csi/${driver}^h`;
  return h.volume({ plugin: 'csi', uniqueName, deletesStorage: true, phase: 'Released', ...record });
}

const warn = (message) => (h) =>
  h.emit({ kind: 'warning', object: 'persistentvolume/lun-0', reason: 'VolumeFailedDelete', message });
const attach = (h, volume) => volume.attachment(h.worker);

function release(h, { seconds = LATE, act = (_h, _volume) => {}, ...options } = {}) {
  act(h, provision(h, options));
  return h.wait(seconds);
}

test('a provisioner that is up tries to delete its released volume, or says why not', () => {
  const holds = [
    { seconds: IN_TIME },
    { wasSeen: false },
    { deletesStorage: undefined },
    { terminating: true },
    { act: attach },
    { act: warn('error getting secret') },
    {
      seconds: IN_TIME,
      act: (h) => h.wait(100).worker2.call('DeleteVolume', { ...CALL, code: 'Internal', answered: 'Internal' }),
    },
    { act: (h) => h.worker2.hold('DeleteVolume', CALL) },
    { act: (h) => controller(h.worker2, { recorded: false }) },
    { act: (h) => [controller(h.worker), controller(h.worker2, { serving: false })] },
  ];
  const breaks = [
    {},
    { terminating: true, finalizers: ['external-provisioner.volume.kubernetes.io/finalizer'] },
    { act: warn('persistentvolume lun-0 is still attached to node worker') },
    { act: (h) => h.worker2.call('DeleteVolume', CALL) },
  ];
  assertClause(ID, 'not-deleted', { holds, breaks }, release);
});

test("that is the driver's fault, and an ordinary wait keeps no run open", () => {
  assert.deepEqual(judged(release(new History())).main.violations[0].blame, { side: 'driver', driver });
  assertHolds(release(new History(), { seconds: 15 }));
});

test('an attacher lets a deleted volume go once it has no attachment', () => {
  const holds = [
    { seconds: IN_TIME },
    { act: attach },
    { terminating: undefined },
    { finalizers: ['external-attacher/other'] },
    { act: (h) => controller(h.worker2, { attaches: false }) },
  ];
  assertClause(ID, 'detached-volume-kept', { holds, breaks: [{}] }, (h, options) =>
    release(h, { terminating: true, finalizers: ['external-attacher/example-com'], ...options }),
  );
});

test('a provisioner lets a deleted claim go once its clones are bound', () => {
  const holds = [{ seconds: IN_TIME }, { phase: 'Pending' }, { terminating: false }];
  assertClause(ID, 'clone-source-kept', { holds, breaks: [{}] }, (h, options) => {
    const { seconds = LATE, phase = 'Bound', terminating = true } = options;
    const volume = provision(h, { phase: 'Pending' });
    const finalizers = ['provisioner.storage.kubernetes.io/cloning-protection'];
    const source = new ApiObject(h, 'PersistentVolumeClaim', { finalizers });
    const clone = new ApiObject(h, 'PersistentVolumeClaim', { name: 'clone' });
    volume.update({ phase: 'Bound', claimUid: source.record.uid });
    h.volume({ name: 'clone', device: '7:1', phase, claimUid: clone.record.uid });
    if (terminating) source.update({ terminating });
    h.wait(seconds);
  });
});

test.run();
