import { forgetSuccess, passLimit } from '../../support/history-controller-bugs.ts';
import { ApiObject, CONFIRMED, deleteAs, newJob, watchObjects, write } from '../../support/history-objects.ts';
import { assertClause, assertHolds } from '../../support/history-verdicts.ts';
import { History } from '../../support/history.ts';
import { suite } from '../../support/test.ts';

const ID = 'job-counts-outcomes';
const test = suite(ID);

const counted = (succeeded: number, failed: number) => ({ ended: { succeeded, failed } });
const jobIn = (h, spec = {}) => newJob(watchObjects(h), { backoffLimit: 1, ...counted(0, 0), ...spec });
const ended = (job: ApiObject, exitCode: number, options = {}) =>
  job
    .pod({ restartPolicy: 'Never', ...options })
    .exit()
    .cleanUp()
    .showFinished(exitCode);
const onExit = (action: string, rest = {}) => ({ failureRules: [{ action, exitCodes: [42], ...rest }] });

test('holds for a Job that fails once, succeeds, and expires', () => {
  const h = new History();
  const job = jobIn(h, { ttlSecondsAfterFinished: 30 });
  ended(job, 1).delete(0).vanish();
  job.job(counted(0, 1));
  ended(job, 0, { name: 'next' }).delete(0).vanish();
  job.job({ ...counted(1, 1), conditions: { Complete: '' } });
  write(h.wait(30), 'ttl-after-finished-controller', 'delete', 'jobs');
  job.vanish();
  assertHolds(h.wait(60));
});

test('each end is counted once, and an ignored failure never', () => {
  const holds = [
    [0, counted(1, 0)],
    [1, counted(0, 1)],
    [42, counted(0, 1), onExit('Ignore', { not: true })],
  ];
  const breaks = [
    [0, counted(2, 0)],
    [0, counted(0, 1)],
    [1, counted(0, 2)],
    [42, counted(0, 1), onExit('Ignore')],
  ];
  assertClause(ID, 'overcounted', { holds, breaks }, (h, [exitCode, status, spec]) => {
    const job = jobIn(h, spec);
    ended(job, exitCode);
    job.job(status);
    h.wait(CONFIRMED);
  });
});

test('a deleted pod is a failure, unless its Job deleted it to suspend', () => {
  assertClause(ID, 'overcounted', { holds: ['user:admin'], breaks: ['job-controller'] }, (h, by) => {
    const job = jobIn(h);
    const pod = job.pod();
    job.job({ suspended: true });
    deleteAs(pod, by).finish();
    job.job(counted(0, 1));
    h.wait(CONFIRMED);
  });
});

test('nothing is concluded across a gap, or once its limits have changed', () => {
  const holds = [(h, job) => (h.gap('api'), job.job({})), (_, job) => job.job({ completions: 2 })];
  assertClause(ID, 'overcounted', { holds, breaks: [() => {}] }, (h, disturb) => {
    const job = jobIn(h);
    disturb(h.wait(3), job);
    job.job(counted(1, 0));
    h.wait(CONFIRMED);
  });
});

test('an end is counted in time', () => {
  assertClause(
    ID,
    'undercounted',
    {
      holds: [
        [0, 20],
        [1, 20],
      ],
      breaks: [
        [0, 28],
        [1, 28],
      ],
    },
    (h, [code, seconds]) => {
      ended(jobIn(h, { completions: 2 }), code);
      h.wait(seconds);
    },
  );
});

test('it fails only past its backoffLimit, or by a rule that a pod met', () => {
  const [limit, policy] = ['BackoffLimitExceeded', 'PodFailurePolicy'];
  const holds = [
    [limit, { backoffLimit: 0 }],
    [policy, onExit('FailJob')],
    [policy, onExit('FailJob', { exitCodes: undefined, conditions: ['Other'] })],
  ];
  const breaks = [
    [limit, {}],
    [policy, onExit('FailJob', { container: 'other' })],
  ];
  assertClause(ID, 'failed-early', { holds, breaks }, (h, [Failed, spec]) => {
    const job = jobIn(h, spec);
    ended(job, 42);
    job.job({ conditions: { Failed } });
    h.wait(CONFIRMED);
  });
});

test('under OnFailure, restarts count against the limit', () => {
  assertClause(ID, 'failed-early', { holds: [2], breaks: [1] }, (h, restartCount) => {
    const job = jobIn(h, { backoffLimit: 2 });
    job.pod({ restartPolicy: 'OnFailure' }).show({ restartCount });
    job.job({ conditions: { FailureTarget: 'BackoffLimitExceeded' } });
    h.wait(CONFIRMED);
  });
});

test('and then it does fail', () => {
  const values = {
    holds: [{}, { backoffLimit: 0, ...onExit('Ignore') }],
    breaks: [{ backoffLimit: 0 }, onExit('FailJob')],
  };
  assertClause(ID, 'not-failed', values, (h, spec) => {
    ended(jobIn(h, spec), 42);
    h.wait(30);
  });
});

test('it completes only with its completions, or by its successPolicy', () => {
  const values = { holds: [{}, { completions: 2, hasSuccessPolicy: true }], breaks: [{ completions: 2 }] };
  assertClause(ID, 'completed-early', values, (h, spec) => {
    const job = jobIn(h, spec);
    ended(job, 0);
    job.job({ conditions: { Complete: '' } });
    h.wait(CONFIRMED);
  });
});

test('no pod is made for work that is done', () => {
  const values = { holds: [[2], [2, 0, 1]], breaks: [[1], [2, 0, 0]] };
  assertClause(ID, 'pod-not-needed', values, (h, [completions, first, second]) => {
    const job = jobIn(h, { completions });
    ended(job, 0, { completionIndex: first });
    h.wait(6);
    job.pod({ name: 'next', completionIndex: second });
    h.wait(CONFIRMED);
  });
});

test('it deletes a pod only for a reason, which it may write afterwards', () => {
  const holds = [{ suspended: true }, { conditions: { Failed: 'DeadlineExceeded' } }];
  assertClause(ID, 'stopped-unasked', { holds, breaks: [{}] }, (h, status) => {
    const job = jobIn(h);
    deleteAs(job.pod(), 'job-controller');
    h.wait(1);
    job.job(status);
    h.wait(CONFIRMED);
  });
});

test('it stays for its TTL, and no longer', () => {
  const complete = (h) =>
    jobIn(h, { completions: 0, ttlSecondsAfterFinished: 60 }).job({ conditions: { Complete: '' } });
  assertClause(ID, 'not-expired', { holds: [80], breaks: [86] }, (h, seconds) => complete(h) && h.wait(seconds));
  assertClause(ID, 'expired-early', { holds: [55], breaks: [54] }, (h, seconds) => {
    const job = complete(h);
    write(h.wait(seconds), 'ttl-after-finished-controller', 'delete', 'jobs');
    job.vanish();
    h.wait(CONFIRMED);
  });
});

test('a success stays counted when its pod has gone', () => {
  assertClause(ID, 'success-forgotten', { holds: [1], breaks: [0] }, forgetSuccess);
});

test('a failed pod is replaced only after a back-off that doubles', () => {
  const holds = [
    { waits: [6, 16] },
    { waits: [1], spec: { parallelism: 2, completions: 2 } },
    { waits: [1], exitCode: 0 },
  ];
  assertClause(
    ID,
    'no-back-off',
    { holds, breaks: [{ waits: [4] }, { waits: [6, 14] }] },
    (h, { waits, spec, exitCode = 1 }) => {
      const job = jobIn(h, { backoffLimit: 6, ...spec });
      for (const [index, seconds] of waits.entries()) {
        ended(job, exitCode, { name: `try-${index}` }).show({ finishedAt: 1 });
        h.wait(seconds);
      }
      job.pod();
      h.wait(CONFIRMED);
    },
  );
});

test('an old release may skip it twice in a row', () => {
  assertClause(ID, 'no-back-off', { holds: [2], breaks: [3] }, (h, failures) => {
    const job = jobIn(h.cluster('v1.26.0'), { backoffLimit: 6 });
    for (let each = 0; each < failures; each++) ended(job, 1, { name: `try-${each}` }).show({ finishedAt: 1 });
    job.pod();
    h.wait(CONFIRMED);
  });
});

test('a success is only forgotten if its pod went with no tracking finalizer', () => {
  const breaks = [{ stays: true }, { finalizers: ['batch.kubernetes.io/job-tracking'] }];
  assertClause(ID, 'count-fell', { holds: [{}], breaks }, (h, { stays, finalizers }) => {
    const job = jobIn(h, { completions: 2 });
    const pod = ended(job, 0, { finalizers }).update({ finalizers: undefined });
    job.job(counted(1, 0));
    if (!stays) pod.delete(0).vanish();
    job.job(counted(0, 0));
    h.wait(CONFIRMED);
  });
});

test('a Job that tracks no pods is held to its own count of failures', () => {
  const holds = [{ failed: 1 }, { finalizers: ['batch.kubernetes.io/job-tracking'] }];
  assertClause(ID, 'limit-passed', { holds, breaks: [{}] }, passLimit);
});

test.run();
