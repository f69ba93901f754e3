// Steps of synthetic histories in which a pod ends other than by a delete, and the bugs in them.
import type { EventOf } from '../../harness/history/events.ts';
import type { ContainerRecord } from '../../harness/history/records.ts';
import type { CallDetails } from './history-node.ts';
import type { Pod, PodOptions } from './history-pod.ts';
import type { History } from './history.ts';

export const container = (more: Partial<ContainerRecord> = {}): ContainerRecord => ({
  name: 'main',
  role: 'main',
  revision: 'a',
  ...more,
});

export const probe = (more = {}) => ({ initialDelay: 0, period: 1, timeout: 1, failureThreshold: 1, ...more });

/** A running pod whose record has the fields that tell endings apart. */
export const running = (h: History, options: PodOptions = {}): Pod =>
  h.running({ containers: [container()], ...options });

export function configure(h: History, config: Partial<EventOf<'kubelet'>>): void {
  const { pid } = h.events.findLast(
    (each) => each.kind === 'daemon' && each.node === 'worker' && each.daemon === 'kubelet',
  );
  const usual = { evictionHard: [], evictionSoft: [], evictionMaxPodGracePeriod: 0, shutdownGracePeriods: [] };
  h.emit({ kind: 'kubelet', node: 'worker', pid, ...usual, ...config });
}

export function evict(pod: Pod, ranked = '["ns/app"]'): Pod {
  pod.node.log('"Eviction manager: must evict pod(s) to reclaim" resourceName="memory"');
  pod.node.log(`"Eviction manager: pods ranked for eviction" pods=${ranked}`);
  return pod;
}

export function hardEvicted(h: History, options: PodOptions = {}): Pod {
  configure(h, { evictionHard: ['memory.available'] });
  return evict(running(h, options));
}

export function failProbe(pod: Pod, kind = 'liveness'): Pod {
  pod.node.log(`"Message for Container of pod" pod="ns/app" containerMessage="Container main failed ${kind} probe"`);
  return pod;
}

export const killed = (pod: Pod, name = 'main'): Pod =>
  pod.exit(name).show({ state: 'terminated', exitCode: 137 }, name);

export function declare(h: History, revision: string, gone?: true): void {
  h.worker.report({
    kind: 'manifest',
    file: 'web.yaml',
    digest: revision,
    revision,
    namespace: 'ns',
    name: 'web',
    gone,
  });
}

export function staticPod(h: History, revision = 'first'): Pod {
  declare(h, revision);
  return running(h, { name: 'web-worker', mirrorOf: revision });
}

export function deleteMirror(h: History, { isFinished = true, seconds = 62, isRemoved = false } = {}): void {
  const pod = staticPod(h.namespace());
  if (isFinished) pod.update({ restartPolicy: 'Never' }).stop().showFinished().cleanUp();
  pod.remove();
  if (isRemoved) declare(h, 'first', true);
  h.wait(seconds);
}

export function killRemovedPod(h: History, { startsAgain = true } = {}): void {
  const pod = staticPod(h);
  declare(h, 'first', true);
  const id = startsAgain ? 'again' : pod.idOf('main');
  const process = { kind: 'container', id, pod: pod.uid, name: 'main', pid: 42 } as const;
  if (startsAgain) pod.signal().exit().node.report(process);
  h.wait(1);
  pod.signal({ container: id }).node.report({ ...process, gone: true });
  pod.node.report({ kind: 'exit', pod: pod.uid, container: id, exitCode: 137 });
  h.wait(4);
}

export function ignoreProbeGrace(h: History, restartPolicy: string): void {
  const containers = [container({ probes: { liveness: probe({ grace: 5 }) } })];
  failProbe(running(h, { restartPolicy, containers, grace: 60 })).signal();
  h.wait(10);
}

/** The kubelet stops a pod on a volume, and exits that long into the 20 s that it has. */
export function shutDownWithVolume(h: History, { seconds = 1, stops = true, releases = false } = {}): void {
  configure(h, { shutdownGracePeriods: [{ priority: 0, seconds: 20 }] });
  const volume = h.volume();
  const pod = running(h, { volume });
  h.worker.log('"Shutdown manager killing pod with gracePeriod" pod="ns/app"');
  if (stops) pod.stop().mounted(false);
  if (releases) volume.leave(h.worker);
  h.wait(seconds).worker.stop('kubelet');
  h.worker.powerOff();
}

/** The kubelet's statistics show this container over its limit, for that long. */
export function overLimit(h: History, name: string, seconds: number, options: PodOptions = {}): Pod {
  const pod = running(h, { containers: [container({ name: 'proxy', role: 'sidecar' }), container()], ...options });
  const excess = { node: 'worker', pod: pod.uid, container: name, usedBytes: 9, limitBytes: 5 };
  h.repeat({ seconds, every: 10 }, () => h.emit({ kind: 'over-limit', ...excess }));
  return pod;
}

export function exitAsOom(pod: Pod, exitCode: number): void {
  const exit = { exitCode, reason: 'OOMKilled' };
  pod.exit().node.report({ kind: 'exit', pod: pod.uid, container: pod.idOf('main'), ...exit });
  pod.show({ state: 'terminated', ...exit });
}

export const CANNOT_RUN = { code: 'Unknown', message: 'exec: "check": executable file not found in $PATH' };

/** Every call of its liveness probe ends so, for 20 s. */
export function probeErrs(h: History, answer: CallDetails, readiness?: object): void {
  const probes = { liveness: probe({ command: 'live' }), readiness };
  const pod = running(h, { containers: [container({ probes })] });
  h.repeat({ seconds: 20, every: 1 }, () => pod.call('ExecSync', { container: pod.idOf('main'), ...answer }));
}

export function failHttpHook(h: History, error: string, options: PodOptions = {}): void {
  const pod = running(h, { containers: [container({ preStop: true, preStopAction: 'httpGet' })], ...options }).delete();
  h.worker.log(`"HTTP lifecycle hook for Container in Pod failed" err="${error}" containerName="main" pod="ns/app"`);
  pod.finish();
}

/** Its container stops, its sandbox's stop gets this answer, and the kubelet does no more. */
export function preempt(h: History, { code = 'Unavailable', reason = 'Preempting', grace = 60 } = {}): Pod {
  const pod = running(h, { grace, ready: true });
  h.pod({ name: 'critical', priority: 2e9 });
  h.emit({ kind: 'warning', object: `pod/ns/${pod.record.name}`, uid: pod.uid, reason, message: '' });
  return pod.stop().call('StopPodSandbox', { code });
}

/** Its container exits, the runtime says so, and the kubelet makes another sandbox. */
export function makeSandboxAfterExit(
  h: History,
  { restartPolicy = 'OnFailure', exitCode = 0, isStopped = false } = {},
): void {
  const pod = running(h, { restartPolicy });
  if (isStopped) pod.signal();
  pod.exit().node.report({ kind: 'exit', pod: pod.uid, container: pod.idOf('main'), exitCode });
  pod.sandbox(false).call('RunPodSandbox');
}

/** A deleted pod, which has been stopping for that long, has this probe of its last container run. */
export function probeWhileStopping(
  h: History,
  { role = 'main', seconds = 12, probes = { liveness: probe({ command: 'live' }) } } = {},
): Pod {
  const containers = [container({ name: 'probed', role, probes }), container()];
  const pod = running(h, { containers }).delete().signal();
  if (role === 'main') pod.signal({}, 'probed');
  h.wait(seconds).worker.report({
    kind: 'probe',
    pod: pod.uid,
    container: pod.idOf('probed'),
    command: 'live',
    passed: true,
  });
  return pod;
}

export const IN_THE_CLEAR = String.raw`Get \"http://10.244.1.2:8443/stop\": malformed HTTP response`;
export const ENCRYPTED_HOOK = {
  containers: [container({ preStop: true, preStopAction: 'httpGet', preStopEncrypted: true })],
};

export function keepCpus(h: History, meanwhile: (pod: Pod) => unknown = () => {}): void {
  meanwhile(running(h).holds('cpus').delete().finish());
  h.wait(181);
}

/** Its manifest is edited, its container is stopped, and its mirror stays. */
export function keepMirror(h: History, { uid = 'fixed-uid', seconds = 81, stops = true, revisions = ['second'] } = {}) {
  declare(h, 'first');
  const pod = running(h, { name: 'web-worker', mirrorOf: uid });
  h.wait(5);
  for (const revision of revisions) declare(h, revision);
  if (stops) pod.stop().show({ state: 'waiting', id: undefined, reason: 'ErrImagePull' });
  h.wait(seconds);
}

export function changeImage(h: History, spec: Partial<ContainerRecord> = {}, options: PodOptions = {}): Pod {
  const containers = [container({ started: true, ready: true, ...spec }), container({ name: 'other', ready: true })];
  const pod = running(h, { containers, ready: true, resizePending: false, ...options });
  h.wait(5);
  return pod.show({ revision: 'b' });
}

/** The kubelet evicts `app`, when `other` has run for that long. */
export function evictAhead(
  h: History,
  { victim = {}, other = {}, runs = true, seconds = 31, resource = 'memory' } = {},
) {
  h.pod({ name: 'other', containers: [container()], ...other }).run();
  const pod = h.pod({ containers: [container()], ...victim });
  if (runs) pod.run();
  h.wait(seconds).worker.log(`"Eviction manager: must evict pod(s) to reclaim" resourceName="${resource}"`);
  h.worker.log('"Eviction manager: pods ranked for eviction" pods=["ns/app","ns/other"]');
}

export function preemptForResize(h: History, cpu = 2): void {
  const victim = running(h);
  const critical = running(h, { name: 'critical', priority: 2e9, started: true, requests: { cpu: 1 } });
  h.wait(6);
  critical.update({ requests: { cpu } });
  h.emit({ kind: 'warning', object: 'pod/ns/app', uid: victim.uid, reason: 'Preempting', message: '' });
  h.wait(7);
}

export const ENDING_BUGS = {
  'pod-without-statistics-evicted-first': {
    invariant: 'stop-has-a-cause',
    act: (h: History) => evictAhead(h, { runs: false, other: { priority: -1 }, seconds: 6 }),
  },
  'resize-preempts': { invariant: 'stop-has-a-cause', act: (h: History) => preemptForResize(h) },
  'fixed-uid-keeps-mirror': { invariant: 'static-pod-follows-manifest', act: (h: History) => keepMirror(h) },
  'sidecar-change-ignored': {
    invariant: 'ending-comes-when-due',
    act: (h: History) => changeImage(h, { role: 'sidecar' }) && h.wait(29),
  },
  'last-admitted-pod-keeps-cpus': { invariant: 'nothing-outlives-pod', act: (h: History) => keepCpus(h) },
  'succeeded-pod-gets-sandbox': { invariant: 'ended-stays-ended', act: (h: History) => makeSandboxAfterExit(h) },
  'probes-outlast-delete': { invariant: 'clean-delete-is-quiet', act: (h: History) => probeWhileStopping(h) },
  'sidecar-probes-outlast-delete': {
    invariant: 'clean-delete-is-quiet',
    act: (h: History) => probeWhileStopping(h, { role: 'sidecar' }),
  },
  'hook-scheme-ignored': {
    invariant: 'grace-period-honoured',
    act: (h: History) => failHttpHook(h, IN_THE_CLEAR, ENCRYPTED_HOOK),
  },
  'rotated-logs-not-removed': {
    invariant: 'nothing-outlives-pod',
    act: (h: History) => h.running().holds('rotated-logs') && h.wait(151),
  },
  'preemption-blocks-retry': { invariant: 'ending-is-reported', act: (h: History) => preempt(h) && h.wait(60) },
  'probe-error-ignored': { invariant: 'ending-comes-when-due', act: (h: History) => probeErrs(h, CANNOT_RUN) },
  'probe-timeout-ignored': {
    invariant: 'ending-comes-when-due',
    act: (h: History) => probeErrs(h, { code: 'DeadlineExceeded' }),
  },
  'hook-lacks-address': {
    invariant: 'grace-period-honoured',
    act: (h: History) => failHttpHook(h, 'failed to find networking container', { hostNetwork: true }),
  },
  'unready-node-lost-unnoticed': {
    invariant: 'readiness-tells-truth',
    act: (h: History) => {
      running(h, { ready: true, containers: [container({ ready: true })] });
      h.worker.stop('kubelet');
      for (const key of ['not-ready', 'unreachable'])
        h.wait(5).worker.update({ ready: false, taints: [`node.kubernetes.io/${key}`] });
      h.wait(29);
    },
  },
  'sidecar-storage-limit-ignored': {
    invariant: 'ending-comes-when-due',
    act: (h: History) => {
      overLimit(h, 'proxy', 50, {
        containers: [container({ name: 'proxy', role: 'sidecar', ready: true }), container({ ready: true })],
        ready: true,
      });
    },
  },
  'oom-of-child-remembered': {
    invariant: 'status-tells-truth',
    act: (h: History) => exitAsOom(running(h).delete().signal(), 143),
  },
  'shutdown-ends-before-release': { invariant: 'volume-moves', act: (h: History) => shutDownWithVolume(h) },
  'eviction-waits-for-deletion': {
    invariant: 'grace-period-honoured',
    act: (h: History) => {
      configure(h, { evictionHard: ['memory.available'] });
      const pod = running(h, { grace: 300 }).delete().signal();
      h.wait(5);
      evict(pod);
      h.wait(15);
    },
  },
  'eviction-keeps-pod-grace': {
    invariant: 'grace-period-honoured',
    act: (h: History) => {
      hardEvicted(h).signal();
      h.wait(15);
    },
  },
  'negative-eviction-maximum': {
    invariant: 'grace-period-honoured',
    act: (h: History) => {
      configure(h, { evictionSoft: ['memory.available'], evictionMaxPodGracePeriod: -1 });
      const pod = evict(running(h, { grace: 40 })).signal({ timeout: 2 });
      h.wait(2);
      pod.exit().node.report({ kind: 'exit', pod: pod.uid, container: pod.idOf('main'), exitCode: 137 });
      // That comes too late to excuse it.
      h.wait(1).worker.restart('kubelet');
      h.wait(3);
    },
  },
  'soft-eviction-gives-maximum': {
    invariant: 'grace-period-honoured',
    act: (h: History) => {
      configure(h, { evictionSoft: ['memory.available'], evictionMaxPodGracePeriod: 20 });
      evict(running(h, { grace: 3 })).signal({ timeout: 20 });
      h.wait(10);
    },
  },
  'probe-stops-whole-pod': {
    invariant: 'grace-period-honoured',
    act: (h: History) => ignoreProbeGrace(h, 'Never'),
  },
  'sync-outlasts-grace': {
    invariant: 'ended-stays-ended',
    act: (h: History) => {
      const pod = h.pod({ grace: 5 }).sandbox().delete();
      h.wait(10);
      pod.start();
    },
  },
  'finished-static-pod-not-mirrored': {
    invariant: 'static-pod-follows-manifest',
    act: (h: History) => deleteMirror(h),
  },
  'removed-pod-started-again': { invariant: 'grace-period-honoured', act: (h: History) => killRemovedPod(h) },
  'static-pod-replaced-without-waiting': {
    invariant: 'single-pod-instance',
    act: (h: History) => {
      const old = staticPod(h);
      declare(h, 'second');
      old.signal().remove();
      staticPod(h, 'second');
    },
  },
} as const;
