import { pending, ready, showEnded, specs } from '../../support/history-status.ts';
import { assertClause, assertHolds, assertQuiet, assertViolates } from '../../support/history-verdicts.ts';
import { History } from '../../support/history.ts';
import { suite } from '../../support/test.ts';

const test = suite('finished-means-stopped');

const ID = 'finished-means-stopped';
const ended = (h, options = {}) => showEnded(ready(h, { restartPolicy: 'Never', ...options }).exit(), 0);

test('holds for a pod that stops, finishes and lets go', () => {
  const h = new History();
  ended(h).cleanUp().update({ phase: 'Succeeded' });
  assertHolds(h.wait(200));
});

test('a sandbox or a container may outlast the phase only by the lag of the observers', () => {
  const values = { holds: [2], breaks: [3] };
  assertClause(ID, 'still-running', values, (h, seconds) => ended(h).update({ phase: 'Succeeded' }) && h.wait(seconds));
  assertClause(ID, 'still-running', values, (h, seconds) => ready(h).update({ phase: 'Failed' }) && h.wait(seconds));
});

test('the control plane may fail the pod of a node that it has lost', () => {
  assertClause(ID, 'still-running', { holds: [false], breaks: [true] }, (h, isReady) => {
    const pod = ready(h);
    h.worker.update({ ready: isReady });
    pod.update({ phase: 'Failed' });
    h.wait(3);
  });
});

test('what is never stopped is a finding of its own', () => {
  assertClause(ID, 'never-stopped', { holds: [90], breaks: [91] }, (h, seconds) => {
    ended(h).update({ phase: 'Succeeded' });
    h.wait(seconds);
  });
});

const finish = (h, pod, seconds) => pod.sandbox(false).update({ phase: 'Succeeded' }) && h.wait(seconds);

test('a finished pod releases its mounts, its emptyDirs, its network namespace and its cgroup within 60 s', () => {
  const values = { holds: [60], breaks: [61] };
  assertClause(ID, 'not-released', values, (h, seconds) => finish(h, ended(h), seconds));
  assertClause(ID, 'not-released', values, (h, seconds) =>
    finish(h, ended(h, { volume: h.volume() }).mounted().holds('cgroup', false), seconds),
  );
  for (const what of ['volume', 'netns'])
    assertClause(ID, 'not-released', values, (h, seconds) =>
      finish(h, ended(h).holds('cgroup', false).holds(what), seconds),
    );
});

test('on 1.22 and 1.23 that waits for its next periodic sync', () => {
  assertClause(ID, 'not-released', { holds: [150], breaks: [151] }, (h, seconds) => {
    h.worker.update({ kubelet: 'v1.23.5' });
    finish(h, ended(h), seconds);
  });
});

test('a pod whose containers have ended for good finishes within 28 s', () => {
  const holds = [
    ['Never', 28],
    ['Always', 29],
  ];
  assertClause(
    ID,
    'never-finished',
    {
      holds,
      breaks: [
        ['Never', 29],
        ['OnFailure', 29],
      ],
    },
    (h, [restartPolicy, seconds]) => {
      ended(h, { restartPolicy });
      h.wait(seconds);
    },
  );
});

test('its sidecars get their grace first', () => {
  assertClause(ID, 'never-finished', { holds: [58], breaks: [59] }, (h, seconds) => {
    ended(h, specs({ name: 'proxy', role: 'sidecar' }, {}));
    h.wait(seconds);
  });
});

test('a deleted pod that a finalizer keeps gets a terminal phase', () => {
  assertClause(ID, 'never-finished', { holds: [28], breaks: [29] }, (h, seconds) => {
    pending(h, { finalizers: ['hold'] }).delete(0);
    h.wait(seconds);
  });
});

test('from 1.27 the kubelet removes a pod only after its terminal phase, though a force delete need not wait', () => {
  const act = (kubernetes, end) => {
    const h = new History({ kubernetes });
    end(ready(h).delete().stop().cleanUp());
    return h.wait(3);
  };
  assertViolates(
    act('v1.27.0', (pod) => pod.remove()),
    ID,
    'removed-unfinished',
  );
  assertQuiet(act('v1.26.9', (pod) => pod.remove()));
  assertQuiet(act('v1.27.0', (pod) => pod.forceDelete()));
  assertQuiet(act('v1.27.0', (pod) => showEnded(pod, 0).update({ phase: 'Succeeded' }).remove()));
});

test.run();
