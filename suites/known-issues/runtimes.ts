// The container runtimes' bugs. Their ranges are read from each tagged release's source.
import type { KnownIssue } from '../../harness/judging/judge/known-issue.ts';
import { EVERY_RELEASE } from './upstream.ts';

export const RUNTIME_ISSUES: readonly KnownIssue[] = [
  {
    mechanism: 'failed-cni-undo-ignored',
    title: 'An address leaks when CNI ADD fails half way, and so does the DEL that undoes it',
    upstream: 'https://github.com/containerd/containerd/issues/12130',
    invariants: ['nothing-outlives-pod'],
    affects: EVERY_RELEASE,
    // Since it lets go of a sandbox whose `CNIResult` is nil. No fix as of 2.3.4.
    runtime: { name: 'containerd', affects: [{ from: '1.6.37', before: '1.7' }, { from: '1.7.23' }] },
    // Built nodes have containerd 2 on the first, and 1.6.20 on the second.
    proofs: [{ scenario: 'runtime/cni-undo-fails', red: '1.34.3', green: '1.25.3' }],
  },
  {
    mechanism: 'sandbox-exit-leaks-shim',
    title: "A pod's shim runs for good if its sandbox dies before its containers, or with them",
    upstream: 'https://github.com/containerd/containerd/issues/10421',
    invariants: ['nothing-outlives-pod'],
    affects: EVERY_RELEASE,
    // Since the delete of a container in a sandbox leaves the shim's shutdown to the sandbox. Start unconfirmed.
    // containerd#13958 fixes it, in no release that was read.
    runtime: { name: 'containerd', affects: [{ from: '2.0' }] },
    proofs: [{ scenario: 'runtime/sandbox-killed', red: '1.34.3', green: '1.23.5' }],
  },
  {
    mechanism: 'restart-discards-exit',
    title: 'A container that ends while containerd is down is given the exit code 255, whatever its own',
    upstream: 'https://github.com/containerd/containerd/pull/6866',
    invariants: ['runtime-follows-cri'],
    affects: EVERY_RELEASE,
    // Since `loadShims` cleans up each task that has no process. No fix as of 2.3.4.
    runtime: { name: 'containerd', affects: [{ from: '1.7' }] },
    // Built nodes have containerd 2 on the first, and 1.6.20 on the second.
    proofs: [{ scenario: 'runtime/exit-while-down', red: '1.34.3', green: '1.25.3' }],
  },
  {
    mechanism: 'runtime-misses-oom-kill',
    title: 'A container that the OOM killer ends is sometimes shown with the reason Error',
    upstream: 'https://github.com/containerd/containerd/issues/8180',
    invariants: ['status-tells-truth'],
    affects: EVERY_RELEASE,
    // It is a race, which no scenario forces and no run has met. Later releases listen sooner. End unconfirmed.
    runtime: { name: 'containerd' },
  },
  {
    mechanism: 'failed-cni-del-not-retried',
    title: 'An address leaks when CNI DEL fails once',
    upstream: 'https://github.com/cri-o/cri-o/pull/9301',
    invariants: ['nothing-outlives-pod'],
    affects: EVERY_RELEASE,
    // Since `networkStop` marks the network as stopped after a failure. No fix as of 1.36.3. Start unconfirmed: some
    // earlier patches give up in other ways. `runtime/cni-del-fails` shows it, but no stock node has CRI-O to prove it on.
    runtime: { name: 'cri-o', affects: [{ from: '1.32.8', before: '1.33' }, { from: '1.33.4' }] },
  },
  {
    mechanism: 'late-conmon-loses-exit',
    title: 'A container that exits at once is sometimes given the exit code 255, whatever its own',
    upstream: 'https://github.com/cri-o/cri-o/issues/9840',
    invariants: ['runtime-follows-cri'],
    affects: EVERY_RELEASE,
    // Until `UpdateContainerStatus` calls `waitForExitFile`. It is a race, which no scenario forces. Start unconfirmed.
    runtime: {
      name: 'cri-o',
      affects: [
        { from: '1.17', before: '1.33.13' },
        { from: '1.34', before: '1.34.9' },
        { from: '1.35', before: '1.35.3' },
      ],
    },
  },
  {
    mechanism: 'conmon-leaves-link',
    title: "conmon before 2.1.7, as Debian 12's is, leaves a link in /run/crio for every container",
    upstream: 'https://github.com/containers/conmon/pull/384',
    invariants: ['nothing-outlives-pod'],
    affects: EVERY_RELEASE,
    // No history has conmon's version. A later one leaves the link only if it is killed, which passes for this only
    // if that befalls every container of the pod.
    runtime: { name: 'cri-o' },
  },
];
