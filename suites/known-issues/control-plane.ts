// The controller manager's bugs.
import { UNREPORTED, type KnownIssue } from '../../harness/judging/judge/known-issue.ts';
import { EVERY_RELEASE, upstream } from './upstream.ts';

export const CONTROL_PLANE_ISSUES: readonly KnownIssue[] = [
  {
    mechanism: 'job-ignores-terminating-pods',
    title: 'A Job is Failed or Complete while its pods are still terminating',
    upstream: upstream(123775),
    invariants: ['job-ends-after-pods'],
    component: 'control-plane',
    // Fixed by #125510. The documentation of Jobs gives 1.31 as the first release that waits.
    affects: [{ before: '1.31' }],
    proofs: [{ scenario: 'termination/job-deadline', red: '1.25.3', green: '1.31.4' }],
  },
  {
    mechanism: 'job-counts-deletion-late',
    title: 'A Job that deletes its pods counts them at first as neither active nor terminating',
    upstream: upstream(125089),
    invariants: ['job-ends-after-pods'],
    component: 'control-plane',
    // Fixed by #125175, a prerequisite of the fix above.
    affects: [{ before: '1.31' }],
  },
  {
    mechanism: 'finished-pod-stays-endpoint',
    title: "A finished pod's address stays among its Service's endpoints",
    upstream: upstream(109414),
    invariants: ['terminating-is-not-ready'],
    component: 'control-plane',
    // Fixed by #110255, and its cherry-picks of June 2022.
    affects: [{ before: '1.22.11' }, { from: '1.23', before: '1.23.8' }, { from: '1.24', before: '1.24.2' }],
  },
  {
    mechanism: 'endpoints-miss-phase-change',
    title: "A pod that finishes after it has ceased to be Ready stays among its Service's endpoints",
    upstream: UNREPORTED,
    invariants: ['terminating-is-not-ready'],
    component: 'control-plane',
    // Start unconfirmed.
    affects: EVERY_RELEASE,
    proofs: [{ scenario: 'status/finished-pod-endpoint', red: '1.34.3' }],
  },
  {
    mechanism: 'ended-pod-stays-endpoint',
    title: 'A pod that the kubelet evicts, preempts or shuts down stays a ready endpoint while it stops',
    upstream: upstream(116965),
    invariants: ['terminating-is-not-ready'],
    // No fix found.
    affects: EVERY_RELEASE,
  },
  {
    mechanism: 'empty-budget-selector-ignored',
    title: 'A disruption budget with an empty selector refuses no eviction',
    upstream: upstream(119731),
    invariants: ['disruptions-are-justified'],
    component: 'control-plane',
    // Fixed by #119732, picked as #121132 and #121131 (by date).
    affects: [
      { from: '1.21', before: '1.27.7' },
      { from: '1.28', before: '1.28.3' },
    ],
  },
  {
    mechanism: 'preemption-ignores-blanket-budget',
    title:
      "The scheduler's preemption ignores a disruption budget with an empty selector, or over a pod with no labels",
    upstream: upstream(141785),
    invariants: ['disruptions-are-justified'],
    component: 'control-plane',
    // From policy/v1, where an empty selector covers every pod. No release with the fix was found.
    affects: [{ from: '1.21' }],
  },
  {
    mechanism: 'job-counts-only-existing-pods',
    title: 'A Job forgets a success when its pod is deleted',
    upstream: upstream(81227),
    invariants: ['job-counts-outcomes'],
    component: 'control-plane',
    // Ended by the tracking finalizer, which cannot be turned off from 1.26.
    affects: [{ before: '1.26' }],
  },
  {
    mechanism: 'claim-made-only-with-pod',
    title: "A StatefulSet's Pending pod waits for ever for a claim that was deleted",
    upstream: upstream(113139),
    invariants: ['workloads-retire-pods'],
    component: 'control-plane',
    // Fixed by #113270. End unconfirmed.
    affects: [{ before: '1.27' }],
  },
  {
    mechanism: 'namespace-status-skips-pods',
    title: "A namespace that a pod's finalizer holds does not say so",
    upstream: upstream(138208),
    invariants: ['namespace-ends-after-pods'],
    component: 'control-plane',
    // Came with the ordered deletion, which is on from 1.33. Its fix, #138209, is open.
    affects: [{ from: '1.33' }],
  },
  {
    mechanism: 'recreate-waits-for-finished-pod',
    title: 'A Recreate Deployment that has a finished pod makes no new one when its last old pod goes',
    upstream: upstream(128798),
    invariants: ['workloads-retire-pods'],
    component: 'control-plane',
    // No fix found. Start unconfirmed.
    affects: EVERY_RELEASE,
  },
  {
    mechanism: 'deleted-volume-not-reclaimed',
    title: 'A volume that is deleted before its claim keeps its storage, whatever its reclaim policy',
    upstream: 'https://github.com/kubernetes/kubernetes/pull/108400',
    invariants: ['storage-outlasts-use'],
    component: 'control-plane',
    // The fix is behind the gate HonorPVReclaimPolicy, which is on from 1.31.
    affects: [{ before: '1.31' }],
  },
  {
    mechanism: 'unready-node-lost-unnoticed',
    title: 'The pods of a node that was not Ready stay Ready when it becomes unreachable',
    upstream: upstream(112733),
    invariants: ['readiness-tells-truth'],
    component: 'control-plane',
    // No fix: the issue is open. Start unconfirmed.
    affects: EVERY_RELEASE,
  },
  {
    mechanism: 'namespace-emptied-in-one-pass',
    title: "A deleted namespace's NetworkPolicies and other objects go before its pods",
    upstream: upstream(126587),
    invariants: ['namespace-ends-after-pods'],
    component: 'control-plane',
    // Fixed by #130035, which was picked to 1.30, 1.31 and 1.32 with its gate, OrderedNamespaceDeletion, off.
    affects: [{ before: '1.33' }],
    proofs: [{ scenario: 'namespaces/network-policy', red: '1.25.3', green: '1.33.4' }],
  },
  {
    mechanism: 'failed-detach-counts-as-attached',
    title: 'A volume whose detach answered an error is listed as attached again',
    upstream: upstream(120571),
    invariants: ['attachment-tells-truth'],
    component: 'control-plane',
    // Fixed by #120595, and picked by #121087, #121080 and #121079, which are placed by date.
    affects: [{ before: '1.26.10' }, { from: '1.27', before: '1.27.7' }, { from: '1.28', before: '1.28.3' }],
    proofs: [{ scenario: 'volumes/failed-detach', red: '1.25.3', green: '1.29.4' }],
  },
  {
    mechanism: 'uncertain-attachment-ignored',
    title: 'A ReadWriteOnce volume is attached to a second node after an attach or a detach failed on the first',
    upstream: 'https://github.com/kubernetes/kubernetes/pull/124334',
    invariants: ['attachment-tells-truth', 'rwo-single-attach'],
    component: 'control-plane',
    // No fix: that pull request was closed. It dates this to #71276. A detach counts since #120595.
    affects: EVERY_RELEASE,
    proofs: [{ scenario: 'volumes/failed-detach-handover', red: '1.34.3' }],
  },
  {
    mechanism: 'budget-guards-pod-not-running',
    title: 'A disruption budget refuses the eviction of a pod that is Pending or already terminating',
    upstream: upstream(80389),
    invariants: ['disruptions-are-justified'],
    component: 'control-plane',
    // Fixed by #83906 and #91342, which are placed by date. No backport found.
    affects: [{ before: '1.19' }],
  },
  {
    mechanism: 'budget-guards-unready-pod',
    title: 'A disruption budget that is met refuses the eviction of a pod that is not Ready',
    upstream: upstream(103970),
    invariants: ['disruptions-are-justified'],
    component: 'control-plane',
    // The thread of #103971 finds it fixed in 1.20 and not in 1.19. #103972 proposed a backport.
    affects: [{ before: '1.20' }],
  },
  {
    mechanism: 'taint-timer-not-reset',
    title: "A pod's eviction for a taint keeps its first time when its toleration or the taints change",
    upstream: upstream(102993),
    invariants: ['taints-evict-on-time'],
    component: 'control-plane',
    // No fix: #109226 was closed, and its thread dates the behaviour from the first taint manager.
    affects: EVERY_RELEASE,
  },
  {
    mechanism: 'job-tracking-resets-back-off',
    title: 'A Job whose pods are tracked by finalizers replaces failed ones with no back-off',
    upstream: upstream(114391),
    invariants: ['job-counts-outcomes'],
    component: 'control-plane',
    // Fixed by #114516; picked as #115020, #115021, #115022 and #115027 (all by date).
    affects: [
      { from: '1.23', before: '1.23.16' },
      { from: '1.24', before: '1.24.10' },
      { from: '1.25', before: '1.25.6' },
      { from: '1.26', before: '1.26.1' },
    ],
  },
  {
    mechanism: 'job-releases-any-pod',
    title: 'The Job controller takes its finalizer off a pod that another kind of owner controls',
    upstream: upstream(124798),
    invariants: ['job-ends-after-pods'],
    component: 'control-plane',
    // Fixed by that, which was opened in May 2024. Its release is unconfirmed.
    affects: [{ from: '1.22', before: '1.31' }],
  },
  {
    mechanism: 'set-ignores-claim-controller',
    title: 'A StatefulSet becomes an owner of a claim that something else controls',
    upstream: upstream(122400),
    invariants: ['claims-follow-policy'],
    component: 'control-plane',
    // Fixed by #122499: release notes of 1.31.0. The release of its pick, #126581, is unconfirmed.
    affects: [{ from: '1.23', before: '1.31' }],
  },
  {
    mechanism: 'static-volume-has-no-deleter',
    title: 'A static CSI volume with the reclaim policy Delete becomes Failed when it is released',
    upstream: upstream(125767),
    invariants: ['storage-outlasts-use'],
    component: 'control-plane',
    // Fixed by that: release notes of 1.31.0. Start unconfirmed.
    affects: [{ before: '1.31' }],
  },
  {
    mechanism: 'job-limit-counts-retries',
    title: 'A Job runs on with more failed pods than its backoffLimit',
    upstream: upstream(70251),
    invariants: ['job-counts-outcomes'],
    component: 'control-plane',
    // Fixed by #93779, which was opened in August 2020. Its release is unconfirmed.
    affects: [{ before: '1.22' }],
  },
  {
    mechanism: 'parallel-set-ignores-min-ready',
    title: "A Parallel StatefulSet's update ends the next pod without waiting for minReadySeconds",
    upstream: upstream(112307),
    invariants: ['workloads-retire-pods'],
    component: 'control-plane',
    // Fixed by #130909. Its release is unconfirmed.
    affects: [{ from: '1.22', before: '1.35' }],
  },
  {
    mechanism: 'daemon-set-ignores-old-unavailable',
    title: "A DaemonSet's update ends an available pod although its old ones already use up maxUnavailable",
    upstream: upstream(123232),
    invariants: ['workloads-retire-pods'],
    component: 'control-plane',
    // Came with maxSurge. Fixed by #123233, which is placed by date.
    affects: [{ from: '1.21', before: '1.31' }],
  },
  {
    mechanism: 'surge-waits-on-unfit-node',
    title: 'A surging DaemonSet keeps its old pod on a node that it no longer tolerates',
    upstream: upstream(118823),
    invariants: ['workloads-retire-pods'],
    component: 'control-plane',
    // Fixed by #119317. The releases of its picks to 1.25 and later are unconfirmed.
    affects: [{ from: '1.21', before: '1.29' }],
  },
  {
    mechanism: 'unmanaged-pod-fails-budget',
    title: 'A disruption budget that selects a pod with no controller refuses every eviction',
    upstream: upstream(103414),
    invariants: ['disruptions-are-justified'],
    component: 'control-plane',
    // Fixed by that, in July 2021. Its release is unconfirmed.
    affects: [{ before: '1.23' }],
  },
  {
    mechanism: 'shorter-grace-backdates',
    title: "A shorter delete, such as the kubelet's last, moves a pod's deletionTimestamp into the past",
    upstream: upstream(87039),
    invariants: ['deletion-has-a-cause'],
    component: 'control-plane',
    // Fixed by #122646, which is placed by date.
    affects: [{ before: '1.33' }],
  },
];
