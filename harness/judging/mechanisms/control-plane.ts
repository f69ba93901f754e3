// Why a controller ended something before its pods, or said something untrue of a volume.
// Each of these causes has a clause to itself, as only the invariant sees the objects as they were at that moment.
import { byController } from '../invariants/stored-queries.ts';
import type { Mechanism } from './mechanism.ts';

export const CONTROL_PLANE: Mechanism[] = [
  {
    // The controller deletes the Job's pods and writes its terminal condition in one pass.
    id: 'job-ignores-terminating-pods',
    shownBy: ['job-ends-after-pods'],
    sees: ({ clause }) => clause === 'ended-while-terminating' || clause === 'count-kept-after-end',
  },
  {
    // The controller takes the pods that it deletes off one count, and adds them to the other only when it sees them.
    id: 'job-counts-deletion-late',
    shownBy: ['job-ends-after-pods'],
    sees: ({ clause, subject: { pods = [] } }) =>
      clause === 'terminating-uncounted' && pods.some(({ causes }) => causes.some(byController('job-controller'))),
  },
  {
    // The removal of a failed pod's finalizer is taken for progress, which resets the back-off.
    id: 'job-tracking-resets-back-off',
    shownBy: ['job-counts-outcomes'],
    sees: ({ clause }) => clause === 'back-off-reset',
  },
  {
    // The controller holds the limit against its queue's retries, and not against the pods that failed.
    id: 'job-limit-counts-retries',
    shownBy: ['job-counts-outcomes'],
    sees: ({ clause }) => clause === 'limit-passed',
  },
  {
    // The controller takes any pod with its finalizer and no Job for an orphan.
    id: 'job-releases-any-pod',
    shownBy: ['job-ends-after-pods'],
    sees: ({ clause }) => clause === 'finalizer-taken',
  },
  {
    // The controller sets a claim's owners by its policy alone.
    id: 'set-ignores-claim-controller',
    shownBy: ['claims-follow-policy'],
    sees: ({ clause }) => clause === 'claim-taken',
  },
  {
    // The controllers leave a finished pod out only if its restart policy would not have run it again.
    id: 'finished-pod-stays-endpoint',
    shownBy: ['terminating-is-not-ready'],
    sees: ({ clause }) => clause === 'finished-listed',
  },
  {
    // The controllers wake for a change of a pod's readiness, address or deletion, and not for one of its phase alone.
    id: 'endpoints-miss-phase-change',
    shownBy: ['terminating-is-not-ready'],
    sees: ({ clause }) => clause === 'finish-unnoticed',
  },
  {
    // Only a deletion makes an endpoint terminating, and the kubelet deletes no pod that it ends.
    id: 'ended-pod-stays-endpoint',
    shownBy: ['terminating-is-not-ready'],
    sees: ({ clause }) => clause === 'ending-is-ready',
  },
  {
    // A volume that is already being deleted is passed over when its claim goes.
    id: 'deleted-volume-not-reclaimed',
    shownBy: ['storage-outlasts-use'],
    sees: ({ clause }) => clause === 'not-reclaimed',
  },
  {
    // With no annotation to name a provisioner, the controller looks for a deleter among its own plugins.
    id: 'static-volume-has-no-deleter',
    shownBy: ['storage-outlasts-use'],
    sees: ({ clause, subject: { volumes = [] } }) =>
      clause === 'reclaim-failed' && volumes.every(({ record }) => !record?.deletesStorage),
  },
  {
    // The controller deletes every kind in one pass, in no order. The clause has its own request as proof.
    id: 'namespace-emptied-in-one-pass',
    shownBy: ['namespace-ends-after-pods'],
    sees: ({ clause }) => clause === 'contents-first',
  },
  {
    // While pods remain, the ordered deletion returns before it has counted what is left.
    id: 'namespace-status-skips-pods',
    shownBy: ['namespace-ends-after-pods'],
    sees: ({ clause }) => clause === 'finalizer-unreported',
  },
  {
    // A pod's going wakes the controller only if no pod at all is left, although a finished one does not hold it up.
    id: 'recreate-waits-for-finished-pod',
    shownBy: ['workloads-retire-pods'],
    sees: ({ clause, subject: { pods = [], others = [] } }) =>
      clause === 'not-replaced' && pods.length > 0 && others.every((each) => each.startsWith('deployment/')),
  },
  {
    // The controller marks a node's pods only when the node was Ready just before.
    id: 'unready-node-lost-unnoticed',
    shownBy: ['readiness-tells-truth'],
    sees: ({ clause }) => clause === 'ready-on-failed-node',
  },
  {
    // Once a pod has an eviction timer, another limit neither shortens it nor lengthens it.
    id: 'taint-timer-not-reset',
    shownBy: ['taints-evict-on-time'],
    sees: ({ clause }) => clause.endsWith('-by-first-timer'),
  },
  {
    // The eviction API asks the budget about every pod that has not finished.
    id: 'budget-guards-pod-not-running',
    shownBy: ['disruptions-are-justified'],
    sees: ({ clause }) => clause === 'refused-not-running',
  },
  {
    // The eviction API charges the budget for a pod that the budget did not count.
    id: 'budget-guards-unready-pod',
    shownBy: ['disruptions-are-justified'],
    sees: ({ clause }) => clause === 'refused-unready',
  },
  {
    // The eviction API passes over a budget whose selector is empty, as it had to for v1beta1.
    id: 'empty-budget-selector-ignored',
    shownBy: ['disruptions-are-justified'],
    sees: ({ clause }) => clause === 'empty-selector-ignored',
  },
  {
    // The scheduler matches no budget whose selector is empty, and no pod that has no labels.
    id: 'preemption-ignores-blanket-budget',
    shownBy: ['disruptions-are-justified'],
    sees: ({ clause }) => clause === 'preempted-over-blanket-budget',
  },
  {
    // The controller counts the pods that exist, each time afresh.
    id: 'job-counts-only-existing-pods',
    shownBy: ['job-counts-outcomes'],
    sees: ({ clause }) => clause === 'success-forgotten',
  },
  {
    // The controller makes a pod's claims only when it makes the pod.
    id: 'claim-made-only-with-pod',
    shownBy: ['workloads-retire-pods'],
    sees: ({ clause }) => clause === 'claim-not-replaced',
  },
  {
    // After a detach that answered an error, the controller puts the volume back on the node's list.
    id: 'failed-detach-counts-as-attached',
    shownBy: ['attachment-tells-truth'],
    sees: ({ clause }) => clause === 'relisted-but-detached',
  },
  {
    // An attach or a detach that failed leaves an attachment uncertain, and only a certain one keeps other nodes waiting.
    id: 'uncertain-attachment-ignored',
    shownBy: ['attachment-tells-truth', 'rwo-single-attach'],
    sees({ clause, subject: { volumes = [], nodes = [] } }, { attachments }) {
      if (clause !== 'attached-twice' && clause !== 'VolumeAttachments') return false;
      const [first, ...later] = [...attachments.values()].filter(
        ({ volume, node }) => volume === volumes[0]?.name && nodes.some(({ name }) => name === node),
      );
      return later.length > 0 && later.every(({ uncertainBefore }) => uncertainBefore.includes(first!.uid));
    },
  },
  {
    // A Parallel StatefulSet waits only for an updated pod to be Ready.
    id: 'parallel-set-ignores-min-ready',
    shownBy: ['workloads-retire-pods'],
    sees: ({ clause }) => clause === 'not-yet-available',
  },
  {
    // The controller replaces an old pod that is not available, and does not count it against maxUnavailable.
    id: 'daemon-set-ignores-old-unavailable',
    shownBy: ['workloads-retire-pods'],
    sees: ({ clause }) => clause === 'old-pods-uncounted',
  },
  {
    // The controller surges onto every node that has an old pod, whether or not the new one may run there.
    id: 'surge-waits-on-unfit-node',
    shownBy: ['workloads-retire-pods'],
    sees: ({ clause }) => clause === 'misplaced-kept',
  },
  {
    // A pod with no controller fails the whole count, and a budget that cannot count allows nothing.
    id: 'unmanaged-pod-fails-budget',
    shownBy: ['disruptions-are-justified'],
    sees: ({ clause }) => clause === 'refused-for-unmanaged',
  },
  {
    // A shorter grace is counted from the first delete, even if it has passed.
    id: 'shorter-grace-backdates',
    shownBy: ['deletion-has-a-cause'],
    sees: ({ clause }) => clause === 'timestamp-backdated',
  },
];
