import { leakShim } from '../../support/history-runtime-leaks.ts';
import { makeSandboxAfterExit } from '../../support/history-endings.ts';
import { dropAddress, loseSandbox, ready, startAgain } from '../../support/history-status.ts';
import { assertClause } from '../../support/history-verdicts.ts';
import { suite } from '../../support/test.ts';

const test = suite('new sandboxes');

test('none is made once the kubelet knows that nothing is left to run', () => {
  const cases = {
    holds: [{ exitCode: 1 }, { restartPolicy: 'Always' }, { isStopped: true }],
    breaks: [{}, { restartPolicy: 'Never', exitCode: 1 }],
  };
  assertClause('ended-stays-ended', 'needless-sandbox', cases, makeSandboxAfterExit);
});

test('the init containers run again before the main ones', () => {
  assertClause('pod-runs-or-ends', 'uninitialized', { holds: [true], breaks: [false] }, (h, initializes) => {
    const pod = loseSandbox(h, 'init');
    // It is too brief for the agent to see.
    if (initializes) pod.call('StartContainer', { container: 'first-2' });
    startAgain(pod, 'main');
  });
});

test('the order is kept by a container that has a process before it is started', () => {
  assertClause('pod-runs-or-ends', 'uninitialized', { holds: ['first'], breaks: ['main'] }, (h, name) => {
    const pod = loseSandbox(h, 'sidecar');
    pod.node.report({ kind: 'container', id: 'created', pod: pod.uid, name, pid: 43 });
    pod.call('StartContainer', { container: 'created' });
  });
});

test('the pod is Pending until it is initialized again', () => {
  const cases = {
    holds: [
      ['init', 'Pending'],
      ['sidecar', 'Pending'],
      ['sidecar', 'Running', true],
    ],
    breaks: [
      ['init', 'Running'],
      ['sidecar', 'Running'],
    ],
  };
  assertClause('status-tells-truth', 'running-uninitialized', cases, (h, [role, phase, started]) =>
    startAgain(loseSandbox(h, role).update({ phase }), 'first', { started }),
  );
});

test('a sidecar that restarts beside its main container leaves the pod Running', () => {
  assertClause('status-tells-truth', 'running-uninitialized', { holds: [true], breaks: [false] }, (h, hasMain) => {
    const pod = startAgain(loseSandbox(h, 'sidecar'), 'first', { started: true });
    (hasMain ? startAgain(pod, 'main') : pod).show({ started: undefined }, 'first');
  });
});

test('only a new sandbox or a deletion explains an address that comes back', () => {
  const cases = { holds: [(pod) => pod.call('RunPodSandbox'), (pod) => pod.delete()], breaks: [(pod) => pod] };
  assertClause('status-tells-truth', 'address-dropped', cases, dropAddress);
});

test("an earlier sandbox's address goes, while one sandbox may have two", () => {
  const cases = {
    holds: [
      ['old', 200],
      ['new', 149],
    ],
    breaks: [['new', 151]],
  };
  assertClause('nothing-outlives-pod', 'earlier-run', cases, (h, [sandbox, seconds]) => {
    const address = { kind: 'holding', what: 'address', pod: ready(h).uid };
    h.worker.report({ ...address, id: '10.244.1.2', sandbox: 'old' });
    h.wait(200).worker.report({ ...address, id: 'fd00::3', sandbox });
    h.wait(seconds);
  });
});

test("a sandbox's shim goes once the containers in it have, whether or not the pod has", () => {
  const cases = { holds: [{ exits: false }, { seconds: 30 }], breaks: [{}, { isDeleted: true }] };
  assertClause('nothing-outlives-pod', 'shim', cases, leakShim);
});

test.run();
