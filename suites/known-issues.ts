// Kubernetes' own bugs, by the mechanism that the checker sees. `kube-teardown track-record` runs the proofs.
import { UNREPORTED, type KnownIssue } from '../harness/judging/judge/known-issue.ts';
import { RUNTIME_ISSUES } from './known-issues/runtimes.ts';
import { STATUS_ISSUES } from './known-issues/status.ts';
import { ENDING_ISSUES } from './known-issues/endings.ts';
import { CONTROL_PLANE_ISSUES } from './known-issues/control-plane.ts';
import { VOLUME_ISSUES } from './known-issues/volumes.ts';
import { EVERY_RELEASE, upstream } from './known-issues/upstream.ts';

const FORGOTTEN_MOUNT: KnownIssue['invariants'] = [
  'in-use-covers-mounts',
  'rwo-single-mount',
  'stage-before-publish',
  'nothing-outlives-pod',
];

// "Picked" is a backport. One with no release note is placed "by date": in the first patch tagged after its approval.
// Such backports are easy to miss, so "no backport found" does not prove that there is none.
export const KNOWN_ISSUES: readonly KnownIssue[] = [
  {
    mechanism: 'kubelet-restart-before-unstage',
    title: 'A kubelet restarted between unpublish and unstage releases a mounted volume',
    upstream: upstream(121937),
    invariants: FORGOTTEN_MOUNT,
    // No fix: #138454 proposes one behind an alpha gate. #85476 reports the same on 1.16. Start unconfirmed.
    affects: EVERY_RELEASE,
    proofs: [
      { scenario: 'volumes/busy-mount-kubelet-restart', red: '1.34.3' },
      { scenario: 'volumes/busy-csi-mount-kubelet-restart', red: '1.34.3' },
    ],
  },
  {
    mechanism: 'kubelet-restart-with-block-unlinked',
    title: 'A kubelet restarted while it publishes or unpublishes a raw block volume forgets it, and releases it',
    upstream: UNREPORTED,
    invariants: FORGOTTEN_MOUNT,
    // Found by the sweep. #121937 and #85476 are about a volume that is only staged. Start unconfirmed.
    affects: EVERY_RELEASE,
    proofs: [{ scenario: 'volumes/block-unpublish-kubelet-restart', red: '1.34.3' }],
  },
  {
    mechanism: 'failed-reconstruction',
    title: 'A volume that cannot be reconstructed is released while mounted',
    upstream: upstream(101791),
    invariants: [...FORGOTTEN_MOUNT, 'pod-leaves-terminating', 'namespace-leaves-terminating'],
    // No fix: the issue is open, and #138454 proposes one behind an alpha gate. Start unconfirmed.
    affects: EVERY_RELEASE,
    proofs: [{ scenario: 'volumes/failed-reconstruction', red: '1.34.3' }],
  },
  {
    mechanism: 'uncertain-stage-forgotten',
    title: 'A stage that may have happened is forgotten after a later error',
    upstream: upstream(135929),
    invariants: FORGOTTEN_MOUNT,
    // Fixed by #135930: release notes of 1.36.0. No backport found. Start unconfirmed.
    affects: [{ before: '1.36' }],
    proofs: [{ scenario: 'volumes/uncertain-stage', red: '1.34.3' }],
  },
  {
    mechanism: 'uncertain-publish-forgotten',
    title: 'A publish that may have happened is forgotten after a later error',
    upstream: UNREPORTED,
    invariants: FORGOTTEN_MOUNT,
    // Found by the search. #135929 is the same of a stage. Whether its fix in 1.36 covers this is unconfirmed, as is the start.
    affects: EVERY_RELEASE,
    proofs: [{ scenario: 'volumes/uncertain-publish', red: '1.34.3' }],
  },
  {
    mechanism: 'shortened-grace-ignored',
    title: 'A second delete with less grace does not hurry a stop',
    upstream: upstream(83916),
    invariants: ['grace-period-honoured'],
    // No fix: the issue is open. Start unconfirmed.
    affects: EVERY_RELEASE,
    proofs: [{ scenario: 'termination/shortened-grace', red: '1.34.3' }],
  },
  {
    mechanism: 'failed-stop-forfeits-grace',
    title: 'After one failed StopContainer the container is killed with its sandbox, unsignalled and with no grace',
    upstream: UNREPORTED,
    invariants: ['grace-period-honoured'],
    // Found by the sweep. Start unconfirmed.
    affects: EVERY_RELEASE,
    proofs: [
      { scenario: 'runtime/stop-fails-once', red: '1.34.3' },
      { scenario: 'runtime/restart-during-prestop', red: '1.34.3' },
    ],
  },
  {
    mechanism: 'sidecar-waits-after-failed-stop',
    title:
      "A sidecar is not signalled until its grace is spent if the main container's stop worked but answered an error",
    upstream: UNREPORTED,
    invariants: ['grace-period-honoured'],
    // Found by the sweep. The wait came with #120620: notes of 1.29.0.
    affects: [{ from: '1.29' }],
    proofs: [
      { scenario: 'runtime/sidecar-after-lost-answer', red: '1.34.3' },
      { scenario: 'runtime/restart-with-sidecar', red: '1.34.3' },
    ],
  },
  {
    mechanism: 'force-detach-from-unready-node',
    title: 'After six minutes a volume is taken from a node that is not Ready',
    upstream:
      'https://kubernetes.io/docs/concepts/cluster-administration/node-shutdown/#storage-force-detach-on-timeout',
    byDesign: true,
    component: 'control-plane',
    invariants: ['rwo-single-mount', 'stage-before-publish'],
    // No fix: the linked page documents it, and how to turn it off. Start unconfirmed.
    affects: EVERY_RELEASE,
    proofs: [{ scenario: 'volumes/force-delete-node-down', red: '1.34.3' }],
  },
  {
    mechanism: 'out-of-service-on-running-node',
    title: 'The out-of-service taint takes volumes from a node without checking that it is off',
    upstream: 'https://kubernetes.io/docs/concepts/cluster-administration/node-shutdown/#non-graceful-node-shutdown',
    byDesign: true,
    component: 'control-plane',
    invariants: ['rwo-single-mount', 'stage-before-publish'],
    // No fix: the linked page leaves that check to the user. Added by #108486: release notes of 1.24.0.
    affects: [{ from: '1.24' }],
  },
  {
    mechanism: 'discovery-failure-blocks-namespace',
    title: 'An unavailable APIService keeps every namespace Terminating',
    upstream: upstream(75788),
    byDesign: true,
    component: 'control-plane',
    invariants: ['namespace-leaves-terminating'],
    // No fix found, though the issue is closed. That it is by design, and its start, are unconfirmed.
    affects: EVERY_RELEASE,
    proofs: [{ scenario: 'namespaces/unavailable-apiservice', red: '1.34.3' }],
  },
  {
    mechanism: 'stopped-pod-not-found',
    title: 'A clean delete is logged as "Failed to delete pod"',
    upstream: upstream(102344),
    invariants: ['clean-delete-is-quiet'],
    // Fixed by #102344 (notes of 1.22.0): deletePod at its commit 3eadd1a lacks the error. Start unconfirmed.
    affects: [{ before: '1.22' }],
    proofs: [{ scenario: 'termination/clean-delete', red: '1.21.2', green: '1.23.5' }],
  },
  {
    mechanism: 'stop-not-found-taken-as-failure',
    title: 'NotFound from StopContainer is taken as a failure to stop',
    upstream: upstream(107670),
    invariants: ['clean-delete-is-quiet', 'nothing-outlives-pod'],
    // Fixed by #107670; picked as #108189 (notes of 1.22.8) and #108164 (notes of 1.23.5). Start unconfirmed.
    affects: [{ before: '1.22.8' }, { from: '1.23', before: '1.23.5' }],
    proofs: [{ scenario: 'runtime/stop-container-not-found', red: '1.22.4', green: '1.23.5' }],
  },
  {
    mechanism: 'status-not-found-blocks-removal',
    title: 'NotFound from ContainerStatus keeps a dead pod Terminating',
    upstream: upstream(107670),
    invariants: ['pod-leaves-terminating', 'status-tells-truth', 'namespace-leaves-terminating'],
    // Fixed by #107670; picked as #108189 (notes of 1.22.8) and #108164 (notes of 1.23.5). Start unconfirmed.
    affects: [{ before: '1.22.8' }, { from: '1.23', before: '1.23.5' }],
    proofs: [{ scenario: 'runtime/container-status-not-found', red: '1.22.4', green: '1.23.5' }],
  },
  {
    mechanism: 'sandbox-removal-blocks-removal',
    title: 'A sandbox that cannot be removed keeps its pod and namespace Terminating',
    upstream: upstream(97288),
    invariants: ['pod-leaves-terminating', 'namespace-leaves-terminating'],
    // Introduced by #92817: release notes of 1.20.0. Reverted by #97980: those of 1.20.3 and 1.21.0.
    affects: [{ from: '1.20', before: '1.20.3' }],
    proofs: [{ scenario: 'namespaces/sandbox-removal-fails', red: '1.20.1', green: '1.20.3' }],
  },
  {
    mechanism: 'force-detach-from-ready-node',
    title: 'After six minutes a volume is taken from a healthy node that still uses it',
    upstream: upstream(106710),
    component: 'control-plane',
    invariants: ['rwo-single-mount', 'stage-before-publish'],
    // Fixed by #110721 (notes of 1.25.0); picked as #114168 (1.24.9, by date). Start unconfirmed.
    affects: [{ before: '1.24.9' }],
    proofs: [{ scenario: 'volumes/busy-mount-force-detach', red: '1.24.3', green: '1.25.3' }],
  },
  {
    mechanism: 'deleted-unstarted-pod-exits-zero',
    title: 'A deleted pod that never started reports exit code 0',
    upstream: upstream(58711),
    invariants: ['status-tells-truth'],
    // Fixed by #88440 (notes of 1.18.0); picked as #93041 (notes of 1.17.10). Start unconfirmed.
    affects: [{ before: '1.17.10' }],
    proofs: [{ scenario: 'termination/deleted-pod-exit-code', red: '1.17.5', green: '1.18.2' }],
  },
  {
    mechanism: 'force-delete-keeps-pod-grace',
    title: 'A force-deleted pod runs on for its whole grace period',
    upstream: upstream(115819),
    invariants: ['grace-period-honoured'],
    // Fixed by #124063: release notes of 1.31.0. No backport found. The thread of #113717 dates it to 1.22.
    affects: [{ from: '1.22', before: '1.31' }],
    proofs: [{ scenario: 'termination/force-delete', red: '1.30.3', green: '1.31.4' }],
  },
  {
    mechanism: 'prestop-not-counted-in-grace',
    title: "A preStop hook's time is not taken off the grace period",
    upstream: upstream(115817),
    invariants: ['grace-period-honoured'],
    // Fixed by #115835: release notes of 1.28.0. No backport found. #117798 dates it to 1.22.
    affects: [{ from: '1.22', before: '1.28' }],
    proofs: [{ scenario: 'termination/hanging-prestop', red: '1.25.3', green: '1.29.4' }],
  },
  {
    mechanism: 'collection-delete-shares-grace',
    title: 'Deleting a namespace with a finished pod force-deletes the others',
    upstream: upstream(100101),
    component: 'control-plane',
    invariants: ['deletion-has-a-cause'],
    // Fixed by #100101: release notes of 1.22.0. No backport found. Start unconfirmed.
    affects: [{ before: '1.22' }],
    proofs: [{ scenario: 'namespaces/finished-pod-first', red: '1.21.2', green: '1.22.4' }],
  },
  {
    mechanism: 'sidecar-waits-for-unstarted-container',
    title: 'A sidecar is not signalled while a later container has never started',
    upstream: upstream(125880),
    invariants: ['grace-period-honoured'],
    // Fixed by #125935: notes of 1.31.0, 1.30.4 and 1.29.8. The wait came with #120620: notes of 1.29.0.
    affects: [
      { from: '1.29', before: '1.29.8' },
      { from: '1.30', before: '1.30.4' },
    ],
    proofs: [{ scenario: 'termination/unstarted-sidecar', red: '1.30.3', green: '1.31.4' }],
  },
  {
    mechanism: 'finished-pod-readmitted',
    title: 'A Succeeded pod turns Failed when the kubelet restarts',
    upstream: upstream(126341),
    invariants: ['status-tells-truth'],
    // Fixed by #126343: notes of 1.32.0, 1.31.1, 1.30.5, 1.29.9 and 1.28.14. Start unconfirmed: taken to be #102344.
    affects: [
      { from: '1.22', before: '1.28.14' },
      { from: '1.29', before: '1.29.9' },
      { from: '1.30', before: '1.30.5' },
      { from: '1.31', before: '1.31.1' },
    ],
    proofs: [{ scenario: 'termination/finished-pod-kubelet-restart', red: '1.30.3', green: '1.31.4' }],
  },
  {
    mechanism: 'force-deleted-stop-not-retried',
    title: 'A failed stop of a force-deleted pod is never tried again',
    upstream: upstream(113145),
    invariants: ['grace-period-honoured', 'nothing-outlives-pod'],
    // Fixed by #113145: release notes of 1.27.0. No backport found. Start unconfirmed: taken to be #102344.
    affects: [{ from: '1.22', before: '1.27' }],
    proofs: [{ scenario: 'runtime/force-delete-stop-fails', red: '1.25.3', green: '1.29.4' }],
  },
  {
    mechanism: 'terminating-pod-unmounted-after-restart',
    title: "A restarted kubelet unmounts a terminating pod's volume under its container",
    upstream: upstream(113979),
    invariants: ['no-unmount-under-container', 'rwo-single-mount'],
    // Fixed by #114326; picked as #114733, #114732, #114730 (all by date). Start inferred from #102344, per #103651.
    affects: [
      { from: '1.22', before: '1.24.10' },
      { from: '1.25', before: '1.25.6' },
      { from: '1.26', before: '1.26.1' },
    ],
    proofs: [{ scenario: 'volumes/deleted-while-kubelet-stopped', red: '1.25.3', green: '1.29.4' }],
  },
  {
    mechanism: 'publish-after-failed-unstage',
    title: 'After a failed unstage, a volume is published without being staged',
    upstream: upstream(100183),
    invariants: ['stage-before-publish'],
    // Fixed by #100183 (notes of 1.22.0); picked as #107014 (1.21.9, by date), but not into 1.20. Start unconfirmed.
    affects: [{ before: '1.21.9' }],
    proofs: [{ scenario: 'volumes/failed-unstage', red: '1.20.3', green: '1.22.4' }],
  },
  {
    mechanism: 'failed-remount-never-unmounted',
    title: 'A volume whose mount fails after a kubelet restart is never unmounted',
    upstream: upstream(110670),
    invariants: ['pod-leaves-terminating', 'namespace-leaves-terminating', 'nothing-outlives-pod'],
    // Fixed by #110670 (notes of 1.25.0); picked as #111636 (1.24.4, by date). Start unconfirmed.
    affects: [{ before: '1.24.4' }],
    proofs: [{ scenario: 'volumes/mount-fails-after-restart', red: '1.24.3', green: '1.25.3' }],
  },
  {
    mechanism: 'stop-waits-for-mount',
    title: 'A deleted pod is not stopped until its wait for a mount times out',
    upstream: upstream(100219),
    invariants: ['grace-period-honoured', 'pod-leaves-terminating', 'namespace-leaves-terminating'],
    // Fixed by #117412: release notes of 1.28.0. No backport found. Start unconfirmed.
    affects: [{ before: '1.28' }],
  },
  ...ENDING_ISSUES,
  ...CONTROL_PLANE_ISSUES,
  ...VOLUME_ISSUES,
  ...STATUS_ISSUES,
  ...RUNTIME_ISSUES,
];
