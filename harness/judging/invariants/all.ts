import { attachmentTellsTruth } from './attachment-tells-truth.ts';
import { claimsFollowPolicy } from './claims-follow-policy.ts';
import { cleanDeleteIsQuiet } from './clean-delete-is-quiet.ts';
import { daemonsStayUp } from './daemons-stay-up.ts';
import { deletionHasACause } from './deletion-has-a-cause.ts';
import { dependentsFollowOwner } from './dependents-follow-owner.ts';
import { disruptionsAreJustified } from './disruptions-are-justified.ts';
import { driverFollowsSpec } from './driver-follows-spec.ts';
import { endedStaysEnded } from './ended-stays-ended.ts';
import { endingComesWhenDue } from './ending-comes-when-due.ts';
import { endingIsReported } from './ending-is-reported.ts';
import { finishedMeansStopped } from './finished-means-stopped.ts';
import { expectation } from './expectation.ts';
import { gracePeriodHonoured } from './grace-period-honoured.ts';
import { inUseCoversMounts } from './in-use-covers-mounts.ts';
import { jobCountsOutcomes } from './job-counts-outcomes.ts';
import { jobEndsAfterPods } from './job-ends-after-pods.ts';
import { namespaceEndsAfterPods } from './namespace-ends-after-pods.ts';
import { namespaceLeavesTerminating } from './namespace-leaves-terminating.ts';
import { noUnmountUnderContainer } from './no-unmount-under-container.ts';
import { noUpwardDrift } from './no-upward-drift.ts';
import { nothingOutlivesPod } from './nothing-outlives-pod.ts';
import { podLeavesTerminating } from './pod-leaves-terminating.ts';
import { podRunsOrEnds } from './pod-runs-or-ends.ts';
import { quotaFollowsPods } from './quota-follows-pods.ts';
import { readinessTellsTruth } from './readiness-tells-truth.ts';
import { runtimeFollowsCri } from './runtime-follows-cri.ts';
import { rwoSingleAttach } from './rwo-single-attach.ts';
import { rwoSingleMount } from './rwo-single-mount.ts';
import { singlePodInstance } from './single-pod-instance.ts';
import { stageBeforePublish } from './stage-before-publish.ts';
import { staticPodFollowsManifest } from './static-pod-follows-manifest.ts';
import { statusTellsTruth } from './status-tells-truth.ts';
import { stopHasACause } from './stop-has-a-cause.ts';
import { storageOutlastsUse } from './storage-outlasts-use.ts';
import { taintsEvictOnTime } from './taints-evict-on-time.ts';
import { terminatingIsNotReady } from './terminating-is-not-ready.ts';
import { volumeKeepsData } from './volume-keeps-data.ts';
import { volumeMoves } from './volume-moves.ts';
import { workloadsRetirePods } from './workloads-retire-pods.ts';
import type { Invariant } from './invariant.ts';

/** By id, which is stable: known-issue lists and users' scripts match on it. */
export const INVARIANTS = {
  'rwo-single-attach': rwoSingleAttach,
  'rwo-single-mount': rwoSingleMount,
  'in-use-covers-mounts': inUseCoversMounts,
  'no-unmount-under-container': noUnmountUnderContainer,
  'single-pod-instance': singlePodInstance,
  'stage-before-publish': stageBeforePublish,
  'driver-follows-spec': driverFollowsSpec,
  'runtime-follows-cri': runtimeFollowsCri,
  'grace-period-honoured': gracePeriodHonoured,
  'stop-has-a-cause': stopHasACause,
  'ending-comes-when-due': endingComesWhenDue,
  'ended-stays-ended': endedStaysEnded,
  'static-pod-follows-manifest': staticPodFollowsManifest,
  'status-tells-truth': statusTellsTruth,
  'finished-means-stopped': finishedMeansStopped,
  'ending-is-reported': endingIsReported,
  'readiness-tells-truth': readinessTellsTruth,
  'pod-runs-or-ends': podRunsOrEnds,
  'deletion-has-a-cause': deletionHasACause,
  'clean-delete-is-quiet': cleanDeleteIsQuiet,
  'pod-leaves-terminating': podLeavesTerminating,
  'namespace-leaves-terminating': namespaceLeavesTerminating,
  'attachment-tells-truth': attachmentTellsTruth,
  'job-ends-after-pods': jobEndsAfterPods,
  'job-counts-outcomes': jobCountsOutcomes,
  'workloads-retire-pods': workloadsRetirePods,
  'dependents-follow-owner': dependentsFollowOwner,
  'namespace-ends-after-pods': namespaceEndsAfterPods,
  'storage-outlasts-use': storageOutlastsUse,
  'claims-follow-policy': claimsFollowPolicy,
  'terminating-is-not-ready': terminatingIsNotReady,
  'quota-follows-pods': quotaFollowsPods,
  'taints-evict-on-time': taintsEvictOnTime,
  'disruptions-are-justified': disruptionsAreJustified,
  'volume-moves': volumeMoves,
  'volume-keeps-data': volumeKeepsData,
  'nothing-outlives-pod': nothingOutlivesPod,
  'daemons-stay-up': daemonsStayUp,
  'no-upward-drift': noUpwardDrift,
  expectation,
} satisfies Record<string, Invariant>;

export type InvariantId = keyof typeof INVARIANTS;

export const INVARIANT_IDS = Object.keys(INVARIANTS) as InvariantId[];
