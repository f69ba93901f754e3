// Pods whose records have readiness, restarts and requests, and the steps that show each bug in a pod's status.
import type { ContainerRecord } from '../../harness/history/records.ts';
import type { InvariantId } from '../../harness/judging/judge/results.ts';
import type { Pod, PodOptions } from './history-pod.ts';
import type { History } from './history.ts';

export const EXEC = { initialDelay: 0, period: 2, timeout: 1, failureThreshold: 3, command: 'abcd' };
export const HTTP = { ...EXEC, command: undefined };
export const MADE_UP = { state: 'terminated', exitCode: 137, reason: 'ContainerStatusUnknown', ready: false } as const;
export const LOW_ON_MEMORY = 'The node was low on resource: memory.';

/** Main containers named `main` unless they say otherwise. */
export const specs = (...containers: Partial<ContainerRecord>[]): PodOptions => ({
  containers: containers.map((each) => ({ name: 'main', role: 'main', revision: '1', ...each })),
});

export const pending = (h: History, options: PodOptions = {}): Pod => h.pod({ ...specs({}), ...options });

/** It has run for five seconds, and passed its probe if it has one. */
export function ready(h: History, options: PodOptions = {}): Pod {
  const pod = pending(h, options).holds('folder').holds('cgroup').sandbox();
  for (const { name, probes } of pod.record.containers) {
    pod.start(name);
    if (probes?.readiness?.command) probe(pod, true, name);
    pod.show({ state: 'running', id: pod.idOf(name), ready: true, started: true, restartCount: 0 }, name);
  }
  pod.update({ phase: 'Running', ready: true });
  h.wait(5);
  return pod;
}

export const probed = (h: History, readiness: object = EXEC): Pod => ready(h, specs({ probes: { readiness } }));

export function probe(pod: Pod, passed: boolean, name = 'main'): Pod {
  pod.node.report({ kind: 'probe', pod: pod.uid, container: pod.idOf(name), command: EXEC.command, passed });
  return pod;
}

export const keepProbing = (h: History, pod: Pod, passed: boolean, seconds: number): History =>
  h.repeat({ seconds, every: 1 }, () => probe(pod, passed));

export function runtimeSays(pod: Pod, exitCode: number, reason?: string, ageMs?: number): Pod {
  pod.node.report({ kind: 'exit', pod: pod.uid, container: pod.idOf('main'), exitCode, reason, ageMs });
  return pod;
}

export function reaped(pod: Pod, exitCode: number): Pod {
  pod.node.report({ kind: 'reaped', pod: pod.uid, container: pod.idOf('main'), exitCode });
  return pod;
}

/** A run that is too brief to be seen exits with 0, and the runtime says otherwise. */
export function misreport(h: History, exitCode: number, runtime = 'cri-o://1.34.3'): Pod {
  Object.assign(h.events[0]!, { runtime });
  return reaped(runtimeSays(pending(h), exitCode, 'Error'), 0);
}

export function oomKill(pod: Pod, limitBytes?: number): Pod {
  pod.node.report({ kind: 'oom', pod: pod.uid, container: pod.idOf('main'), limitBytes });
  return pod;
}

export const showEnded = (pod: Pod, exitCode: number, name = 'main'): Pod =>
  pod.update({ ready: false }).show({ state: 'terminated', exitCode, ready: false, started: undefined }, name);

export const showReady = (pod: Pod, isReady: boolean): Pod => pod.show({ ready: isReady }).update({ ready: isReady });

export function warn(h: History, pod: Pod, reason: string, message = ''): Pod {
  h.emit({ kind: 'warning', object: `pod/ns/${pod.record.name}`, uid: pod.uid, reason, message });
  return pod;
}

export const evict = (h: History, pod: Pod): Pod => warn(h, pod, 'Evicted', LOW_ON_MEMORY);
export const EVICTED = { phase: 'Failed', reason: 'Evicted', disruption: 'TerminationByKubelet' };

export const remove = (pod: Pod): Pod => pod.call('RemoveContainer', { container: pod.idOf('main') });

export const refuse = (pod: Pod, reason = 'OutOfcpu'): Pod => pod.update({ phase: 'Failed', reason, ready: undefined });

export function lose(h: History): void {
  h.worker.stop('kubelet');
  h.wait(40).worker.update({ ready: false, taints: ['node.kubernetes.io/unreachable'] });
}

export const createdOnly = (h: History, options: PodOptions = {}): Pod =>
  pending(h, { restartPolicy: 'Never', ...options })
    .holds('folder')
    .sandbox()
    .call('CreateContainer', { effect: true });

export const failedInit = (h: History): Pod =>
  pending(h, { restartPolicy: 'Never', ...specs({ name: 'init', role: 'init' }, { state: 'waiting' }) }).show(
    { state: 'terminated', exitCode: 1 },
    'init',
  );

/** Its sandbox dies with all that is in it, and the kubelet makes another. */
export function loseSandbox(h: History, role: 'init' | 'sidecar', isCreating = false): Pod {
  const pod = ready(h, specs({ name: 'first', role }, {}));
  if (isCreating) pod.call('CreateContainer', { container: 'created', effect: true });
  showEnded(showEnded(pod.exit('first').exit().sandbox(false), 137), 137, 'first');
  pod.call('RunPodSandbox').node.report({ kind: 'container', id: 'sandbox-2', pod: pod.uid, pid: 2 });
  return pod;
}

export function startAgain(pod: Pod, name: string, status: Partial<ContainerRecord> = {}): Pod {
  const id = `${name}-2`;
  pod.call('StartContainer', { container: id }).node.report({ kind: 'container', id, pod: pod.uid, name, pid: 43 });
  return pod.show({ state: 'running', id, exitCode: undefined, restartCount: 1, ...status }, name);
}

export function dropAddress(h: History, meanwhile = (pod: Pod) => pod.call('StopPodSandbox')): void {
  const pod = ready(h, { restartPolicy: 'Never' }).update({ hasAddress: true });
  showEnded(pod.exit().cleanUp(), 0).update({ hasAddress: undefined });
  h.wait(1);
  meanwhile(pod).update({ hasAddress: true, phase: 'Succeeded' });
}

const bug = (invariant: InvariantId, act: (h: History) => unknown) => ({ invariant, act });

export const STATUS_BUGS = {
  'runtime-misses-oom-kill': {
    invariant: 'status-tells-truth',
    act: (h: History) => showEnded(runtimeSays(oomKill(ready(h)).exit(), 137, 'Error'), 137),
  },
  'restart-discards-exit': bug('runtime-follows-cri', (h) => {
    const pod = ready(h);
    const start = h.wait(5).worker.stop('containerd');
    h.wait(5);
    pod.exit();
    h.wait(5);
    start();
    runtimeSays(pod, 255, 'Unknown');
  }),
  'late-conmon-loses-exit': bug('runtime-follows-cri', (h) => misreport(h, 255)),
  'refusal-drops-qos-class': bug('status-tells-truth', (h) =>
    pending(h, { qosClass: 'Burstable' }).update({ phase: 'Failed', reason: 'NodeAffinity', qosClass: undefined }),
  ),
  'created-container-skips-init': bug('pod-runs-or-ends', (h) => startAgain(loseSandbox(h, 'init', true), 'main')),
  'phase-ignores-init-rerun': bug('status-tells-truth', (h) => startAgain(loseSandbox(h, 'init'), 'first')),
  'phase-ignores-sidecar-rerun': bug('status-tells-truth', (h) => startAgain(loseSandbox(h, 'sidecar'), 'first')),
  'stopped-sandbox-hides-address': bug('status-tells-truth', (h) => dropAddress(h)),
  'status-waits-for-sibling-stop': bug('status-tells-truth', (h) => {
    const pod = ready(h, { grace: 60, ...specs({}, { name: 'slow' }) }).delete();
    pod.signal({}, 'slow').signal().exit();
    h.wait(29);
  }),
  'exit-zero-hides-eviction': bug('ending-is-reported', (h) => {
    const pod = warn(h, ready(h, { limitsStorage: true }), 'Evicted', 'Pod ephemeral local storage usage exceeds');
    showEnded(pod.stop().cleanUp(), 0).update({ phase: 'Succeeded' });
    h.wait(3);
  }),
  'created-container-blocks-new-sandbox': bug('pod-runs-or-ends', (h) => createdOnly(h).sandbox(false) && h.wait(94)),
  'terminal-phase-before-stop': bug('finished-means-stopped', (h) => {
    showEnded(ready(h, { restartPolicy: 'Never' }).exit(), 0).update({ phase: 'Succeeded' });
    h.wait(3);
  }),
  'failed-pod-not-reported-on': bug('status-tells-truth', (h) => {
    const pod = ready(h, { activeDeadlineSeconds: 5 }).stop().cleanUp();
    pod.update({ phase: 'Failed', reason: 'DeadlineExceeded', ready: false });
    h.wait(29);
  }),
  'evicted-container-removed-unreported': bug('status-tells-truth', (h) =>
    remove(evict(h, ready(h)).stop()).show(MADE_UP),
  ),
  'deleted-container-removed-unreported': bug('status-tells-truth', (h) =>
    remove(ready(h).delete().stop()).show(MADE_UP),
  ),
  'failed-init-terminates-the-rest': bug('status-tells-truth', (h) =>
    failedInit(h).update({ phase: 'Failed' }).show(MADE_UP),
  ),
  'kubelet-restart-resets-readiness': bug('readiness-tells-truth', (h) => {
    const pod = probed(h);
    h.worker.restart('kubelet');
    showReady(pod, false);
    h.wait(11);
  }),
  'kubelet-restart-presumes-readiness': bug('readiness-tells-truth', (h) => {
    const pod = showReady(probe(probed(h), false), false);
    keepProbing(h, pod, false, 30).worker.restart('kubelet');
    showReady(pod, true);
    h.wait(3);
  }),
  'probes-stop-when-kubelet-ends-pod': bug('readiness-tells-truth', (h) => evict(h, probed(h)).signal() && h.wait(15)),
  'probes-stop-on-delete': bug('readiness-tells-truth', (h) => probed(h).delete().signal() && h.wait(15)),
  'ended-pod-stays-ready': bug('readiness-tells-truth', (h) => {
    evict(h, ready(h)).stop().cleanUp().update(EVICTED);
    h.wait(3);
  }),
  'unready-node-then-lost': bug('readiness-tells-truth', (h) => {
    ready(h);
    h.worker.stop('containerd');
    h.worker.update({ ready: false });
    lose(h.wait(5));
    h.wait(29);
  }),
};
