import { WITH_SIDECAR } from '../../support/history-pod.ts';
import { assertHolds, assertInconclusive, assertQuiet, assertViolates } from '../../support/history-verdicts.ts';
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

test('waits for the last container of a pod that is being stopped', () => {
  const h = new History();
  const containers = ['main', 'slow'].map((name) => ({ name, role: 'main' }) as const);
  h.running({ containers, grace: 90 }).delete().signal({}, 'slow').signal().exit();
  assertQuiet(h.wait(80));
});

test('is inconclusive for a late status on a starved host', () => {
  const h = new History();
  const pod = h.running().exit();
  h.starve(40);
  pod.showFinished();
  assertInconclusive(h.wait(1), /status-tells-truth: on a starved host/);
});

test.run();
