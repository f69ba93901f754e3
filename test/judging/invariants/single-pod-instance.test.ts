import {
  assertClause,
  assertHolds,
  assertInconclusive,
  assertQuiet,
  assertViolates,
} from '../../support/history-verdicts.ts';
import { History } from '../../support/history.ts';
import { suite } from '../../support/test.ts';

const test = suite('single-pod-instance');

const member = { name: 'db-0', owner: { kind: 'StatefulSet', name: 'db' } };

test('holds when the successor starts after its predecessor has died', () => {
  const h = new History();
  h.running(member).delete().finish();
  h.running({ ...member, on: h.worker2 });
  assertHolds(h);
});

test('is violated when a pod that was not force-deleted lives beside its successor', () => {
  const h = new History();
  h.running(member).delete().signal().remove();
  h.running({ ...member, on: h.worker2 });
  assertViolates(h, 'single-pod-instance', 'identity', /pod\/ns\/db-0 had 2 live pods, on worker and worker2/);
});

test('promises nothing after a force delete', () => {
  const h = new History();
  h.worker.stop('kubelet');
  h.running(member).forceDelete();
  h.running({ ...member, on: h.worker2 });
  assertQuiet(h.wait(60));
});

test('is violated by two pods of one node on a ReadWriteOncePod volume', () => {
  const h = new History();
  const volume = h.volume({ accessModes: ['ReadWriteOncePod'] });
  for (const name of ['one', 'two']) h.running({ name, volume });
  assertViolates(h, 'single-pod-instance', 'volume', /ReadWriteOncePod\) had 2 live pods/);
});

test("is inconclusive while the predecessor's node is unobserved", () => {
  const h = new History();
  const old = h.running(member);
  h.gap('worker');
  old.delete().remove();
  h.running({ ...member, on: h.worker2 });
  assertInconclusive(h, /single-pod-instance: .*across a gap/);
});

test('an overlap must last over 2 s from the first container of the later pod', () => {
  assertClause('single-pod-instance', 'identity', { holds: [2], breaks: [3] }, (h, seconds) => {
    h.running(member).delete().remove();
    const pod = h.pod({ ...member, on: h.worker2 }).start();
    h.wait(seconds - 1);
    pod.start('second');
    h.wait(1);
  });
});

test('only members of a StatefulSet have an identity, and each has its own', () => {
  const holds = [{ owner: { kind: 'ReplicaSet', name: 'db' } }, { name: 'db-1' }, { namespace: 'other' }];
  assertClause('single-pod-instance', 'identity', { holds, breaks: [{}] }, (h, change) => {
    const volume = h.volume();
    h.running({ ...member, volume })
      .delete()
      .remove();
    h.running({ ...member, volume, ...change });
  });
});

test('a pod whose spec has no grace is force-deleted by any delete', () => {
  assertClause('single-pod-instance', 'identity', { holds: [0], breaks: [30] }, (h, grace) => {
    h.running({ ...member, grace })
      .delete()
      .remove();
    h.running({ ...member, on: h.worker2 });
  });
});

test.run();
