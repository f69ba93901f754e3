import assert from 'node:assert/strict';
import { WITH_SIDECAR } from '../../support/history-pod.ts';
import {
  assertClause,
  assertHolds,
  assertInconclusive,
  assertQuiet,
  assertViolates,
  judged,
} from '../../support/history-verdicts.ts';
import { History } from '../../support/history.ts';
import { suite } from '../../support/test.ts';

const test = suite('status-tells-truth');

const ID = 'status-tells-truth';

test('holds for a pod that runs and succeeds', () => {
  const h = new History();
  h.running().exit().showFinished();
  assertHolds(h.wait(60));
});

test('is violated when a terminal phase changes', () => {
  const h = new History();
  h.running().exit().showFinished().update({ phase: 'Failed' });
  assertViolates(h, ID, 'terminal-phase-changed', /went from Succeeded to Failed/);
});

test('is violated when a running pod is Pending again', () => {
  const h = new History();
  h.running().update({ phase: 'Pending' });
  assertViolates(h, ID, 'phase-went-back', /went from Running to Pending/);
});

test('lets a pod be Pending while a new sandbox runs its init containers', () => {
  const h = new History();
  h.running({ containers: WITH_SIDECAR }).sandbox(false).update({ phase: 'Pending' });
  assertHolds(h);
});

test('is violated by exit code 0 for a container that never started', () => {
  const h = new History();
  h.pod().show({ state: 'terminated', exitCode: 0 });
  assertViolates(h, ID, 'false-success', /never started/);
});

test('takes StartContainer as proof of a container too brief for the agent to see', () => {
  const h = new History();
  h.pod().call('StartContainer', { container: 'brief' }).show({ state: 'terminated', exitCode: 0, id: 'brief' });
  assertHolds(h);
});

test('does not doubt what finished before the history began', () => {
  assertHolds(new History({ before: (h) => h.pod().show({ state: 'terminated', exitCode: 0, id: 'old' }) }));
});

test('is violated by exit code 0 for a container that still runs', () => {
  const h = new History();
  h.running().show({ state: 'terminated', exitCode: 0 });
  assertViolates(h.wait(3), ID, 'false-success', /still runs/);
});

test('is violated by Succeeded with a failed container', () => {
  const h = new History();
  h.running().exit().show({ state: 'terminated', exitCode: 1 }).update({ phase: 'Succeeded' });
  assertViolates(h, ID, 'false-success', /exited with 1/);
});

test('is violated when a dead container is shown as running past the deadline', () => {
  const h = new History();
  h.running().exit();
  assertInconclusive(h.wait(28), /status-tells-truth: .*deadline was/);
  assertViolates(h.wait(1), ID, 'shown-running', /29 s after it died/);
});

test('does not wait for the last container of a pod that is being stopped', () => {
  const h = new History();
  const containers = ['main', 'slow'].map((name) => ({ name, role: 'main' }) as const);
  h.running({ containers, grace: 90 }).delete().signal({}, 'slow').signal().exit();
  assertQuiet(h.wait(28));
  assertViolates(h.wait(1), ID, 'shown-running');
});

test('is inconclusive for a late status on a starved host', () => {
  const h = new History();
  const pod = h.running().exit();
  h.starve(40);
  pod.showFinished();
  assertInconclusive(h.wait(1), /status-tells-truth: on a starved host/);
});

test('only Running to Pending is a step back', () => {
  const holds = [
    ['Running', 'Unknown'],
    ['Unknown', 'Pending'],
  ];
  assertClause(ID, 'phase-went-back', { holds, breaks: [['Unknown', 'Running', 'Pending']] }, (h, phases) => {
    const pod = h.running();
    for (const phase of phases) pod.update({ phase });
  });
});

test('it is allowed only with both a lost sandbox and init containers to run, and once deleted only in a new one', () => {
  const anew =
    (containers, seconds = 1) =>
    (h) => {
      const pod = h.running({ containers }).stop().sandbox(false).delete();
      h.wait(seconds);
      return pod.call('RunPodSandbox');
    };
  const breaks = [
    (h) => h.running().sandbox(false),
    (h) => h.running({ containers: WITH_SIDECAR }).exit(),
    (h) => h.running({ containers: WITH_SIDECAR }).sandbox(false).delete(),
    anew(WITH_SIDECAR, 10),
    (h, pod = h.running({ containers: WITH_SIDECAR }).stop().sandbox(false)) =>
      h.wait(1) && pod.call('RunPodSandbox').start().delete(),
    anew([{ name: 'main', role: 'main' }]),
  ];
  assertClause(ID, 'phase-went-back', { holds: [anew(WITH_SIDECAR)], breaks }, (h, act) =>
    act(h).update({ phase: 'Pending' }),
  );
});

test('exit code 0 needs a sign that this container started, from the node or from the runtime', () => {
  const seen = (name) => (pod) => pod.node.report({ kind: 'container', id: 'seen', pod: pod.uid, name, pid: 9 });
  const started = (pod) => pod.call('StartContainer', { container: 'other' });
  const [holds, breaks] = [
    [
      [seen('main'), 'id'],
      [started, undefined],
    ],
    [
      [seen('other'), 'id'],
      [started, 'id'],
    ],
  ];
  assertClause(ID, 'false-success', { holds, breaks }, (h, [sign, id]) => {
    const pod = h.pod().sandbox();
    sign(pod);
    pod.show({ state: 'terminated', exitCode: 0, id });
  });
});

test('a container that never started may be shown as failed, but not then as succeeded', () => {
  assertClause(ID, 'false-success', { holds: [137], breaks: [0] }, (h, exitCode) => {
    h.pod().show({ state: 'terminated', exitCode: 1 }).show({ exitCode });
  });
});

test('only exit code 0 is false of a container that still runs, and only after 2 s', () => {
  const holds = [
    [2, { state: 'terminated', exitCode: 0 }],
    [3, { state: 'terminated', exitCode: 1 }],
    [3, { state: 'waiting', exitCode: 0 }],
  ];
  assertClause(ID, 'false-success', { holds }, (h, [seconds, status]) => h.running().show(status) && h.wait(seconds));
});

test('a pod may succeed though its sidecar failed', () => {
  const h = new History();
  h.running({ containers: WITH_SIDECAR }).stop().showFinished().update({ phase: 'Succeeded' });
  h.running({ containers: WITH_SIDECAR, name: 'other' })
    .stop()
    .show({ state: 'terminated', exitCode: 0 })
    .show({ state: 'terminated', exitCode: 143 }, 'proxy')
    .update({ phase: 'Succeeded' });
  assertHolds(h);
});

test('an untrue status is one finding, however often it is sent', () => {
  for (const exitCode of [0, 1]) {
    const h = new History();
    const pod = h.pod({
      phase: 'Succeeded',
      containers: [{ name: 'main', role: 'main', state: 'terminated', exitCode }],
    });
    pod.update({}).update({});
    assert.deepEqual(
      judged(h).main.violations.map(({ count }) => count),
      [1],
    );
  }
});

const TWO = ['main', 'slow'].map((name) => ({ name, role: 'main' }));

test("once all of a pod is stopped the deadline runs from the last death, and otherwise from the container's own", () => {
  const holds = [(pod) => pod.delete(), (pod) => pod.signal({}, 'slow')];
  assertClause(ID, 'shown-running', { holds, breaks: [(pod) => pod] }, (h, act) => {
    const pod = act(h.running({ containers: TWO })).exit();
    h.wait(20);
    pod.exit('slow');
    h.wait(20);
  });
});

test('a container that was lost with its node may be shown as running only in a finished pod', () => {
  assertClause(
    ID,
    'shown-running',
    {
      holds: [[true, 'Failed']],
      breaks: [
        [true, 'Running'],
        [false, 'Failed'],
      ],
    },
    (h, [isLost, phase]) => {
      const pod = h.running();
      if (isLost) h.worker.powerOff()();
      pod.exit().update({ phase });
      h.wait(60);
    },
  );
});

test('is violated by a container that is shown as failed while it still runs', () => {
  assertClause(ID, 'shown-ended', { holds: [2], breaks: [3] }, (h, seconds) => {
    h.running().showFinished(137);
    h.wait(seconds);
  });
});

test.run();
