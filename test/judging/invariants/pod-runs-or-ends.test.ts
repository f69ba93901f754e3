import { configure } from '../../support/history-endings.ts';
import { pending, ready, refuse, showEnded, specs, warn } from '../../support/history-status.ts';
import { assertClause, assertHolds, assertInconclusive } from '../../support/history-verdicts.ts';
import { History } from '../../support/history.ts';
import { suite } from '../../support/test.ts';

const test = suite('pod-runs-or-ends');

const ID = 'pod-runs-or-ends';

test('a pod that nothing is done for is overdue after 93 s, and is waited for after 10 s', () => {
  assertClause(ID, 'not-started', { holds: [93], breaks: [94] }, (h, seconds) => pending(h) && h.wait(seconds));
  const h = new History();
  pending(h);
  assertHolds(h.wait(10));
  assertInconclusive(h.wait(1), /pod-runs-or-ends/);
});

test('it may wait if it says why, or for what comes first', () => {
  const begin = (pod, method) =>
    pod.node.report({ kind: 'call', api: 'cri', id: 'c', method, stage: 'begin', pod: pod.uid });
  const behind = (h, spec) =>
    pending(h, specs({ name: 'first', ...spec }, {}))
      .holds('folder')
      .sandbox()
      .start('first');
  const holds = [
    (h) => pending(h, { node: undefined }),
    (h) => pending(h).show({ state: 'waiting', reason: 'ImagePullBackOff' }),
    (h) => warn(h, pending(h), 'FailedMount'),
    (h) => pending(h, { volume: h.volume() }),
    (h) => pending(h) && begin(ready(h, { name: 'other' }), 'PullImage'),
    (h) => behind(h, { role: 'init' }),
    (h) => behind(h, { role: 'sidecar', probes: { startup: {} } }),
    (h) => behind(h, { postStart: true }),
    (h) => pending(h) && h.worker.stop('kubelet'),
  ];
  const breaks = [
    (h) => pending(h).show({ state: 'waiting', reason: 'ContainerCreating' }),
    (h) => warn(h, pending(h), 'FailedScheduling'),
    (h, pod = warn(h, pending(h), 'FailedMount')) => h.wait(1) && pod.sandbox(),
    (h) => behind(h, { role: 'sidecar' }),
    (h) => behind(h, { role: 'init' }).exit('first').show({ state: 'terminated', exitCode: 0 }, 'first'),
  ];
  assertClause(ID, 'not-started', { holds, breaks }, (h, act) => (act(h), h.wait(100)));
});

test('each attempt starts the deadline again, and a stop does not', () => {
  assertClause(ID, 'not-started', { holds: ['RunPodSandbox'], breaks: ['StopPodSandbox'] }, (h, method) => {
    const pod = pending(h);
    h.repeat({ seconds: 120, every: 15 }, () => pod.call(method));
  });
});

test('a container is restarted after its back-off, if its policy says so', () => {
  const holds = [
    [0, 103],
    [3, 173],
    [9, 393],
    [0, 200, 'OnFailure'],
  ];
  const breaks = [
    [0, 104],
    [3, 174],
    [9, 394],
  ];
  assertClause(ID, 'not-restarted', { holds, breaks }, (h, [restartCount, seconds, restartPolicy = 'Always']) => {
    showEnded(ready(h, { restartPolicy, ...specs({}, { name: 'other' }) }).exit(), 0).show({ restartCount });
    h.wait(seconds);
  });
});

test('admission is only for a pod that has not run', () => {
  assertClause(ID, 'refused-running', { holds: [pending], breaks: [ready] }, (h, make) =>
    refuse(make(h), 'NodeAffinity'),
  );
});

test("a shutdown's reason for refusing a pod does not pass for the ending of one that has run", () => {
  const cases = {
    holds: [
      [pending, 'NodeShutdown'],
      [ready, 'Terminated'],
    ],
    breaks: [[ready, 'NodeShutdown']],
  };
  assertClause(ID, 'refused-running', cases, (h, [make, reason]) => make(h).update({ phase: 'Failed', reason }));
});

test('a pod is refused only for what the API showed taken at some time since it was bound', () => {
  const finish = (pod) => pod.update({ phase: 'Succeeded' });
  const holds = [[1.5], [1.5, undefined, finish]];
  const breaks = [[1], [1.5, finish], [1.5, (pod) => pod.forceDelete()]];
  assertClause(ID, 'refused-with-room', { holds, breaks }, (h, [cpu, before, after]) => {
    h.worker.update({ allocatable: { cpu: 2 } });
    const first = pending(h, { name: 'first', requests: { cpu } });
    before?.(first);
    const twin = pending(h.wait(1), { requests: { cpu: 1 } });
    h.wait(1);
    after?.(first);
    refuse(twin);
  });
});

test('a node that is shutting down admits no pod, unless that is called off', () => {
  const holds = [{ after: 2 }, { after: 31 }, { isCalledOff: true }];
  assertClause('pod-runs-or-ends', 'admitted-in-shutdown', { holds, breaks: [{}] }, (h, { after = 3, isCalledOff }) => {
    configure(h, { shutdownGracePeriods: [{ priority: 0, seconds: 30 }] });
    h.worker.log('"Shutdown manager processing shutdown event"');
    h.worker.update({ ready: false });
    h.wait(after).pod().sandbox();
    if (isCalledOff) h.wait(10).worker.update({ ready: true });
    h.wait(13);
  });
});

test.run();
