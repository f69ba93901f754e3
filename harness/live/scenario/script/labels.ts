/** On every namespace and PersistentVolume that the harness makes. */
export const OURS = { 'app.kubernetes.io/managed-by': 'kube-teardown' };
