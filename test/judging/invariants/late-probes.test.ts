import { probe, probeWhileStopping } from '../../support/history-endings.ts';
import { warn } from '../../support/history-status.ts';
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

test('a probe that runs no command is known by its failures', () => {
  assertClause(ID, 'probed', { holds: ['Readiness'], breaks: ['Liveness'] }, (h, kind) => {
    const pod = probeWhileStopping(h, { probes: { liveness: probe(), readiness: probe() } });
    warn(h, pod, 'Unhealthy', `${kind} probe failed: connection refused`);
  });
});

test.run();
