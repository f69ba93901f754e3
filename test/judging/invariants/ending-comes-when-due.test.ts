import { watchObjects } from '../../support/history-objects.ts';
import {
  CANNOT_RUN,
  changeImage,
  container,
  exitAsOom,
  failProbe,
  hardEvicted,
  overLimit,
  probe,
  probeErrs,
  running,
} from '../../support/history-endings.ts';
import { warn } from '../../support/history-status.ts';
import { assertClause } from '../../support/history-verdicts.ts';
import { suite } from '../../support/test.ts';

const test = suite('ending-comes-when-due');
const ID = 'ending-comes-when-due';

const probed = (h) => running(h, { containers: [container({ probes: { liveness: probe({ command: 'live' }) } })] });
const answer = (pod, passed, command = 'live') =>
  pod.node.report({ kind: 'probe', pod: pod.uid, container: pod.idOf('main'), command, passed });

test('a liveness probe has a result in every period, until its pod is deleted', () => {
  const cases = {
    holds: [{ seconds: 17 }, { seconds: 60, act: (pod) => pod.delete() }],
    breaks: [{ seconds: 18 }, { seconds: 18, act: (pod) => answer(pod, true, 'other') }],
  };
  assertClause(ID, 'not-probed', cases, (h, { seconds, act }) => {
    const pod = probed(h);
    answer(pod, true);
    h.wait(5);
    act?.(pod);
    h.wait(seconds - 5);
  });
});

test('a container whose probe keeps failing is stopped', () => {
  const cases = {
    holds: [{ seconds: 12 }, { act: failProbe }, { act: (pod) => answer(pod, true) }],
    breaks: [{ seconds: 13 }],
  };
  assertClause(ID, 'not-stopped', cases, (h, { seconds = 30, act }) => {
    const pod = probed(h);
    h.repeat({ seconds, every: 1 }, () => (answer(pod, false), act?.(pod)));
  });
});

test('a probe that can never run counts as failing, unless the call may be another probe or a fault', () => {
  const holds = [
    [{ code: 'Unavailable' }],
    [{ ...CANNOT_RUN, rule: 'ours' }],
    [CANNOT_RUN, probe({ command: 'ready' })],
  ];
  assertClause(ID, 'error-ignored', { holds, breaks: [[CANNOT_RUN]] }, (h, [call, readiness]) =>
    probeErrs(h, call, readiness),
  );
});

test('a pod that stays over its limit is evicted, unless it is critical or another is being evicted', () => {
  const cases = {
    holds: [{ seconds: 40 }, { seconds: 10, wait: 60 }, { options: { priority: 2e9 } }, { isBusy: true }],
    breaks: [{}],
  };
  assertClause(ID, 'not-evicted', cases, (h, { seconds = 50, wait = 0, options, isBusy }) => {
    if (isBusy) hardEvicted(h);
    overLimit(h, 'main', seconds, { name: 'full', ...options });
    h.wait(wait);
  });
});

test('a container that succeeds, or exits when it is asked to, was not OOMKilled', () => {
  const cases = {
    holds: [
      [true, 137],
      [false, 1],
    ],
    breaks: [
      [true, 143],
      [false, 0],
    ],
  };
  assertClause('status-tells-truth', 'false-oom', cases, (h, [isStopped, exitCode]) =>
    exitAsOom(isStopped ? running(h).delete().signal() : running(h), exitCode),
  );
});

test("an attach that failed is undone after its Node's next change, and one that is under way is waited for", () => {
  assertClause('attachment-tells-truth', 'left-attached', { holds: [undefined], breaks: [true] }, (h, failed) => {
    const volume = watchObjects(h).volume({ plugin: 'csi' });
    const asked = { uid: 'a', name: 'a', attacher: 'other', volume: volume.name, node: 'worker', terminating: false };
    const pod = h.pod({ volume });
    h.emit({ kind: 'attachment', attachment: { ...asked, attached: false, failed } });
    pod.delete().remove();
    h.wait(10).worker.update({ taints: ['changed'] });
    h.wait(93);
  });
});

test('a container is stopped for a change of its spec, unless that is undone, put off or behind other work', () => {
  const cases = {
    holds: [
      { seconds: 28 },
      { act: (pod) => pod.signal() },
      { act: (pod) => pod.show({ revision: 'a' }) },
      { act: (pod) => pod.signal({}, 'other') },
      { act: (pod, h) => warn(h, pod, 'FailedMount') },
      { options: { resizePending: true } },
      { options: { resizePending: undefined } },
      { spec: { role: 'init' } },
      { spec: { role: 'sidecar', started: undefined } },
      { spec: { preStop: true }, seconds: 58 },
    ],
    breaks: [{}, { spec: { role: 'sidecar' } }, { spec: { preStop: true }, seconds: 59 }],
  };
  assertClause(ID, 'change-ignored', cases, (h, { seconds = 29, act, spec, options }) => {
    const pod = changeImage(h, spec, options);
    act?.(pod, h);
    h.wait(seconds);
  });
});

test('a container is stopped when its postStart hook fails, which may have been in an earlier run', () => {
  const holds = [{ seconds: 28 }, { act: (pod) => pod.signal() }, { act: (pod) => pod.show({ restartCount: 1 }) }];
  assertClause(ID, 'hook-failure-ignored', { holds, breaks: [{}] }, (h, { seconds = 29, act }) => {
    const pod = warn(h, running(h, { containers: [container({ postStart: true })] }), 'FailedPostStartHook');
    act?.(pod);
    h.wait(seconds);
  });
});

test('a container is stopped when its sandbox dies', () => {
  assertClause(ID, 'sandbox-loss-ignored', { holds: [28], breaks: [29] }, (h, seconds) => {
    const pod = running(h);
    h.wait(5);
    pod.sandbox(false);
    h.wait(seconds);
  });
});

test.run();
