// Bugs in what a pod's status says. The words of the comments are those of ../known-issues.ts.
import type { KnownIssue } from '../../harness/judging/judge/known-issue.ts';
import { EVERY_RELEASE, upstream } from './upstream.ts';

export const STATUS_ISSUES: KnownIssue[] = [
  {
    mechanism: 'status-waits-for-sibling-stop',
    title: 'A dead container is shown as running and ready until the rest of its pod has stopped',
    upstream: upstream(128820),
    invariants: ['status-tells-truth'],
    // No fix: the issue is open, as is #106896. #88406 is an earlier report. Start unconfirmed.
    affects: EVERY_RELEASE,
    proofs: [{ scenario: 'status/dead-container-while-sibling-stops', red: '1.34.3' }],
  },
  {
    mechanism: 'exit-zero-hides-eviction',
    title: 'A pod that the kubelet ends is Succeeded, with no reason, if it exits 0',
    upstream: upstream(141483),
    invariants: ['ending-is-reported'],
    // No fix: the issue is open, and the thread of #120182 defends the phase. Start unconfirmed: taken to be #102344.
    affects: [{ from: '1.22' }],
    proofs: [{ scenario: 'status/evicted-pod-exits-zero', red: '1.34.3' }],
  },
  {
    mechanism: 'created-container-blocks-new-sandbox',
    title: 'A pod that is never restarted stays Pending if it loses its sandbox between create and start',
    upstream: upstream(118321),
    invariants: ['pod-runs-or-ends'],
    // No fix, though the issue is closed: #141948 proposes one. Start unconfirmed.
    affects: EVERY_RELEASE,
    proofs: [{ scenario: 'status/sandbox-lost-before-start', red: '1.34.3' }],
  },
  {
    mechanism: 'kubelet-restart-resets-readiness',
    title: 'A Ready pod with a probe is not Ready for a while after the kubelet restarts',
    upstream: upstream(100277),
    invariants: ['readiness-tells-truth'],
    // Fixed by KEP-4781 in 1.35, which was not run. #78733 reports the same on 1.10.
    affects: [{ before: '1.35' }],
    proofs: [{ scenario: 'status/ready-across-kubelet-restart', red: '1.34.3' }],
  },
  {
    mechanism: 'terminal-phase-before-stop',
    title: 'A pod is shown as finished before it has stopped, and its successor is refused with OutOfcpu',
    upstream: upstream(106884),
    invariants: ['finished-means-stopped', 'pod-runs-or-ends'],
    // Fixed by #108366; picked as #108749 (1.22.9, by date) and #108723 (1.23.6). The refusal came with 1.22.
    affects: [{ before: '1.22.9' }, { from: '1.23', before: '1.23.6' }],
    proofs: [{ scenario: 'status/finished-before-stopped', red: '1.23.5', green: '1.23.6' }],
  },
  {
    mechanism: 'failed-init-terminates-the-rest',
    title: 'After an init container fails, containers that never ran are shown as terminated',
    upstream: upstream(108733),
    invariants: ['status-tells-truth'],
    // Fixed by #108366, with the same picks. Start unconfirmed: taken to be #102344.
    affects: [
      { from: '1.22', before: '1.22.9' },
      { from: '1.23', before: '1.23.6' },
    ],
  },
  {
    mechanism: 'failed-pod-not-reported-on',
    title: 'A pod that is past its deadline shows its killed containers as running for good',
    upstream: upstream(88611),
    invariants: ['status-tells-truth'],
    // The thread of #105358 dates the reporting of such containers to #102344, in 1.22. Start unconfirmed.
    affects: [{ before: '1.22' }],
  },
  {
    mechanism: 'evicted-container-removed-unreported',
    title: "An evicted pod's container is removed before its exit is reported, and shown as ContainerStatusUnknown",
    upstream: upstream(122160),
    invariants: ['status-tells-truth'],
    // No fix: the issue is open, and #141857 was not merged. Start unconfirmed.
    affects: EVERY_RELEASE,
  },
  {
    mechanism: 'deleted-container-removed-unreported',
    title: "A deleted pod's container is removed before its exit is reported, and shown with exit code 137",
    upstream: upstream(104107),
    invariants: ['status-tells-truth'],
    // No fix: the issue is open. The made-up code came with #95364, and the report dates it to 1.20.
    affects: EVERY_RELEASE,
  },
  {
    mechanism: 'kubelet-restart-presumes-readiness',
    title: 'A pod whose probe fails is Ready for a moment after the kubelet restarts',
    upstream: upstream(135795),
    invariants: ['readiness-tells-truth'],
    // No fix found, though the issue is closed. Start unconfirmed.
    affects: EVERY_RELEASE,
  },
  {
    mechanism: 'probes-stop-when-kubelet-ends-pod',
    title: 'A pod that the kubelet evicts or shuts down is no longer probed, and stays Ready while it stops',
    upstream: upstream(105780),
    invariants: ['readiness-tells-truth'],
    // No fix: the issue is open. Start unconfirmed.
    affects: EVERY_RELEASE,
  },
  {
    mechanism: 'probes-stop-on-delete',
    title: 'A deleted pod is no longer probed, and stays Ready while it stops',
    upstream: upstream(110309),
    invariants: ['readiness-tells-truth'],
    // Came with 1.22. Fixed by #110191, and picked by date. It is back in 1.35 alone, as #140881: no patch was found.
    affects: [
      { from: '1.22', before: '1.22.11' },
      { from: '1.23', before: '1.23.8' },
      { from: '1.24', before: '1.24.2' },
      { from: '1.35', before: '1.36' },
    ],
  },
  {
    mechanism: 'ended-pod-stays-ready',
    title: 'A pod that the kubelet has failed is still Ready',
    upstream: upstream(108594),
    invariants: ['readiness-tells-truth'],
    // Fixed by #110256; picked as #110481, #110480 and #110479 (all by date). Start unconfirmed.
    affects: [{ before: '1.22.11' }, { from: '1.23', before: '1.23.8' }, { from: '1.24', before: '1.24.2' }],
  },
  {
    mechanism: 'unready-node-then-lost',
    title: 'Pods stay Ready on a node that was already not Ready when it became unreachable',
    upstream: upstream(125331),
    component: 'control-plane',
    invariants: ['readiness-tells-truth'],
    // No fix found, though the issue is closed. Start unconfirmed.
    affects: EVERY_RELEASE,
  },
  {
    mechanism: 'phase-ignores-init-rerun',
    title: 'A pod that has lost its sandbox is Running, not Pending, while its init containers run again',
    upstream: upstream(126650),
    invariants: ['status-tells-truth'],
    // Came with sidecars. Fixed by #126653: release notes of 1.32.0. No backport found.
    affects: [{ from: '1.28', before: '1.32' }],
  },
  {
    mechanism: 'phase-ignores-sidecar-rerun',
    title: 'A pod that has lost its sandbox is Running, not Pending, while its sidecars start again',
    upstream: upstream(127793),
    invariants: ['status-tells-truth'],
    // Fixed by #128516: release notes of 1.33.0. No backport found.
    affects: [{ from: '1.28', before: '1.33' }],
  },
  {
    mechanism: 'stopped-sandbox-hides-address',
    title: 'A pod that finishes has no podIP for a moment',
    upstream: upstream(125370),
    invariants: ['status-tells-truth'],
    // Fixed by #125404: release notes of 1.30.4 and 1.31.0, and picked to 1.29 as #126116 (by date). Start unconfirmed.
    affects: [{ before: '1.29.8' }, { from: '1.30', before: '1.30.4' }],
  },
  {
    mechanism: 'refusal-drops-qos-class',
    title: 'A pod that the kubelet refuses loses its qosClass',
    upstream: upstream(128083),
    invariants: ['status-tells-truth'],
    // Fixed by #128083: release notes of 1.32.0. No backport found. Start unconfirmed.
    affects: [{ before: '1.32' }],
  },
  {
    mechanism: 'created-container-skips-init',
    title: 'A new sandbox skips init containers if the last was lost between the creation and the start of a main one',
    upstream: upstream(140309),
    invariants: ['pod-runs-or-ends'],
    // #138514 is its fix, whose release is unconfirmed, as is the start.
    affects: [{ from: '1.28' }],
  },
];
