import { ApiObject, CONFIRMED, deleteAs, watchObjects, write } from '../../support/history-objects.ts';
import { assertClause } from '../../support/history-verdicts.ts';
import { suite } from '../../support/test.ts';

const ID = 'dependents-follow-owner';
const test = suite(ID);

const COLLECTOR = 'generic-garbage-collector';
const FOREGROUND = { terminating: true, finalizers: ['foregroundDeletion'] };
const replicaSet = (h) => new ApiObject(watchObjects(h), 'ReplicaSet', { replicas: 1 });

test('the collector ends a foreground deletion only after the dependents that block it', () => {
  const holds = [{ byUser: true }, { finishes: true }, { blocks: false }];
  assertClause(ID, 'owner-went-first', { holds, breaks: [{}] }, (h, { byUser, finishes, blocks = true }) => {
    const owner = replicaSet(h);
    const pod = owner.pod({ owners: [{ ...owner.asOwner[0], blocks: blocks || undefined }] });
    owner.update(FOREGROUND);
    deleteAs(pod, COLLECTOR);
    if (finishes) pod.finish();
    if (!byUser) write(h, COLLECTOR, 'patch', 'replicasets');
    owner.vanish();
    h.wait(CONFIRMED);
  });
});

test('it deletes no pod that has an owner, or that was orphaned', () => {
  const holds = [(owner) => owner.vanish(), (owner) => owner.update(FOREGROUND)];
  const orphan = (owner, pod) => pod.update({ owners: undefined }) && owner.vanish();
  const breaks = [() => {}, orphan, (owner) => owner.update({ terminating: true, finalizers: ['orphan'] })];
  assertClause(ID, 'collected-wrongly', { holds, breaks }, (h, act) => {
    const owner = replicaSet(h);
    const pod = owner.pod();
    act(owner, pod);
    deleteAs(pod, COLLECTOR);
    h.wait(CONFIRMED);
  });
});

test('nor a claim, though a user may', () => {
  assertClause(ID, 'collected-wrongly', { holds: ['other'], breaks: ['it'] }, (h, name) => {
    const claim = new ApiObject(h, 'PersistentVolumeClaim', { owners: replicaSet(h).asOwner });
    write(h, COLLECTOR, 'delete', 'persistentvolumeclaims', { name });
    claim.vanish();
    h.wait(CONFIRMED);
  });
});

test('it deletes a pod whose owners have all gone, as far as they are watched', () => {
  const holds = [{ seconds: 50 }, { others: [{ uid: 'theirs', kind: 'ReplicaSet.example.com' }] }];
  assertClause(ID, 'dependent-left', { holds, breaks: [{}] }, (h, { seconds = 56, others = [] }) => {
    const owner = replicaSet(h);
    owner.pod({ owners: [...owner.asOwner, ...others] });
    owner.vanish();
    h.wait(seconds);
  });
});

test("an owner loses the collector's finalizers once nothing holds it, and may keep a user's", () => {
  const holds = [['example.com/keep'], ['foregroundDeletion', true]];
  assertClause(ID, 'owner-left', { holds, breaks: [['foregroundDeletion'], ['orphan', true]] }, (h, [name, hasPod]) => {
    const owner = replicaSet(h);
    if (hasPod) owner.pod().delete();
    owner.update({ terminating: true, finalizers: [name] });
    h.wait(56);
  });
});

test('a DaemonSet and a CronJob are finalized too', () => {
  const breaks = [
    ['DaemonSet', { daemonSet: {} }],
    ['CronJob', { cronJob: { concurrency: 'Allow', keeps: {} } }],
  ];
  assertClause(ID, 'owner-left', { holds: [['ConfigMap', {}]], breaks }, (h, [kind, rest]) => {
    new ApiObject(watchObjects(h), kind, rest).update({ terminating: true, finalizers: ['foregroundDeletion'] });
    h.wait(56);
  });
});

test.run();
