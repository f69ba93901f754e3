// Bugs in evictions, probes and static pods. ../known-issues.ts explains the notes.
import { UNREPORTED, type KnownIssue } from '../../harness/judging/judge/known-issue.ts';
import { EVERY_RELEASE, upstream } from './upstream.ts';

export const ENDING_ISSUES: KnownIssue[] = [
  {
    mechanism: 'eviction-waits-for-deletion',
    title: 'An eviction by the kubelet does not hurry a pod that is already terminating',
    upstream: upstream(122297),
    invariants: ['grace-period-honoured'],
    // Closed with no fix found. #123872 is open, about the eviction manager's wait. Start unconfirmed.
    affects: EVERY_RELEASE,
    proofs: [{ scenario: 'endings/evicted-while-terminating', red: '1.34.3' }],
  },
  {
    mechanism: 'preemption-blocks-retry',
    title: 'One failed stop during a preemption blocks the kubelet for one and a half grace periods',
    upstream: UNREPORTED,
    invariants: ['ending-is-reported', 'status-tells-truth', 'readiness-tells-truth'],
    // Found by the search. #78405 met the same wait, and its fix only admits the critical pod afterwards. Start unconfirmed.
    affects: EVERY_RELEASE,
    proofs: [{ scenario: 'endings/preemption-stop-fails', red: '1.34.3' }],
  },
  {
    mechanism: 'pod-without-statistics-evicted-first',
    title: 'Under memory pressure a pod with no statistics is evicted first, whatever its priority and use',
    upstream: upstream(123591),
    invariants: ['stop-has-a-cause'],
    // No fix: the issue is open. Seen on 1.34.0. Start unconfirmed.
    affects: EVERY_RELEASE,
  },
  {
    mechanism: 'resize-preempts',
    title: 'Resizing a critical pod makes the kubelet preempt others, in place of deferring the resize',
    upstream: upstream(139996),
    invariants: ['stop-has-a-cause'],
    // Seen on 1.34.0. Resizing came in 1.27, and the change in #140000 is behind a new gate.
    affects: [{ from: '1.27' }],
  },
  {
    mechanism: 'eviction-keeps-pod-grace',
    title: 'A pod that is evicted with no grace gets its whole grace period',
    upstream: upstream(124405),
    invariants: ['grace-period-honoured'],
    // The other half of #115819, and fixed with it by #124063: release notes of 1.31.0.
    affects: [{ from: '1.22', before: '1.31' }],
    proofs: [{ scenario: 'endings/hard-eviction', red: '1.30.3', green: '1.31.4' }],
  },
  {
    mechanism: 'soft-eviction-gives-maximum',
    title: "A soft eviction gives the kubelet's maximum grace to a pod that asks for less",
    upstream: upstream(64530),
    invariants: ['grace-period-honoured'],
    // Fixed by #122890: release notes of 1.32.0. No backport found. Start unconfirmed.
    affects: [{ before: '1.32' }],
    proofs: [{ scenario: 'endings/soft-eviction', red: '1.31.4', green: '1.33.4' }],
  },
  {
    mechanism: 'negative-eviction-maximum',
    title: "A negative evictionMaxPodGracePeriod gives 2 s in place of the pod's own grace",
    upstream: upstream(118172),
    invariants: ['grace-period-honoured'],
    // No fix found. Start unconfirmed.
    affects: EVERY_RELEASE,
  },
  {
    mechanism: 'sync-outlasts-grace',
    title: "A container that waited for its image starts after its pod's grace has passed",
    upstream: upstream(125050),
    invariants: ['ended-stays-ended'],
    // No fix: the issue is open. Start unconfirmed.
    affects: EVERY_RELEASE,
    proofs: [{ scenario: 'endings/deleted-during-image-pull', red: '1.34.3' }],
  },
  {
    mechanism: 'probe-stops-whole-pod',
    title: "A probe's own grace is ignored when its container is the last of a pod that does not restart",
    upstream: UNREPORTED,
    invariants: ['grace-period-honoured'],
    // #119377 has the same symptom and another cause. The field is on from 1.25.
    affects: EVERY_RELEASE,
    proofs: [{ scenario: 'endings/liveness-probe-grace-no-restart', red: '1.34.3' }],
  },
  {
    mechanism: 'probe-error-ignored',
    title: 'A container whose probe names a command that cannot run is never stopped',
    upstream: upstream(106682),
    invariants: ['ending-comes-when-due'],
    // No fix: the issue is open. Start unconfirmed.
    affects: EVERY_RELEASE,
  },
  {
    mechanism: 'probe-timeout-ignored',
    title: 'A container whose probe keeps timing out is never stopped',
    upstream: upstream(92464),
    invariants: ['ending-comes-when-due'],
    // The documentation of probes gives 1.20, with the gate ExecProbeTimeout, as the first release to heed the timeout.
    affects: [{ before: '1.20' }],
  },
  {
    mechanism: 'hook-lacks-address',
    title: "The HTTP preStop hook of a pod in its node's network is never sent",
    upstream: upstream(134285),
    invariants: ['grace-period-honoured'],
    // No fix: #134306 and #134392 were closed. Start unconfirmed.
    affects: EVERY_RELEASE,
  },
  {
    mechanism: 'shutdown-ends-before-release',
    title: 'A node that shuts down gracefully goes off with its volumes still listed as in use',
    upstream: 'https://github.com/kubernetes/kubernetes/pull/139660',
    invariants: ['volume-moves'],
    // No fix: that pull request is open. #115148 and #106227 are earlier reports. The feature is on from 1.21.
    affects: EVERY_RELEASE,
    proofs: [{ scenario: 'endings/graceful-shutdown-volume', red: '1.34.3' }],
  },
  {
    mechanism: 'sidecar-storage-limit-ignored',
    title: 'A sidecar over its own storage limit is never evicted',
    upstream: upstream(138371),
    invariants: ['ending-comes-when-due'],
    // Fixed by #138462, which was opened in April 2026. Its release is unconfirmed.
    affects: [{ from: '1.28', before: '1.37' }],
  },
  {
    mechanism: 'oom-of-child-remembered',
    title: 'A container that succeeds, or exits on SIGTERM, is reported OOMKilled, because a child of it once was',
    upstream: upstream(140716),
    invariants: ['status-tells-truth'],
    // No fix found. Start unconfirmed.
    affects: EVERY_RELEASE,
  },
  {
    mechanism: 'finished-static-pod-not-mirrored',
    title: 'A static pod that has finished gets no new mirror when its mirror is deleted',
    upstream: upstream(29845),
    invariants: ['static-pod-follows-manifest'],
    // Seen on 1.34.3.
    affects: EVERY_RELEASE,
  },
  {
    mechanism: 'fixed-uid-keeps-mirror',
    title: 'An edited static pod whose manifest gives its uid keeps its old mirror',
    upstream: upstream(103374),
    invariants: ['static-pod-follows-manifest'],
    // No fix found: applyDefaults in pkg/kubelet/config still takes the uid for the hash.
    affects: EVERY_RELEASE,
  },
  {
    mechanism: 'sidecar-change-ignored',
    title: 'A sidecar is not restarted when its image changes',
    upstream: upstream(121333),
    invariants: ['ending-comes-when-due'],
    // Came with sidecars. Fixed by #126525, whose message the kubelet of 1.33.4 has and that of 1.31.4 lacks. 1.32 is unconfirmed.
    affects: [{ from: '1.28', before: '1.33' }],
  },
  {
    mechanism: 'removed-pod-started-again',
    title: 'A removed static pod is started once more, and then killed with no grace',
    upstream: upstream(102344),
    invariants: ['grace-period-honoured'],
    // One of the races that the pod workers of 1.22 ended. Seen once on 1.20.3.
    affects: [{ before: '1.22' }],
  },
  {
    mechanism: 'static-pod-replaced-without-waiting',
    title: 'An edited static pod starts while the old one is still stopping',
    upstream: upstream(97722),
    invariants: ['single-pod-instance'],
    // Fixed by #98103, and picked for 1.19 as #98317 (by date). Lost with the pod workers of 1.22, and fixed again by
    // #104743, picked as #106394 (by date).
    affects: [{ before: '1.19.8' }, { from: '1.20', before: '1.20.3' }, { from: '1.22', before: '1.22.5' }],
    proofs: [{ scenario: 'endings/static-pod-edited', red: '1.20.1', green: '1.20.3' }],
  },
  {
    mechanism: 'succeeded-pod-gets-sandbox',
    title: 'A pod under OnFailure is given a new sandbox after its containers have succeeded',
    upstream: upstream(92614),
    invariants: ['ended-stays-ended'],
    // Fixed by that: release notes of 1.20.0. No backport found.
    affects: [{ before: '1.20' }],
  },
  {
    mechanism: 'probes-outlast-delete',
    title: "A deleted pod's liveness probe runs on, and reports its exit as a failure",
    upstream: upstream(107473),
    invariants: ['clean-delete-is-quiet'],
    // #98571 meant to end this in 1.21, but read a stale copy of the pod. The pod workers of 1.22 stop the probes.
    affects: [{ before: '1.22' }],
  },
  {
    mechanism: 'sidecar-probes-outlast-delete',
    title: "A sidecar's liveness probe runs on while its pod is deleted",
    upstream: upstream(141766),
    invariants: ['clean-delete-is-quiet'],
    // Fixed by that, which was opened in September 2026. Its release is unconfirmed.
    affects: [{ from: '1.28', before: '1.38' }],
  },
  {
    mechanism: 'hook-scheme-ignored',
    title: 'A preStop hook that asks for HTTPS is sent as plain HTTP',
    upstream: upstream(68940),
    invariants: ['grace-period-honoured'],
    // Fixed by #86139: release notes of 1.26.0.
    affects: [{ before: '1.26' }],
  },
  {
    mechanism: 'rotated-logs-not-removed',
    title: "A removed container's rotated logs stay until its pod goes",
    upstream: upstream(90334),
    invariants: ['nothing-outlives-pod'],
    // Fixed by #93333, which was opened in July 2020. Its release is unconfirmed.
    affects: [{ before: '1.20' }],
  },
  {
    mechanism: 'last-admitted-pod-keeps-cpus',
    title: 'The last pod that a node admitted keeps its exclusive CPUs after its end',
    upstream: upstream(107074),
    invariants: ['nothing-outlives-pod', 'finished-means-stopped'],
    // Came with #103979. No fix found: the issue is open.
    affects: [{ from: '1.22' }],
  },
];
