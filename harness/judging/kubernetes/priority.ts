/** SystemCriticalPriority in pkg/apis/scheduling: that of system-cluster-critical. */
export const CRITICAL_PRIORITY = 2_000_000_000;
