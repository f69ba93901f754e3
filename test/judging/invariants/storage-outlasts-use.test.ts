import { failReclaim } from '../../support/history-controller-bugs.ts';
import { ApiObject, CONFIRMED, deleteVolumeFirst, watchObjects, write } from '../../support/history-objects.ts';
import { assertClause } from '../../support/history-verdicts.ts';
import { suite } from '../../support/test.ts';

const ID = 'storage-outlasts-use';
const test = suite(ID);

const newClaim = (h) =>
  new ApiObject(watchObjects(h), 'PersistentVolumeClaim', { finalizers: ['kubernetes.io/pvc-protection'] });

function bound(h) {
  const claim = newClaim(h);
  const volume = h.volume({ phase: 'Bound', claimUid: claim.record.uid, finalizers: ['kubernetes.io/pv-protection'] });
  h.wait(6);
  return { claim, volume };
}

test('the controller protects a claim while a pod that had a node before its deletion uses it', () => {
  const holds = [{ byUser: true }, { isLater: true }, { deletionGrace: 0 }];
  assertClause(
    ID,
    'claim-removed',
    { holds, breaks: [{}, { deletionGrace: 30 }] },
    (h, { byUser, isLater, deletionGrace }) => {
      const claim = newClaim(h);
      if (isLater) claim.update({ terminating: true });
      const pod = h.wait(1).running({ volume: h.volume({ name: 'it' }) });
      if (deletionGrace !== undefined) pod.delete(deletionGrace);
      claim.update({ terminating: true });
      if (!byUser) write(h, 'pvc-protection-controller', 'update', 'persistentvolumeclaims');
      claim.vanish();
      h.wait(CONFIRMED);
    },
  );
});

test('it lets a claim go that no scheduled pod uses', () => {
  assertClause(ID, 'claim-kept', { holds: ['worker'], breaks: [undefined] }, (h, node) => {
    newClaim(h).update({ terminating: true });
    h.pod({ claims: ['it'], node });
    h.wait(26);
  });
});

test('a volume is neither removed nor released while its claim exists', () => {
  const remove = (h, volume) => {
    volume.update({ terminating: true });
    write(h, 'pv-protection-controller', 'update', 'persistentvolumes', { name: volume.name, namespace: undefined });
    volume.update({}, true);
  };
  const release = (_, volume) => volume.update({ phase: 'Released' });
  for (const [clause, act] of Object.entries({ 'volume-removed': remove, 'released-early': release })) {
    assertClause(ID, clause, { holds: [true], breaks: [false] }, (h, claimGoes) => {
      const { claim, volume } = bound(h);
      if (claimGoes) claim.vanish();
      act(h, volume);
      h.wait(CONFIRMED);
    });
  }
});

test('nor is one that was never Bound, unless it was provisioned for a claim that took another', () => {
  const holds = [{ deletesStorage: true, rival: 'Bound' }, { phase: 'Failed' }];
  const breaks = [{}, { deletesStorage: true }, { rival: 'Bound' }, { deletesStorage: true, rival: 'Pending' }];
  assertClause(ID, 'released-early', { holds, breaks }, (h, { rival, ...options }) => {
    const claimUid = newClaim(h).record.uid;
    if (rival) h.volume({ name: 'rival', phase: rival, claimUid });
    h.volume({ phase: 'Pending', claimUid, ...options }).update({ phase: 'Released' });
    h.wait(CONFIRMED);
  });
});

test('a volume that names a claim which has gone is released from any phase', () => {
  assertClause(ID, 'not-released', { holds: ['Failed'], breaks: ['Pending', 'Available'] }, (h, phase) => {
    watchObjects(h).volume({ phase, claimUid: 'gone' });
    h.wait(41);
  });
});

test('a recycler that runs scrubs its hostPath volume', () => {
  const holds = [
    { exitCode: 128 },
    { reason: 'DeadlineExceeded' },
    { plugin: 'nfs' },
    { phase: 'Available' },
    { from: 'Failed' },
  ];
  assertClause(ID, 'not-recycled', { holds, breaks: [{}] }, (h, options) => {
    const { exitCode = 1, reason, plugin = 'hostPath', from = 'Released', phase = 'Failed' } = options;
    const volume = watchObjects(h).volume({ plugin, reclaimPolicy: 'Recycle', phase: from });
    const recycler = h.running({ namespace: 'default', name: `recycler-for-${volume.name}`, restartPolicy: 'Never' });
    recycler.update({ reason }).stop().showFinished(exitCode);
    volume.update({ phase });
    h.wait(CONFIRMED);
  });
});

test('it is released once its claim has gone', () => {
  assertClause(ID, 'not-released', { holds: [35], breaks: [41] }, (h, seconds) => {
    bound(h).claim.vanish();
    h.wait(seconds);
  });
});

test('a deleted one goes unless it is bound', () => {
  assertClause(ID, 'volume-kept', { holds: ['Bound'], breaks: ['Available'] }, (h, phase) => {
    bound(h).volume.update({ phase, terminating: true });
    h.wait(26);
  });
});

test('a volume that is deleted before its claim waits for its storage to be', () => {
  const holds = [{ finalizers: ['kubernetes.io/pv-controller'] }, { deletesStorage: false }];
  assertClause(ID, 'not-reclaimed', { holds, breaks: [{}] }, deleteVolumeFirst);
});

test("the controller leaves a CSI volume's deletion to its driver", () => {
  assertClause(
    ID,
    'reclaim-failed',
    { holds: [{ plugin: 'local' }, { reclaimPolicy: 'Recycle' }], breaks: [{}] },
    failReclaim,
  );
});

test.run();
