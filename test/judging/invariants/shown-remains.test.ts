import { MADE_UP, pending, ready, showEnded } from '../../support/history-status.ts';
import { assertClause } from '../../support/history-verdicts.ts';
import { suite } from '../../support/test.ts';

const test = suite('status-tells-truth, of times and of a pod that has stopped');

const ID = 'status-tells-truth';
const stopped = (h) => ready(h, { restartPolicy: 'Never' }).exit().cleanUp();
const failed = (h) => showEnded(stopped(h), 1).update({ phase: 'Failed' });

test("a run's times stay as they were shown, and it ends after it starts", () => {
  const holds = [
    { finishedAt: 1005 },
    { finishedAt: 990 },
    { id: 'next', startedAt: 2000 },
    { ...MADE_UP, startedAt: undefined },
  ];
  const breaks = [{ finishedAt: 989 }, {}, { startedAt: 1001, finishedAt: 1005 }];
  assertClause(ID, 'wrong-time', { holds, breaks }, (h, times) =>
    ready(h)
      .show({ startedAt: 1000 })
      .exit()
      .show({ state: 'terminated', exitCode: 1, ...times }),
  );
  assertClause(ID, 'wrong-time', { holds: [1005], breaks: [1006] }, (h, finishedAt) =>
    failed(h).show({ startedAt: 1000, finishedAt: 1005 }).show({ finishedAt }),
  );
});

test("a pod's startTime stays", () => {
  assertClause(ID, 'wrong-time', { holds: [1000], breaks: [1001, undefined] }, (h, startTime) =>
    ready(h, { startTime: 1000 }).update({ startTime }),
  );
});

test('a pod with no sandbox soon ceases to say that it has one', () => {
  assertClause(
    ID,
    'stale-condition',
    {
      holds: [
        [true, 28],
        [false, 29],
      ],
      breaks: [[true, 29]],
    },
    (h, [sandboxReady, seconds]) => {
      failed(h).update({ sandboxReady });
      h.wait(seconds);
    },
  );
});

test('a sandbox with no process stands until the kubelet stops it', () => {
  assertClause(ID, 'stale-condition', { holds: ['ListPodSandbox'], breaks: ['StopPodSandbox'] }, (h, method) => {
    const pod = pending(h, { sandboxReady: true }).call('RunPodSandbox').start().exit();
    h.wait(1);
    pod.call(method);
    h.wait(30);
  });
});

test("a finished pod's containers are neither ready nor started", () => {
  const breaks = [
    (pod) => pod.update({ containersReady: true }),
    (pod) => pod.show({ ready: true }),
    (pod) => pod.show({ started: true }),
  ];
  assertClause(ID, 'stale-readiness', { holds: [() => {}], breaks }, (h, act) => {
    act(failed(h));
    h.wait(29);
  });
});

test('a finished pod shows the end of each container that ran', () => {
  assertClause(ID, 'exit-unreported', { holds: [{ exitCode: 1 }], breaks: [undefined] }, (h, lastState) => {
    stopped(h).show({ state: 'waiting', id: undefined, lastState }).update({ phase: 'Failed', reason: 'Evicted' });
    h.wait(29);
  });
});

test('an ephemeral container is not shown running after its death', () => {
  assertClause(ID, 'shown-running', { holds: ['terminated'], breaks: ['running'] }, (h, state) => {
    const pod = ready(h).start('debug').exit('debug');
    pod.update({ ephemeralContainers: [{ name: 'debug', id: pod.idOf('debug'), state }] });
    h.wait(29);
  });
});

test('a pod that ends keeps what its status had, but for what a refusal or an old kubelet replaces', () => {
  const had = {
    qosClass: 'Burstable',
    hasHostAddress: true,
    ready: false,
    containersReady: false,
    sandboxReady: false,
  };
  const cases = {
    holds: [
      {},
      ...['NodeAffinity', 'NodeShutdown', 'SysctlForbidden'].map((reason) => ({ ready: undefined, reason })),
      { ready: undefined, phase: 'Pending' },
      { ready: undefined, kubelet: 'v1.21.2' },
    ],
    breaks: [
      ...Object.keys(had).map((field) => ({ [field]: undefined })),
      { qosClass: undefined, reason: 'NodeAffinity' },
    ],
  };
  assertClause(ID, 'erased', cases, (h, { kubelet = h.kubernetes, ...change }) => {
    h.worker.update({ kubelet });
    pending(h, had).update({ phase: 'Failed', ...change });
  });
  const holds = [{}, { state: 'terminated', exitCode: 1, lastState: undefined }];
  assertClause(ID, 'erased', { holds, breaks: [{ lastState: undefined }, { state: undefined }] }, (h, status) =>
    pending(h)
      .show({ state: 'waiting', lastState: { exitCode: 1 } })
      .delete()
      .show(status),
  );
});

test('a refusal replaces the status of a deleted pod, and only its Warning says so', () => {
  assertClause(ID, 'erased', { holds: ['TaintToleration'], breaks: ['FailedMount'] }, (h, reason) => {
    const pod = pending(h, { ready: false }).delete().update({ ready: undefined });
    h.wait(1).emit({ kind: 'warning', object: 'pod/ns/app', uid: pod.uid, reason, message: '' });
    h.wait(3);
  });
});

test.run();
