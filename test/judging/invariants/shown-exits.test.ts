import {
  failedInit,
  MADE_UP,
  pending,
  ready,
  remove,
  runtimeSays,
  showEnded,
  specs,
} from '../../support/history-status.ts';
import { assertClause, assertHolds } from '../../support/history-verdicts.ts';
import { History } from '../../support/history.ts';
import { suite } from '../../support/test.ts';

const test = suite("status-tells-truth, of a container's runs");

const ID = 'status-tells-truth';
const backOff = (pod, lastState) =>
  pod.show({ state: 'waiting', id: undefined, exitCode: undefined, reason: 'CrashLoopBackOff', lastState });

test('a crash loop holds', () => {
  const h = new History();
  const pod = showEnded(runtimeSays(ready(h).exit(), 1, 'Error'), 1);
  backOff(pod, { id: pod.idOf('main'), exitCode: 1, reason: 'Error' });
  assertHolds(h.wait(15));
});

test("an exit code and an OOM kill are the runtime's, in the state and in the last state", () => {
  const values = {
    holds: [{ exitCode: 137, reason: 'OOMKilled' }],
    breaks: [
      { exitCode: 137, reason: 'Error' },
      { exitCode: 1, reason: 'OOMKilled' },
    ],
  };
  const oom = (h) => runtimeSays(ready(h).exit(), 137, 'OOMKilled');
  assertClause(ID, 'wrong-exit', values, (h, exit) => oom(h).show({ state: 'terminated', ...exit }));
  assertClause(ID, 'wrong-exit', values, (h, exit, pod = oom(h)) => backOff(pod, { id: pod.idOf('main'), ...exit }));
});

test('a termination message that was written is shown, in the state or in the last state', () => {
  const values = { holds: [{ hasMessage: true }, { wroteMessage: undefined }, { reason: undefined }], breaks: [{}] };
  const shows = [
    (pod, exit) => pod.show({ state: 'terminated', ...exit }),
    (pod, exit) => backOff(pod, { id: pod.idOf('main'), ...exit }),
  ];
  for (const show of shows) {
    assertClause(ID, 'message-lost', values, (h, value) => {
      const { wroteMessage, ...exit } = { wroteMessage: true, exitCode: 3, reason: 'Error', ...value };
      const pod = ready(h).exit();
      pod.node.report({ kind: 'exit', pod: pod.uid, container: pod.idOf('main'), exitCode: 3, wroteMessage });
      show(pod, exit);
    });
  }
});

test('a kubelet may repeat an earlier answer, or what a rule told it', () => {
  const holds = [
    (pod) => runtimeSays(runtimeSays(pod, 1), 2),
    (pod) => runtimeSays(pod, 2).call('ContainerStatus', { container: pod.idOf('main'), rule: 'f1' }),
  ];
  assertClause(ID, 'wrong-exit', { holds, breaks: [(pod) => runtimeSays(pod, 2)] }, (h, act) =>
    showEnded(act(ready(h).exit()), 1),
  );
});

test('an exit code is made up only if the kubelet had the true one, or threw it away', () => {
  const told = (pod) => backOff(showEnded(runtimeSays(pod, 1), 1), { id: pod.idOf('main'), exitCode: 1 });
  const values = { holds: [(pod) => pod, told], breaks: [remove, (pod) => runtimeSays(pod, 0)] };
  assertClause(ID, 'made-up-exit', values, (h, act) => act(ready(h).exit()).show(MADE_UP));
});

test('a container behind a failed init container is shown as ended only if its pod is deleted or ended', () => {
  const holds = [(pod) => pod.delete(), (pod) => pod.update({ reason: 'DeadlineExceeded' })];
  assertClause(ID, 'never-ran', { holds, breaks: [(pod) => pod] }, (h, act) => act(failedInit(h)).show(MADE_UP));
});

test('a terminated container gives way only to a new run, or to waiting with a last state', () => {
  const holds = [
    { state: 'running', id: 'next', restartCount: 1 },
    { state: 'waiting', lastState: { exitCode: 1 } },
  ];
  const breaks = [{ state: 'running' }, { state: 'waiting' }, { state: undefined }];
  assertClause(ID, 'exit-forgotten', { holds, breaks }, (h, status) => showEnded(ready(h).exit(), 1).show(status));
});

test('an init container waits again only in a new sandbox', () => {
  assertClause(ID, 'exit-forgotten', { holds: [true], breaks: [false] }, (h, isLost) => {
    const pod = showEnded(ready(h, specs({ name: 'init', role: 'init' }, {})).exit('init'), 0, 'init');
    if (isLost) pod.sandbox(false);
    pod.show({ state: 'waiting' }, 'init');
  });
});

test('the restart count rises with a new run and only then, unless the node has rebooted', () => {
  const holds = [[{ id: 'next', restartCount: 3 }], [{ id: 'next', restartCount: 0 }, 'reboot']];
  const breaks = [[{ id: 'next' }], [{ restartCount: 3 }], [{ state: 'waiting', id: undefined, restartCount: 1 }]];
  assertClause(ID, 'restart-count', { holds, breaks }, (h, [status, reboot]) => {
    const pod = pending(h).run().show({ restartCount: 2 });
    if (reboot) h.wait(1).worker.powerOff()();
    pod.show(status);
  });
});

test('a live container is shown as running within 28 s, unless a hook or a pull holds its worker up', () => {
  const holds = [[28], [29, { postStart: true }], [29, {}, 'PullImage']];
  assertClause(ID, 'shown-waiting', { holds, breaks: [[29]] }, (h, [seconds, spec = {}, call]) => {
    const pod = pending(h, specs(spec)).holds('folder').sandbox().start();
    if (call) pod.node.report({ kind: 'call', api: 'cri', id: 'pull', method: call, stage: 'begin', pod: pod.uid });
    h.wait(seconds);
  });
});

test('a container that runs on is not shown as waiting again, however briefly', () => {
  assertClause(ID, 'shown-waiting', { holds: [true], breaks: [false] }, (h, dies) => {
    const pod = ready(h).show({ state: 'waiting', id: undefined });
    h.wait(1);
    if (dies) pod.exit();
    else pod.show({ state: 'running', id: pod.idOf('main') });
    h.wait(2);
  });
});

test('a pod whose containers exited 0 is Failed only with a reason, whatever its sidecar did', () => {
  const holds = [{ reason: 'Evicted' }, { disruption: 'DeletionByPodGC' }, { phase: 'Succeeded' }];
  assertClause(ID, 'false-failure', { holds, breaks: [{}] }, (h, status) => {
    const pod = ready(h, { restartPolicy: 'Never', ...specs({ name: 'proxy', role: 'sidecar' }, {}) }).stop();
    showEnded(showEnded(pod, 0), 137, 'proxy').update({ phase: 'Failed', ...status });
  });
});

test('a pod is not Succeeded while a container waits', () => {
  assertClause(ID, 'false-success', { holds: ['Failed'], breaks: ['Succeeded'] }, (h, phase) =>
    pending(h, specs({ state: 'waiting' })).update({ phase }),
  );
});

test('a pod finishes by itself only if its policy restarts nothing', () => {
  const values = { holds: [['Never'], ['Always', 'deleted']], breaks: [['Always'], ['OnFailure']] };
  assertClause(ID, 'finished-unasked', values, (h, [restartPolicy, deleted]) => {
    const pod = ready(h, { restartPolicy });
    if (deleted) pod.delete();
    showEnded(pod.exit(), 1).update({ phase: 'Failed' });
  });
});

test('a rule that restarts all containers makes a pod Pending again, once one has exited', () => {
  const values = {
    holds: [[true, true]],
    breaks: [
      [true, false],
      [undefined, true],
    ],
  };
  assertClause(ID, 'phase-went-back', values, (h, [restartsAll, exits]) => {
    const pod = ready(h, specs({ restartsAll }));
    if (exits) pod.exit();
    pod.update({ phase: 'Pending' });
  });
});

test('a run whose start was cut off has not succeeded, unless the node or the runtime says so', () => {
  const second = (pod) => ({ pod: pod.uid, container: 'second' });
  const holds = [
    (pod) => pod.node.report({ kind: 'exit', ...second(pod), exitCode: 0 }),
    (pod) => pod.call('StartContainer', second(pod)),
  ];
  assertClause('status-tells-truth', 'false-success', { holds, breaks: [() => {}] }, (h, act) => {
    const pod = showEnded(ready(h).exit(), 1);
    act(pod.call('StartContainer', { ...second(pod), code: 'Canceled', effect: undefined }));
    pod.show({ id: 'second', exitCode: 0, restartCount: 1 });
  });
});

test.run();
