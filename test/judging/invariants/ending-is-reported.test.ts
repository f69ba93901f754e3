import { evict, EVICTED, pending, ready, showEnded, warn } from '../../support/history-status.ts';
import { assertClause } from '../../support/history-verdicts.ts';
import { suite } from '../../support/test.ts';

const test = suite('ending-is-reported');

const ID = 'ending-is-reported';
const stopped = (pod) => showEnded(pod.stop().cleanUp(), 137);

test('an evicted pod is Failed, with the reason', () => {
  const breaks = [{ reason: undefined }, { phase: 'Succeeded' }];
  assertClause(ID, 'no-reason', { holds: [{}], breaks }, (h, status) => {
    stopped(evict(h, ready(h))).update({ ...EVICTED, ...status });
    h.wait(3);
  });
});

test('a pod that was already deleted, or had ended by itself, owes no reason', () => {
  const holds = [(pod) => pod.delete(), (pod) => pod.exit()];
  assertClause(ID, 'no-reason', { holds, breaks: [(pod) => pod] }, (h, act) => {
    stopped(evict(h, act(ready(h)))).update({ phase: 'Failed' });
    h.wait(3);
  });
});

test('it is Failed within 28 s of its stop', () => {
  assertClause(
    ID,
    'not-failed',
    { holds: [28], breaks: [29] },
    (h, seconds) => stopped(evict(h, ready(h))) && h.wait(seconds),
  );
});

test("from 1.26 a kubelet marks what it disrupts, which a pod's own limit does not", () => {
  const storage = (h, pod) => warn(h, pod, 'Evicted', 'Pod ephemeral local storage usage exceeds');
  const holds = [
    [storage, 'v1.34.3'],
    [evict, 'v1.25.3'],
  ];
  assertClause(ID, 'no-condition', { holds, breaks: [[evict, 'v1.26.0']] }, (h, [end, kubelet]) => {
    h.worker.update({ kubelet });
    stopped(end(h, ready(h))).update({ ...EVICTED, disruption: undefined });
    h.wait(3);
  });
});

test('an eviction by the API, the scheduler or a taint is marked before the delete', () => {
  const holds = [[{}], [{ verb: 'evict' }, 'EvictionByEvictionAPI']];
  const users = ['system:kube-scheduler', 'system:serviceaccount:kube-system:node-controller'];
  const breaks = [[{ verb: 'evict' }], ...users.map((user) => [{ user }])];
  assertClause(ID, 'no-condition', { holds, breaks }, (h, [request, disruption]) => {
    ready(h).request(request).update({ disruption, deletionGrace: 30 });
    h.wait(3);
  });
});

test('a reason or a mark is not taken back', () => {
  const breaks = [{ reason: undefined }, { disruption: undefined }];
  assertClause(ID, 'taken-back', { holds: [{}], breaks }, (h, status) =>
    stopped(evict(h, ready(h)))
      .update(EVICTED)
      .update(status),
  );
});

test('a mark goes from a pod that was not deleted after all', () => {
  assertClause(ID, 'false-condition', { holds: [148], breaks: [149] }, (h, seconds) => {
    ready(h).update({ disruption: 'EvictionByEvictionAPI' });
    h.wait(seconds);
  });
});

test('a deadline is no disruption', () => {
  assertClause(ID, 'false-condition', { holds: ['Evicted'], breaks: ['DeadlineExceeded'] }, (h, reason) =>
    stopped(ready(h)).update({ ...EVICTED, reason }),
  );
});

test('a pod that never started is Failed at its deadline too', () => {
  assertClause(ID, 'not-failed', { holds: [37], breaks: [40] }, (h, seconds) => {
    pending(h, { activeDeadlineSeconds: 10 }).update({ started: true });
    h.wait(seconds);
  });
});

test('a pod that has Succeeded is given no reason for an ending', () => {
  assertClause(ID, 'false-reason', { holds: [undefined], breaks: ['DeadlineExceeded'] }, (h, reason) =>
    ready(h, { restartPolicy: 'Never' }).exit().cleanUp().showFinished().update({ reason }),
  );
});

test('a missing reason does not hide a missing condition', () => {
  assertClause(ID, 'no-condition', { holds: ['TerminationByKubelet'], breaks: [undefined] }, (h, disruption) => {
    showEnded(evict(h, ready(h)).stop().cleanUp(), 0).update({ phase: 'Succeeded', disruption });
    h.wait(3);
  });
});

test('a pod that runs again after a shutdown was not ended by it', () => {
  assertClause(ID, 'no-reason', { holds: [true], breaks: [false] }, (h, runsAgain) => {
    const pod = ready(h);
    h.worker.log('"Shutdown manager killing pod with gracePeriod" pod="ns/app"');
    pod.stop();
    h.wait(5).worker.restart('kubelet');
    h.wait(5);
    if (runsAgain) pod.start();
    pod.delete().stop().cleanUp().showFinished();
    // A later restart does not undo that.
    h.wait(1).worker.restart('kubelet');
    h.wait(3);
  });
});

test.run();
