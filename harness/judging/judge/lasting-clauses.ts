// What can be judged of a cluster that the harness did not make. A clause that is in neither table is judged only if
// every source that it needs is there, and the clocks of its nodes are well known.
import type { InvariantId } from '../invariants/all.ts';
import type { Source } from '../invariants/invariant.ts';

/**
 * Each is a state that the kernel and the API show for as long as it lasts. A call could excuse it for a while but not
 * disprove it, and no order of two events makes it, so it is judged once it has outlasted both kinds of doubt.
 */
export const LASTING: Partial<Record<InvariantId, readonly string[] | 'all'>> = {
  'rwo-single-mount': ['mounted'],
  'in-use-covers-mounts': ['released', 'unlisted'],
  'no-unmount-under-container': ['unmounted', 'folder-removed', 'started-without'],
  'grace-period-honoured': ['overran'],
  'status-tells-truth': ['shown-running', 'shown-ended', 'false-success'],
  'finished-means-stopped': ['still-running', 'never-stopped', 'not-released', 'never-finished'],
  'pod-leaves-terminating': 'all',
  'namespace-leaves-terminating': 'all',
  'attachment-tells-truth': ['listed-but-detached', 'relisted-but-detached', 'unlisted-in-use', 'left-attached'],
  'volume-moves': 'all',
  // Only a call says whose a sandbox is once its processes have gone, as a finished Job's have.
  'nothing-outlives-pod': ['pod', 'volume', 'in-use'],
};

/** What these clauses need besides, which every cluster of the harness's own has. */
export const ALSO_NEEDED: Partial<Record<InvariantId, { source: Source; clauses: readonly string[] }>> = {
  // An upgrade, or a new node, does these on purpose.
  'daemons-stay-up': {
    source: 'fault',
    clauses: ['kube-apiserver', 'kube-controller-manager', 'kube-scheduler', 'etcd', 'not-ready'],
  },
  // Only a call shows that the older instance is being stopped.
  'single-pod-instance': { source: 'call', clauses: ['static'] },
};
