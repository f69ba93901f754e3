// The taints that Kubernetes gives a meaning to.

/** An administrator's word that the node is off. */
export const OUT_OF_SERVICE = 'node.kubernetes.io/out-of-service';
/** The node's kubelet says that it is not Ready. */
export const NOT_READY = 'node.kubernetes.io/not-ready';
/** The node's kubelet has stopped reporting. */
export const UNREACHABLE = 'node.kubernetes.io/unreachable';
/** The node lifecycle controller puts one of these on a node that is not Ready. */
export const UNREADY_TAINTS = [NOT_READY, UNREACHABLE];
