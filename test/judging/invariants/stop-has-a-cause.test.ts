import {
  configure,
  container,
  declare,
  evict,
  failProbe,
  probe,
  running,
  staticPod,
} from '../../support/history-endings.ts';
import { runtimeSays } from '../../support/history-status.ts';
import { assertClause } from '../../support/history-verdicts.ts';
import { suite } from '../../support/test.ts';

const test = suite('stop-has-a-cause');

/** Each function gives the pod whose main container is then stopped. */
const stopped = (cases, name = 'main') =>
  assertClause('stop-has-a-cause', 'no-cause', cases, (h, act) => {
    act(h).signal({}, name).exit(name);
    h.wait(13);
  });
const after = (h, seconds, pod) => (h.wait(seconds), pod);

test("a deletion is a cause and the kubelet's restart is none, though an upgrade is", () => {
  const restarted = (h, pod = running(h)) => (h.worker.restart('kubelet'), after(h, 3, pod));
  const upgraded = (h, pod = restarted(h)) => (h.worker.update({ kubelet: 'v1.35.0' }), pod);
  stopped({ holds: [(h) => running(h).delete(), upgraded], breaks: [running, restarted] });
});

test('a deletion that came later is no cause', () => {
  assertClause('stop-has-a-cause', 'no-cause', { holds: [2], breaks: [3] }, (h, seconds) => {
    const pod = running(h).signal();
    after(h, seconds, pod).delete();
    h.wait(13);
  });
});

test('a history that does not record endings is not judged', () => {
  stopped({ holds: [(h) => h.running()] });
});

test('an eviction needs a threshold for its resource, and a pod that is not critical and comes first', () => {
  const evicted = (signal, options?, ranked?) => (h) => {
    configure(h, { evictionHard: [signal] });
    running(h, { name: 'other' });
    return evict(running(h, options), ranked);
  };
  stopped({
    holds: [evicted('memory.available'), evicted('memory.available', {}, '[ns/app ns/other]')],
    breaks: [
      evicted('pid.available'),
      evicted('memory.available', { priority: 2e9 }),
      evicted('memory.available', {}, '["ns/other","ns/app"]'),
    ],
  });
});

test('an eviction for storage needs a limit', () => {
  const evicted = (limitsStorage) => (h) => {
    const pod = running(h, { limitsStorage });
    const message = 'Usage of EmptyDir volume "a" exceeds the limit "1Mi". ';
    h.emit({ kind: 'warning', object: 'pod/ns/app', uid: pod.uid, reason: 'Evicted', message });
    return pod;
  };
  stopped({ holds: [evicted(true)], breaks: [evicted(undefined)] });
});

test('a probe is a cause only once it can have failed often enough', () => {
  const failed = (options) => (h) =>
    failProbe(running(h, { containers: [container({ probes: { liveness: probe(options) } })] }));
  stopped({
    holds: [failed({ initialDelay: 7 }), failed({ failureThreshold: 9 })],
    breaks: [failed({ initialDelay: 8 }), failed({ failureThreshold: 10 }), (h) => failProbe(running(h))],
  });
});

test('an active deadline is a cause only once it has passed', () => {
  const past = (activeDeadlineSeconds) => (h) => {
    const pod = h
      .pod({ containers: [container()], activeDeadlineSeconds })
      .update({ started: true })
      .run();
    return after(h, 20, pod).update({ reason: 'DeadlineExceeded' });
  };
  stopped({ holds: [past(20), past(23)], breaks: [past(24)] });
});

test('an active deadline that passed before the pod ran is a cause too', () => {
  const startedLate = (activeDeadlineSeconds) => (h) =>
    after(h, 20, h.pod({ containers: [container()], activeDeadlineSeconds }).update({ started: true })).run();
  stopped({ holds: [startedLate(10)], breaks: [startedLate(60)] });
});

test('a new image, a lost sandbox and a changed manifest are causes, and deleting a mirror is none', () => {
  const changed = (h, pod = staticPod(h)) => (declare(h, 'second'), pod);
  stopped({
    holds: [(h) => running(h).show({ revision: 'b' }), (h) => running(h).sandbox(false), changed],
    breaks: [(h) => staticPod(h).delete()],
  });
});

test('a sidecar is stopped once the main containers have ended for good', () => {
  const containers = [container({ name: 'proxy', role: 'sidecar' }), container()];
  const job = (h, restartPolicy = 'Never') => running(h, { containers, restartPolicy });
  stopped({ holds: [(h) => job(h).exit()], breaks: [job, (h) => job(h, 'Always').exit()] }, 'proxy');
});

test('a kubelet that a fault misinformed is not blamed', () => {
  const told =
    (heldMs, seconds = 0) =>
    (h) => {
      const pod = running(h);
      h.worker.hold('PodSandboxStatus', { pod: pod.uid, rule: 'fault-1', heldMs })();
      return after(h, seconds, pod);
    };
  stopped({ holds: [told(0), told(0, 90)], breaks: [told(0, 91), told(500)] });
});

test('a postStart hook explains only a stop that follows it', () => {
  const hooked = (seconds) => (h) => after(h, seconds, running(h, { containers: [container({ postStart: true })] }));
  stopped({ holds: [hooked(7)], breaks: [hooked(8)] });
});

test("a line that may be a startup probe's first explains only a stop that follows it", () => {
  const logged = (seconds) => (h) => {
    const pod = running(h, { containers: [container({ probes: { startup: probe() } })] });
    h.worker.log('"SyncLoop (probe)" probe="startup" status="unhealthy" pod="ns/app"');
    return after(h, seconds, pod);
  };
  stopped({ holds: [logged(15)], breaks: [logged(16)] });
});

test("a probe's failures count across a crash, and not across the kubelet's restart", () => {
  const containers = (restartCount) => [
    container({ restartCount, probes: { liveness: probe({ failureThreshold: 30 }) } }),
  ];
  const restarted = (h, pod = running(h, { containers: containers(1) })) => (
    h.worker.restart('kubelet'),
    after(h, 5, pod)
  );
  stopped({
    holds: [(h) => failProbe(running(h, { containers: containers(1) }))],
    breaks: [(h) => failProbe(running(h, { containers: containers(0) })), (h) => failProbe(restarted(h))],
  });
});

test('stopping its own sandbox stops a container too', () => {
  assertClause('stop-has-a-cause', 'no-cause', { holds: ['older'], breaks: ['sandbox'] }, (h, which) => {
    const pod = running(h);
    pod.call('StopPodSandbox', { container: pod.idOf(which) });
    h.wait(13);
  });
});

test('a sandbox that the kubelet stops right after its container was not lost', () => {
  assertClause('stop-has-a-cause', 'no-cause', { holds: [true], breaks: [false] }, (h, isLost) => {
    const pod = running(h);
    if (isLost) pod.sandbox(false);
    pod.stop().call('StopPodSandbox', { container: pod.idOf('sandbox') });
    if (!isLost) pod.sandbox(false);
    h.wait(13);
  });
});

test('a terminal phase is no cause of the stop that it tells of', () => {
  assertClause('stop-has-a-cause', 'no-cause', { holds: ['running'], breaks: ['terminated'] }, (h, state) => {
    const pod = running(h, { restartPolicy: 'Never' }).stop();
    after(h, 1, pod)
      .show({ id: pod.idOf('main'), state })
      .update({ phase: 'Failed' });
    h.wait(13);
  });
});

const stopSandbox = (pod) => pod.call('StopPodSandbox', { container: pod.idOf('sandbox') });

test("a sandbox's stop that kills at once is told from an exit that was seen late", () => {
  const holds = [{ exitCode: 0 }, { reason: 'OOMKilled' }, { toldBefore: true }, { isSandboxLost: true }];
  const breaks = [{}, { isRepeated: true }, { fails: true }];
  assertClause('stop-has-a-cause', 'no-cause', { holds, breaks }, (h, { exitCode = 137, reason, ...how }) => {
    const pod = running(h, { restartPolicy: 'Never' });
    if (how.toldBefore) runtimeSays(pod, exitCode);
    if (how.isSandboxLost) pod.sandbox(false);
    after(h, 0.1, stopSandbox(pod)).exit();
    if (!how.toldBefore) runtimeSays(pod, exitCode, reason);
    if (how.isRepeated) stopSandbox(pod);
    if (how.fails) pod.showFinished(exitCode);
    h.wait(13);
  });
});

const WITH_PROXY = [container({ name: 'proxy', role: 'sidecar' }), container()];

test('a sidecar is not left over while a main container has yet to run, or to run again', () => {
  const starting = (h) => h.pod({ containers: WITH_PROXY, restartPolicy: 'Never' }).sandbox().start('proxy');
  const tooBrief = (h) => starting(h).call('StartContainer', { container: 'unseen' });
  const exited = (exitCode) => (h) =>
    runtimeSays(running(h, { containers: WITH_PROXY, restartPolicy: 'OnFailure' }).exit(), exitCode);
  const initExited = (exitCode) => (h) => {
    const containers = [WITH_PROXY[0]!, container({ role: 'init' }), container({ name: 'app' })];
    return runtimeSays(h.pod({ containers, restartPolicy: 'Never' }).sandbox().start('proxy').start().exit(), exitCode);
  };
  stopped({ holds: [tooBrief, exited(0), initExited(1)], breaks: [starting, exited(1), initExited(0)] }, 'proxy');
});

test("a main container's end is no cause of a sidecar's stop that came before it", () => {
  assertClause('stop-has-a-cause', 'no-cause', { holds: [true], breaks: [false] }, (h, hadExited) => {
    const pod = running(h, { containers: WITH_PROXY, restartPolicy: 'Never' });
    // Its other processes linger.
    if (hadExited) runtimeSays(pod, 1);
    after(h, 3, pod.signal({}, 'proxy').exit('proxy')).exit().show({ state: 'terminated', exitCode: 1 });
    h.wait(13);
  });
});

test.run();
