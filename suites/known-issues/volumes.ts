// Bugs in releasing a volume, in cleaning a node, and in waiting for a hook. ../known-issues.ts explains the notes.
import type { KnownIssue } from '../../harness/judging/judge/known-issue.ts';
import { EVERY_RELEASE, upstream } from './upstream.ts';

export const VOLUME_ISSUES: KnownIssue[] = [
  {
    mechanism: 'uncertain-stage-taken-as-failed',
    title: 'A stage that timed out is never undone',
    upstream: upstream(82190),
    invariants: ['in-use-covers-mounts', 'rwo-single-mount', 'stage-before-publish', 'nothing-outlives-pod'],
    // Fixed by #82492, which the notes of 1.18 have. No backport found. Start unconfirmed.
    affects: [{ before: '1.18' }],
  },
  {
    mechanism: 'stage-skipped-for-mount-point',
    title: 'After a stage that mounted but failed, a volume is published without another',
    upstream: upstream(88759),
    invariants: ['stage-before-publish'],
    // Fixed by #88759, whose milestone is 1.20. No backport found. Start unconfirmed.
    affects: [{ before: '1.20' }],
    proofs: [{ scenario: 'volumes/stage-times-out', red: '1.18.2' }],
  },
  {
    mechanism: 'file-subpath-not-removed',
    title: "After a reboot, a subPath that was a file keeps its pod's folder for good",
    upstream: upstream(123052),
    invariants: ['nothing-outlives-pod'],
    // Fixed by #123052 (notes of 1.30.0); picked as #123239, #123240, #123241 (all by date). Start unconfirmed.
    affects: [{ before: '1.27.12' }, { from: '1.28', before: '1.28.8' }, { from: '1.29', before: '1.29.3' }],
    proofs: [{ scenario: 'volumes/file-subpath-after-reboot', red: '1.23.5', green: '1.29.4' }],
  },
  {
    mechanism: 'subpath-never-refreshed',
    title: 'A container cannot start again once the file of its subPath has been replaced',
    upstream: upstream(68211),
    invariants: ['no-unmount-under-container'],
    // Fixed by #89629 in 1.19; picked as #93272, #93273 (both by date). Start unconfirmed.
    affects: [{ before: '1.17.12' }, { from: '1.18', before: '1.18.9' }],
  },
  {
    mechanism: 'subpath-always-refreshed',
    title: 'An unchanged subPath is unmounted and mounted again whenever its container restarts',
    upstream: upstream(103836),
    invariants: ['no-unmount-under-container'],
    // Came with #89629 and its picks. Fixed by #105512 (notes of 1.23); picked as #106350, #106351, #106352 (all by date).
    affects: [
      { from: '1.17.12', before: '1.18' },
      { from: '1.18.9', before: '1.20.13' },
      { from: '1.21', before: '1.21.7' },
      { from: '1.22', before: '1.22.4' },
    ],
  },
  {
    mechanism: 'orphan-teardown-not-retried',
    title: "After a reboot, a CSI driver that starts late keeps a pod's folder for good",
    upstream: upstream(105536),
    invariants: ['nothing-outlives-pod'],
    // Fixed by #116134, which needs the new reconstruction: on from 1.28, and off again in 1.27's patches (#117752).
    // Start unconfirmed: #102576 stopped the clean-up from removing files, and was picked widely.
    affects: [{ before: '1.28' }],
    proofs: [{ scenario: 'volumes/driver-late-after-reboot', red: '1.23.5', green: '1.29.4' }],
  },
  {
    mechanism: 'unread-claim-unmounted',
    title: "A restarted kubelet that cannot read a claim unmounts a running pod's volume",
    upstream: upstream(120150),
    invariants: ['no-unmount-under-container'],
    // No fix: the issue is open, and #110682 was closed. Start unconfirmed.
    affects: EVERY_RELEASE,
    proofs: [{ scenario: 'volumes/claim-unread-after-restart', red: '1.34.3' }],
  },
  {
    mechanism: 'deleted-claim-unmounted',
    title: "A restarted kubelet unmounts a running pod's volume if its claim is being deleted",
    upstream: upstream(130335),
    invariants: ['no-unmount-under-container'],
    // Fixed by #130335 in 1.33; picked as #130684, #130685, #130686 (all by date). Start unconfirmed.
    affects: [{ before: '1.30.12' }, { from: '1.31', before: '1.31.8' }, { from: '1.32', before: '1.32.4' }],
    proofs: [{ scenario: 'volumes/claim-deleted-kubelet-restart', red: '1.29.4', green: '1.34.3' }],
  },
  {
    mechanism: 'stop-waits-for-poststart',
    title: 'A deleted pod is not stopped until its postStart hook ends',
    upstream: upstream(116032),
    invariants: ['grace-period-honoured', 'pod-leaves-terminating', 'namespace-leaves-terminating'],
    // No fix: the issue is open. Start unconfirmed.
    affects: EVERY_RELEASE,
    proofs: [{ scenario: 'termination/hanging-poststart', red: '1.34.3' }],
  },
  {
    mechanism: 'prestop-sleep-outlasts-container',
    title: 'A preStop sleep keeps a pod Terminating after its container has exited',
    upstream: upstream(134338),
    invariants: ['pod-leaves-terminating', 'status-tells-truth', 'namespace-leaves-terminating'],
    // No fix: #141484 proposes one. The action came with 1.29, behind a gate that is on from 1.30.
    affects: [{ from: '1.29' }],
    proofs: [{ scenario: 'termination/exit-during-prestop-sleep', red: '1.34.3' }],
  },
];
