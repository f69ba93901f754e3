import {
  EXEC,
  HTTP,
  keepProbing,
  lose,
  pending,
  probe,
  probed,
  ready,
  showReady,
  specs,
  warn,
} from '../../support/history-status.ts';
import { assertClause, assertHolds } from '../../support/history-verdicts.ts';
import { History } from '../../support/history.ts';
import { suite } from '../../support/test.ts';

const test = suite('readiness-tells-truth');

const ID = 'readiness-tells-truth';
const STATUS = { holds: [28], breaks: [29] };

test('holds for a pod that follows its probe, and leaves no deadline open', () => {
  const h = new History();
  const pod = probed(h);
  for (const passed of [false, true]) {
    keepProbing(h, pod, passed, 6);
    keepProbing(h, showReady(pod, passed) && pod, passed, 60);
  }
  assertHolds(h);
});

test('a finished pod is not Ready', () => {
  assertClause(ID, 'ready-when-finished', { holds: [false], breaks: [true] }, (h, isReady) => {
    ready(h).update({ phase: 'Failed', ready: isReady });
    h.wait(3);
  });
});

test('a pod is Ready only with its containers, and a container only while it runs', () => {
  for (const status of [{ ready: false }, { state: 'terminated' }])
    assertClause(ID, 'ready-when-stopped', STATUS, (h, seconds) => ready(h).show(status) && h.wait(seconds));
});

test('a pod whose containers are ready becomes Ready, unless a gate or its node keeps it', () => {
  const holds = [[28], [29, { readinessGates: true }], [29, {}, 'node']];
  assertClause(ID, 'stays-unready', { holds, breaks: [[29]] }, (h, [seconds, options, node]) => {
    ready(h, options).update({ ready: false });
    if (node) h.worker.update({ ready: false });
    h.wait(seconds);
  });
});

test('a container becomes ready with no probe, or once that passes', () => {
  assertClause(ID, 'stays-unready', STATUS, (h, seconds) => showReady(ready(h), false) && h.wait(seconds));
  assertClause(ID, 'stays-unready', { holds: [30], breaks: [31] }, (h, seconds) =>
    keepProbing(h, showReady(probed(h), false), true, seconds),
  );
});

test('after a startup probe that may take a periodic sync', () => {
  assertClause(ID, 'stays-unready', { holds: [118], breaks: [119] }, (h, seconds) => {
    showReady(ready(h, specs({ probes: { startup: HTTP } })), false);
    h.wait(seconds);
  });
});

test('it ceases to be ready once its probe has failed often enough', () => {
  assertClause(ID, 'ready-despite-probe', { holds: [34], breaks: [35] }, (h, seconds) =>
    keepProbing(h, probed(h), false, seconds),
  );
});

test('its probe is run, even while it is being deleted', () => {
  assertClause(
    ID,
    'not-probed',
    { holds: [18], breaks: [19] },
    (h, seconds) => probe(probed(h), true).delete() && h.wait(seconds),
  );
});

test('it ceases to be ready only after a failed probe, or at its end', () => {
  const holds = [
    (h) => probe(probed(h), false),
    (h, pod = probed(h)) => pod.call('ExecSync', { container: pod.idOf('main'), code: 'DeadlineExceeded' }),
    (h) => warn(h, probed(h, HTTP), 'Unhealthy'),
    (h) => probed(h).exit(),
    (h) => probed(h).delete(),
  ];
  const cutOff = (h, pod = probed(h)) => pod.call('ExecSync', { container: pod.idOf('main'), code: 'Canceled' });
  const breaks = [ready, probed, (h) => probed(h, HTTP), cutOff];
  assertClause(
    ID,
    'unready-without-cause',
    { holds, breaks },
    (h, make) => showReady(showReady(make(h), false), true) && h.wait(11),
  );
});

test('it becomes ready only after its probe has passed', () => {
  assertClause(ID, 'ready-without-probe', { holds: [true], breaks: [false] }, (h, passed) => {
    const pod = showReady(probe(probed(h), false), false);
    keepProbing(h, pod, false, 30);
    keepProbing(h, showReady(pod, true), passed, 3);
  });
});

test('the pods of an unreachable node cease to be Ready', () => {
  assertClause(ID, 'ready-on-lost-node', STATUS, (h, seconds) => (ready(h), lose(h), h.wait(seconds)));
});

test('a container is started only once its own run has passed the startup probe', () => {
  const cases = { holds: [(pod) => probe(pod, true), (pod) => pod.delete()], breaks: [(pod) => probe(pod, false)] };
  assertClause(ID, 'started-without-probe', cases, (h, act) => {
    const pod = pending(h, specs({ probes: { startup: EXEC } }))
      .sandbox()
      .start();
    act(pod.show({ state: 'running', id: pod.idOf('main') })).show({ started: true });
    h.wait(3);
  });
});

test.run();
