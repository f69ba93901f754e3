import { oomKill, ready, runtimeSays } from '../../support/history-status.ts';
import { assertClause } from '../../support/history-verdicts.ts';
import { suite } from '../../support/test.ts';

const test = suite('a runtime that starts again');

test('kills no container or sandbox that had run on without it', () => {
  const killed = (pod) => runtimeSays(pod.exit(), 137, 'Error');
  const holds = [
    [11, killed],
    [1, (pod) => runtimeSays(pod.exit(), 1, 'Error')],
    [1, (pod) => killed(pod.signal())],
    [1, (pod) => killed(oomKill(pod))],
    [1, (pod, h) => (h.fault({ node: 'worker', pod: pod.uid })(), pod.sandbox(false))],
  ];
  const breaks = [
    [10, killed],
    [1, (pod) => runtimeSays(pod.exit(), 255, 'Unknown')],
    [1, (pod) => pod.sandbox(false)],
  ];
  assertClause('stop-has-a-cause', 'killed-by-runtime', { holds, breaks }, (h, [seconds, end]) => {
    const pod = ready(h);
    h.wait(20).worker.restart('containerd');
    end(pod, h.wait(seconds));
    h.wait(5);
  });
});

test.run();
