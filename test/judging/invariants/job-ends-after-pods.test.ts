import { takeFinalizer } from '../../support/history-controller-bugs.ts';
import { CONFIRMED, deleteAs, newJob, suspendJob, watchObjects } from '../../support/history-objects.ts';
import { assertClause, assertHolds, assertInconclusive } from '../../support/history-verdicts.ts';
import { suite } from '../../support/test.ts';
import { History } from '../../support/history.ts';

const ID = 'job-ends-after-pods';
const test = suite(ID);

const FAILED = { conditions: { Failed: 'BackoffLimitExceeded' } };
const TRACKED = { finalizers: ['batch.kubernetes.io/job-tracking'] };

test('holds for a Job that stops its pod at its deadline, and then fails', () => {
  const h = watchObjects(new History());
  const job = newJob(h, { activeDeadlineSeconds: 6 });
  const pod = job.pod(TRACKED);
  job.job({ conditions: { FailureTarget: 'DeadlineExceeded' } });
  deleteAs(pod, 'job-controller').update({ finalizers: undefined }).finish();
  job.job({ conditions: { FailureTarget: 'DeadlineExceeded', Failed: 'DeadlineExceeded' } });
  assertHolds(h.wait(60));
});

test("a Job ends after its pods by etcd's order, whichever watch is heard first", () => {
  assertClause(ID, 'ended-while-terminating', { holds: [-0.5], breaks: [0.5] }, (h, later) => {
    const job = newJob(watchObjects(h));
    const pod = job.pod().delete().stop();
    const version = h.events.length + later;
    job.job(FAILED);
    h.wait(1)
      .emit({ kind: 'pod', pod: { ...pod.record, phase: 'Failed' }, version })
      .wait(CONFIRMED);
  });
});

test('a watch that runs late, or a gap, leaves that undecided', () => {
  const late = (h, pod, version) => h.emit({ kind: 'pod', pod: { ...pod.record, phase: 'Failed' }, version });
  for (const disturb of [late, (h) => h.gap('api')()]) {
    const h = watchObjects(new History());
    const job = newJob(h);
    const pod = job.pod().delete().stop();
    const version = h.events.length - 0.5;
    job.job(FAILED);
    disturb(h.wait(8), pod, version);
    assertInconclusive(h.wait(CONFIRMED), /job-ends-after-pods: (with a watch running late|across a gap)/);
  }
});

test("a running pod counts, unless the Job is another controller's", () => {
  assertClause(ID, 'ended-while-running', { holds: [true], breaks: [undefined] }, (h, foreign) => {
    const job = newJob(watchObjects(h), { foreign });
    job.pod();
    job.job(FAILED);
    h.wait(CONFIRMED);
  });
});

test('a terminal condition stays, and stays alone', () => {
  const breaks = [{}, { Failed: '' }, { Complete: '', Failed: '' }];
  assertClause(ID, 'end-changed', { holds: [{ Complete: '', Other: '' }], breaks }, (h, conditions) => {
    newJob(watchObjects(h), { conditions: { Complete: '' } }).job({ conditions });
    h.wait(CONFIRMED);
  });
});

test('a deadline counts from the resumption', () => {
  assertClause(ID, 'deadline-early', { holds: [55], breaks: [54] }, (h, seconds) => {
    const job = newJob(watchObjects(h), { activeDeadlineSeconds: 60, suspended: true, conditions: { Suspended: '' } });
    h.wait(100);
    job.job({ suspended: undefined, conditions: {} });
    h.wait(seconds);
    job.job({ conditions: { Failed: 'DeadlineExceeded' } });
    h.wait(CONFIRMED);
  });
});

test('no pod is made for a Job that has long been suspended', () => {
  assertClause(ID, 'pod-after-end', { holds: [5], breaks: [6] }, (h, seconds) => {
    const job = newJob(watchObjects(h), { suspended: true });
    h.wait(seconds);
    job.pod();
    h.wait(CONFIRMED);
  });
});

test('under podReplacementPolicy Failed, a terminating pod keeps its place and its index', () => {
  const wide = { parallelism: 2, completions: 2 };
  const holds = [[{ replacesWhenFailed: undefined }], [wide], [wide, 0, 1]];
  assertClause(ID, 'replaced-early', { holds, breaks: [[{}], [wide, 1, 1]] }, (h, [spec, first, second]) => {
    const job = newJob(watchObjects(h), { replacesWhenFailed: true, ...spec });
    job.pod({ completionIndex: first }).delete();
    job.pod({ name: 'next', completionIndex: second });
    h.wait(CONFIRMED);
  });
});

test('its pods are deleted at its deadline, its failure or its suspension', () => {
  const breaks = [{ activeDeadlineSeconds: 5 }, { suspended: true }, { conditions: { FailureTarget: '' } }];
  const holds = [{}, { activeDeadlineSeconds: 30 }, { activeDeadlineSeconds: 5, startTime: undefined }];
  assertClause(ID, 'pod-not-stopped', { holds, breaks }, (h, change) => {
    const job = newJob(watchObjects(h));
    job.pod();
    job.job(change);
    h.wait(26);
  });
});

test('it ends once its pods have, though not while the controller manager is down', () => {
  const holds = [{ seconds: 20 }, { completions: 2 }, { isDown: true }];
  assertClause(ID, 'not-ended', { holds, breaks: [{}] }, (h, { completions = 1, seconds = 26, isDown }) => {
    newJob(watchObjects(h), { completions }).pod().exit().showFinished();
    if (isDown) h.controlPlane.stop('kube-controller-manager');
    h.wait(seconds);
  });
});

test('the tracking finalizer goes when the pod has ended or has no Job', () => {
  const fail = (_, pod) => pod.exit().showFinished(1);
  const holds = [() => {}, (job, pod) => fail(job.job({ backoffPerIndex: true }), pod)];
  const breaks = [fail, (job) => job.vanish(), (_, pod) => pod.update({ owners: undefined })];
  assertClause(ID, 'finalizer-kept', { holds, breaks }, (h, act) => {
    const job = newJob(watchObjects(h));
    act(job, job.pod(TRACKED));
    h.wait(26);
  });
});

test('a pod is counted until it has ended, and no longer', () => {
  assertClause(ID, 'terminating-uncounted', { holds: [1], breaks: [0] }, suspendJob);
  assertClause(ID, 'count-kept', { holds: [0], breaks: [1] }, (h, ready) => {
    const job = newJob(watchObjects(h), { completions: 2 });
    job.pod().exit().showFinished();
    job.job({ counts: { active: 0, ready } });
    h.wait(30);
  });
});

test("the controller leaves the finalizer on another kind's pod", () => {
  const holds = [
    ['Job', 'job-controller'],
    ['Job.example.com', 'generic-garbage-collector'],
  ];
  assertClause(ID, 'finalizer-taken', { holds, breaks: [['Job.example.com', 'job-controller']] }, takeFinalizer);
});

test('a count that is kept is put down to the end only if a pod was terminating then', () => {
  assertClause(ID, 'count-kept-after-end', { holds: [false], breaks: [true] }, (h, isDeleted) => {
    const job = newJob(watchObjects(h));
    const pod = job.pod();
    if (isDeleted) pod.delete();
    pod.stop().showFinished();
    job.job({ conditions: { Complete: '' }, counts: { active: 0, ready: 1 } });
    h.wait(26);
  });
});

test.run();
