import { container, failProbe, probe, probeWhileStopping, running } from '../../support/history-endings.ts';
import { assertClause } from '../../support/history-verdicts.ts';
import { suite } from '../../support/test.ts';

const test = suite('late probes');
const ID = 'clean-delete-is-quiet';
const LIVE = probe({ command: 'live' });

test('liveness and startup probes stop with the pod, and a readiness probe goes on', () => {
  const cases = {
    holds: [{ seconds: 11 }, { probes: { readiness: LIVE } }, { probes: { readiness: LIVE, liveness: LIVE } }],
    breaks: [{ seconds: 12 }, { probes: { startup: LIVE } }, { role: 'sidecar' }],
  };
  assertClause(ID, 'probed', cases, probeWhileStopping);
});

test('a probe that runs no command is known by its failures, at their own time', () => {
  const cases = {
    holds: [{ kind: 'Readiness' }, { ageMs: 5000 }, { ageMs: undefined }, { liveness: probe({ command: 'other' }) }],
    breaks: [{}],
  };
  assertClause(ID, 'probed', cases, (h, { kind = 'Liveness', liveness = probe(), ...more }) => {
    const { uid } = probeWhileStopping(h, { probes: { liveness, readiness: probe() } });
    const message = `${kind} probe failed: connection refused`;
    h.emit({ kind: 'warning', object: 'pod/ns/app', uid, reason: 'Unhealthy', message, ageMs: 0, ...more });
  });
});

test('a worker that is stopping a container for its probe has yet to hear of the deletion', () => {
  assertClause(ID, 'probed', { holds: [true], breaks: [false] }, (h, hasFailed) => {
    const pod = running(h, { containers: [container({ probes: { liveness: LIVE } })] });
    h.worker.log('"SyncLoop (probe)" probe="startup" status="unhealthy" pod="ns/app"');
    (hasFailed ? failProbe(pod) : pod).delete().signal();
    h.wait(12).worker.report({
      kind: 'probe',
      pod: pod.uid,
      container: pod.idOf('main'),
      command: 'live',
      passed: true,
    });
  });
});

test.run();
