import { oomKill, ready, runtimeSays, showEnded } from '../../support/history-status.ts';
import { assertClause } from '../../support/history-verdicts.ts';
import { suite } from '../../support/test.ts';

const test = suite('OOM kills');
const NO_MOUNT = 'level=error msg="loading cgroup for 260" error="cgroups: cannot find cgroup mount destination"';
const MIB = 2 ** 20;

test('a container that the kernel killed is shown as OOMKilled, unless it lived on or was being stopped', () => {
  const holds = [{ reason: 'OOMKilled' }, { livesOn: 3 }, { exitCode: 1 }, { isStopped: true }, { logs: NO_MOUNT }];
  assertClause('status-tells-truth', 'oom-unreported', { holds, breaks: [{}, { livesOn: 2 }] }, (h, given) => {
    const { reason = 'Error', livesOn = 0, exitCode = 137, isStopped, logs = '' } = given;
    h.worker.log(logs, 'containerd');
    const pod = oomKill(isStopped ? ready(h).delete().signal() : ready(h));
    h.wait(livesOn);
    runtimeSays(pod.exit(), exitCode, reason).show({ state: 'terminated', exitCode, reason });
    showEnded(pod, exitCode);
  });
});

test("a container is killed only at its spec's limit, or when more than its pod is full", () => {
  const values = {
    holds: [
      [32, 32],
      [undefined, 32],
      [32, undefined],
    ],
    breaks: [[32, 160]],
  };
  assertClause('stop-has-a-cause', 'oom-below-limit', values, (h, [met, limit]) => {
    const containers = [{ name: 'main', role: 'main', memoryLimit: limit && limit * MIB }];
    oomKill(h.running({ containers }), met && met * MIB);
    h.wait(3);
  });
});

test('a raised limit holds soon, unless the resize is pending or the kubelet is away', () => {
  const holds = [[28], [60, (pod) => pod.update({ resizePending: true })], [60, (pod) => pod.node.stop('kubelet')]];
  assertClause('stop-has-a-cause', 'oom-below-limit', { holds, breaks: [[29]] }, (h, [seconds, act]) => {
    const pod = ready(h).show({ memoryLimit: 32 * MIB });
    h.wait(60);
    act?.(pod);
    pod.show({ memoryLimit: 160 * MIB });
    h.wait(seconds);
    oomKill(pod, 32 * MIB);
    h.wait(3);
  });
});

test('a resize is not owed to a container that is on its way out, or while the worker is busy', () => {
  const holds = [
    (pod) => pod.show({ revision: 'resized' }),
    (pod) => pod.show({ revision: 'resized' }).signal({ timeout: 120 }),
    (pod) => pod.delete(),
    (pod) =>
      pod.node.report({ kind: 'call', api: 'cri', id: 'pull', method: 'PullImage', stage: 'begin', pod: pod.uid }),
  ];
  assertClause('stop-has-a-cause', 'oom-below-limit', { holds, breaks: [() => {}] }, (h, act) => {
    const pod = ready(h, { grace: 120 }).show({ memoryLimit: 32 * MIB });
    h.wait(60);
    act(pod.show({ memoryLimit: 160 * MIB }));
    h.wait(29);
    oomKill(pod, 32 * MIB);
    h.wait(3);
  });
});

test.run();
