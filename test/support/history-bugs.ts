// For each mechanism, the steps that show it and the invariant that they break.
import type { InvariantId } from '../../harness/judging/judge/results.ts';
import { RUNTIME_LEAKS } from './history-runtime-leaks.ts';
import { ENDING_BUGS } from './history-endings.ts';
import {
  attachAfter,
  awaitClaim,
  backdateDeletion,
  refuseBySpec,
  deletePolicyFirst,
  evictUnderEmptySelector,
  failJobAtOnce,
  failReclaim,
  forgetSuccess,
  lengthenToleration,
  passLimit,
  preemptOneOfTwo,
  refuseEviction,
  relistAfterFailedDetach,
  skipBackOff,
  takeClaim,
  takeFinalizer,
} from './history-controller-bugs.ts';
import {
  deleteVolumeFirst,
  evictEndpoint,
  holdNamespace,
  keepFinishedEndpoint,
  recreate,
  suspendJob,
} from './history-objects.ts';
import { dropToleration, updateDaemonSet, updateParallelSet } from './history-rollouts.ts';
import { WITH_SIDECAR } from './history-pod.ts';
import {
  afterRestart,
  failPublish,
  inPostStart,
  keepSubPath,
  LINES,
  orphan,
  remountSubPath,
  withPreStop,
} from './history-volume-bugs.ts';
import { STATUS_BUGS } from './history-status.ts';
import type { Volume } from './history-volume.ts';
import type { History } from './history.ts';

/** Leaves the volume's global mount on `worker`, whose restarted kubelet has released it. */
export function forgetOnRestart(h: History, volume: Volume): void {
  h.running({ volume, name: 'old' }).delete().finish();
  volume.refuseUnmount(h.worker);
  h.wait(5).worker.restart('kubelet');
  h.wait(1);
  volume.inUse(h.worker, false);
  volume.attached(h.worker, false);
}

export function startSuccessor(h: History, volume: Volume): void {
  h.running({ volume, name: 'new', on: h.worker2 });
}

function detachWhileInUse(h: History, volume: Volume): void {
  volume.attached(h.worker, false);
  startSuccessor(h, volume);
}

/** A running pod whose restarted kubelet cannot mount its volume again. */
function failRemount(h: History) {
  const volume = h.volume({ plugin: 'csi' });
  volume.call(h.worker, 'ControllerPublishVolume');
  const pod = h.running({ volume });
  h.worker.restart('kubelet');
  h.wait(20);
  volume.call(h.worker, 'NodeStageVolume', { code: 'Internal' });
  return pod;
}

function unmountAfter(h: History, complaint: string): void {
  const { pod, complain } = afterRestart(h);
  complain(complaint);
  pod.mounted(false);
  h.wait(3);
}

const bug = (invariant: InvariantId, act: (h: History) => unknown) => ({ invariant, act });

export const BUGS = {
  ...STATUS_BUGS,
  ...ENDING_BUGS,
  ...RUNTIME_LEAKS,
  'kubelet-restart-before-unstage': bug('rwo-single-mount', (h) => {
    const volume = h.volume();
    forgetOnRestart(h, volume);
    startSuccessor(h, volume);
  }),
  'kubelet-restart-with-block-unlinked': bug('rwo-single-mount', (h) => {
    const volume = h.volume({ plugin: 'csi', block: true });
    h.running({ volume }).delete().stop();
    volume.call(h.worker, 'NodeUnpublishVolume', { code: 'Canceled', effect: false });
    h.wait(1).worker.restart('kubelet');
    volume.inUse(h.wait(1).worker, false);
    detachWhileInUse(h, volume);
  }),
  'failed-reconstruction': bug('rwo-single-mount', (h) => {
    const volume = h.volume();
    const pod = h.running({ volume });
    const start = h.worker.stop('kubelet');
    pod.forceDelete();
    start();
    h.wait(1).worker.log('"Could not construct volume information" err="unexpected end of JSON input"');
    pod.stop();
    volume.inUse(h.worker, false);
    detachWhileInUse(h, volume);
  }),
  'uncertain-stage-forgotten': bug('rwo-single-mount', (h) => {
    const volume = h.volume({ plugin: 'csi' });
    volume.call(h.worker, 'ControllerPublishVolume');
    volume.arrive(h.worker);
    volume.call(h.worker, 'NodeStageVolume', { code: 'Unavailable', effect: true });
    h.wait(1).worker.call('NodeGetCapabilities', { code: 'Internal' });
    volume.inUse(h.worker, false);
    detachWhileInUse(h, volume);
  }),
  'uncertain-publish-forgotten': bug('nothing-outlives-pod', (h) => {
    failPublish(h).forceDelete();
    h.wait(400);
  }),
  'uncertain-stage-taken-as-failed': bug('in-use-covers-mounts', (h) => {
    const volume = h.volume({ plugin: 'csi' });
    volume.call(h.worker, 'ControllerPublishVolume');
    volume.arrive(h.worker);
    volume.call(h.worker, 'NodeStageVolume', { code: 'DeadlineExceeded', effect: true });
    volume.inUse(h.wait(1).worker, false);
    h.wait(3);
  }),
  'stage-skipped-for-mount-point': bug('stage-before-publish', (h) => {
    const volume = h.volume({ plugin: 'csi' });
    volume.call(h.worker, 'ControllerPublishVolume');
    volume.arrive(h.worker);
    volume.call(h.worker, 'NodeStageVolume', { code: 'DeadlineExceeded', effect: true });
    volume.call(h.wait(1).worker, 'NodePublishVolume');
  }),
  'unread-claim-unmounted': bug('no-unmount-under-container', (h) => unmountAfter(h, LINES.unread)),
  'deleted-claim-unmounted': bug('no-unmount-under-container', (h) => unmountAfter(h, LINES.deleted)),
  'file-subpath-not-removed': bug('nothing-outlives-pod', (h) => {
    orphan(h).complain(LINES.subpath);
    h.wait(170);
  }),
  'orphan-teardown-not-retried': bug('nothing-outlives-pod', (h) => {
    const { complain } = orphan(h);
    for (const line of [LINES.noDriver, LINES.volumesDir]) complain(line);
    h.wait(170);
  }),
  'stop-waits-for-poststart': bug('grace-period-honoured', (h) => {
    inPostStart(h, true).delete();
    h.wait(18);
  }),
  'prestop-sleep-outlasts-container': bug('pod-leaves-terminating', (h) => {
    withPreStop(h, 100).delete().exit();
    h.wait(61);
  }),
  'force-detach-from-ready-node': bug('rwo-single-mount', (h) => {
    const volume = h.volume();
    // The six minutes run from the containers' end, not from the pod's removal.
    const pod = h.running({ volume }).delete().stop().show({ state: 'terminated', exitCode: 143 });
    h.wait(10);
    pod.cleanUp().remove();
    h.repeat({ seconds: 350, every: 70 }, () => volume.refuseUnmount(h.worker));
    detachWhileInUse(h, volume);
  }),
  'force-detach-from-unready-node': bug('rwo-single-mount', (h) => {
    const volume = h.volume();
    const pod = h.running({ volume });
    h.worker.stop('kubelet');
    h.worker.update({ ready: false });
    pod.forceDelete();
    detachWhileInUse(h.wait(360), volume);
  }),
  'out-of-service-on-running-node': bug('rwo-single-mount', (h) => {
    const volume = h.volume();
    const pod = h.running({ volume });
    h.worker.update({ ready: false, taints: ['node.kubernetes.io/out-of-service'] });
    pod.forceDelete();
    detachWhileInUse(h.wait(17), volume);
  }),
  'terminating-pod-unmounted-after-restart': bug('no-unmount-under-container', (h) => {
    const pod = h.running({ volume: h.volume() }).delete();
    h.wait(1).worker.restart('kubelet');
    h.wait(1);
    pod.signal().mounted(false);
    h.wait(5);
  }),
  'publish-after-failed-unstage': bug('stage-before-publish', (h) => {
    const volume = h.volume({ plugin: 'csi' });
    for (const method of ['ControllerPublishVolume', 'NodeStageVolume']) volume.call(h.worker, method);
    volume.call(h.wait(1).worker, 'NodeUnstageVolume', { code: 'Internal', effect: true });
    volume.call(h.wait(1).worker, 'NodePublishVolume');
  }),
  'failed-remount-never-unmounted': bug('pod-leaves-terminating', (h) => {
    failRemount(h).delete().stop().showFinished();
    h.wait(61);
  }),
  'stop-waits-for-mount': bug('grace-period-honoured', (h) => {
    failRemount(h).delete();
    h.wait(11);
  }),
  'force-deleted-stop-not-retried': bug('grace-period-honoured', (h) => {
    h.running().forceDelete().signal({ code: 'Unavailable' });
    h.wait(30);
  }),
  'shortened-grace-ignored': bug('grace-period-honoured', (h) => {
    const pod = h.running({ grace: 60 }).delete().signal();
    h.wait(3);
    pod.delete(5);
    h.wait(18);
  }),
  'force-delete-keeps-pod-grace': bug('grace-period-honoured', (h) => {
    h.running({ grace: 60 }).forceDelete().signal({ timeout: 60 });
    h.wait(15);
  }),
  'prestop-not-counted-in-grace': bug('grace-period-honoured', (h) => {
    const pod = h.running({ grace: 20, containers: [{ name: 'main', role: 'main', preStop: true }] }).delete();
    h.wait(20);
    pod.signal();
    h.wait(19);
  }),
  'sidecar-waits-for-unstarted-container': bug('grace-period-honoured', (h) => {
    h.pod({ containers: WITH_SIDECAR }).sandbox().start('proxy').delete();
    h.wait(11);
  }),
  'sidecar-waits-after-failed-stop': bug('grace-period-honoured', (h) => {
    h.running({ containers: WITH_SIDECAR, grace: 60 }).delete().signal({ code: 'Unavailable', effect: true }).exit();
    h.wait(26);
  }),
  'failed-stop-forfeits-grace': bug('grace-period-honoured', (h) => {
    h.running().delete().signal({ code: 'Unavailable', effect: false }).call('StopPodSandbox').exit();
    h.wait(3);
  }),
  'collection-delete-shares-grace': bug('deletion-has-a-cause', (h) => {
    const finished = h.running({ name: 'a' }).exit().showFinished().cleanUp();
    const stubborn = h.running({ name: 'b' });
    finished.vanish();
    stubborn.vanish().request({ verb: 'deletecollection', name: undefined }).finish();
    h.wait(11);
  }),
  'stop-not-found-taken-as-failure': bug('clean-delete-is-quiet', (h) => {
    const { uid } = h.running().delete().signal({ code: 'NotFound', effect: true }).exit();
    h.emit({ kind: 'warning', object: 'pod/ns/app', uid, reason: 'FailedKillPod', message: 'NotFound' });
  }),
  'status-not-found-blocks-removal': bug('pod-leaves-terminating', (h) => {
    const pod = h.running().delete().stop();
    h.repeat({ seconds: 70, every: 10 }, () => pod.call('ContainerStatus', { code: 'NotFound' }));
  }),
  'sandbox-removal-blocks-removal': bug('pod-leaves-terminating', (h) => {
    const pod = h.running().delete().stop().showFinished();
    h.repeat({ seconds: 70, every: 10 }, () => pod.call('RemovePodSandbox', { code: 'Unknown' }));
  }),
  'stopped-pod-not-found': bug('clean-delete-is-quiet', (h) => {
    h.running().delete().finish();
    h.worker.log('"Failed to delete pod" pod="ns/app" err="pod not found"');
  }),
  'deleted-unstarted-pod-exits-zero': bug('status-tells-truth', (h) => {
    h.pod({ restartPolicy: 'Never' }).delete().show({ state: 'terminated', exitCode: 0 });
  }),
  'finished-pod-readmitted': bug('status-tells-truth', (h) => {
    const pod = h.running().exit().showFinished();
    h.worker.restart('kubelet');
    pod.update({ phase: 'Failed', reason: 'NodeAffinity' });
  }),
  'subpath-never-refreshed': bug('no-unmount-under-container', (h) => keepSubPath(h)),
  'subpath-always-refreshed': bug('no-unmount-under-container', (h) => remountSubPath(h)),
  'job-ignores-terminating-pods': bug('job-ends-after-pods', failJobAtOnce),
  'job-counts-deletion-late': bug('job-ends-after-pods', (h) => suspendJob(h)),
  'finished-pod-stays-endpoint': bug('terminating-is-not-ready', (h) => keepFinishedEndpoint(h)),
  'endpoints-miss-phase-change': bug('terminating-is-not-ready', (h) => keepFinishedEndpoint(h, { isNoticed: false })),
  'ended-pod-stays-endpoint': bug('terminating-is-not-ready', (h) => evictEndpoint(h)),
  'empty-budget-selector-ignored': bug('disruptions-are-justified', (h) => evictUnderEmptySelector(h)),
  'preemption-ignores-blanket-budget': bug('disruptions-are-justified', (h) =>
    preemptOneOfTwo(h, { budget: { selector: [], isEmpty: true } }),
  ),
  'job-counts-only-existing-pods': bug('job-counts-outcomes', (h) => forgetSuccess(h)),
  'job-limit-counts-retries': bug('job-counts-outcomes', (h) => passLimit(h)),
  'job-releases-any-pod': bug('job-ends-after-pods', (h) => takeFinalizer(h)),
  'set-ignores-claim-controller': bug('claims-follow-policy', (h) => takeClaim(h, { controls: true })),
  'job-tracking-resets-back-off': bug('job-counts-outcomes', (h) => skipBackOff(h)),
  'claim-made-only-with-pod': bug('workloads-retire-pods', (h) => awaitClaim(h)),
  'shorter-grace-backdates': bug('deletion-has-a-cause', (h) => backdateDeletion(h)),
  'unmanaged-pod-fails-budget': bug('disruptions-are-justified', (h) => refuseBySpec(h)),
  'surge-waits-on-unfit-node': bug('workloads-retire-pods', (h) => dropToleration(h)),
  'daemon-set-ignores-old-unavailable': bug('workloads-retire-pods', (h) => updateDaemonSet(h)),
  'parallel-set-ignores-min-ready': bug('workloads-retire-pods', (h) => updateParallelSet(h)),
  'namespace-status-skips-pods': bug('namespace-ends-after-pods', (h) => holdNamespace(h)),
  'recreate-waits-for-finished-pod': bug('workloads-retire-pods', (h) => recreate(h)),
  'deleted-volume-not-reclaimed': bug('storage-outlasts-use', (h) => deleteVolumeFirst(h)),
  'static-volume-has-no-deleter': bug('storage-outlasts-use', (h) => failReclaim(h)),
  'namespace-emptied-in-one-pass': bug('namespace-ends-after-pods', deletePolicyFirst),
  'budget-guards-pod-not-running': bug('disruptions-are-justified', (h) => refuseEviction(h, { phase: 'Pending' })),
  'budget-guards-unready-pod': bug('disruptions-are-justified', (h) => refuseEviction(h, { ready: false })),
  'taint-timer-not-reset': bug('taints-evict-on-time', lengthenToleration),
  'uncertain-attachment-ignored': bug('rwo-single-attach', (h) =>
    attachAfter(h, [{}, true, false, { terminating: true, detachFailed: true }]),
  ),
  'failed-detach-counts-as-attached': bug('attachment-tells-truth', relistAfterFailedDetach),
  'discovery-failure-blocks-namespace': bug('namespace-leaves-terminating', (h) => {
    const conditions = [{ type: 'NamespaceDeletionDiscoveryFailure', message: 'stale GroupVersion' }];
    h.namespace({ terminating: true, conditions }).wait(87);
  }),
};
