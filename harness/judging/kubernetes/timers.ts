// Kubernetes' own timers, in milliseconds. Every deadline is a sum of these; paths are in kubernetes/kubernetes.

export const SECOND = 1000;

/** minimumGracePeriodInSeconds in pkg/kubelet/kuberuntime. It is also the one extension that a preStop hook gets. */
export const MINIMUM_GRACE = 2 * SECOND;
/** backOffPeriod in pkg/kubelet/kubelet.go is 10 s, and the pod workers add up to half as much in jitter. */
export const POD_WORKER_RETRY = 15 * SECOND;
/** SyncFrequency is a minute, with the same jitter. A missing mirror pod is made again at the next sync. */
export const POD_RESYNC = 90 * SECOND;
/** syncPeriod in pkg/kubelet/status, and NodeStatusUpdateFrequency. */
export const STATUS_PERIOD = 10 * SECOND;
/** nodeStatusReportFrequency, for a status that has not changed, is 5 minutes, and calculateDelay adds up to half as much. */
export const NODE_STATUS_REPORT = 450 * SECOND;
/** FileCheckFrequency: the kubelet reads its static pods' folder this often, besides watching it. */
export const FILE_CHECK = 20 * SECOND;
/** evictionMonitoringPeriod in pkg/kubelet/kubelet.go. */
export const EVICTION_CHECK = 10 * SECOND;
/** podCleanupTimeout in pkg/kubelet/eviction: after an eviction, the next check waits this long for the pod to be gone. */
export const EVICTION_CLEAN_UP = 30 * SECOND;
/** volumeStatsAggPeriod is a minute, with as much again in jitter. cAdvisor measures a writable layer no less often. */
export const DISK_STATISTICS = 120 * SECOND;
/** Twice maxHousekeepingInterval in pkg/kubelet/cadvisor: by then a new container is in the kubelet's statistics. */
export const FIRST_STATISTICS = 30 * SECOND;
/** killPodNow in pkg/kubelet/pod_workers.go waits this long for a pod that it evicts or preempts. */
export const killTimeout = (graceMs: number): number => Math.max(1.5 * graceMs, 10 * SECOND);
/** csiTimeout in pkg/volume/csi, which is also how long the controller waits for an attach. */
export const CSI_TIMEOUT = 120 * SECOND;
/** housekeepingPeriod in pkg/kubelet/kubelet.go. */
export const HOUSEKEEPING = 2 * SECOND;
/** genericPlegRelistPeriod in pkg/kubelet/kubelet.go. */
export const RELIST = 1 * SECOND;
/** The longest pause of the kubelet's sync loop while the runtime is unhealthy, and the period of its health check. */
export const RUNTIME_CHECK = 5 * SECOND;
/** ContainerGCPeriod in pkg/kubelet/kubelet.go. */
export const CONTAINER_COLLECTION = 60 * SECOND;
/** How long runc's systemd driver waits for a unit, such as a pod's slice, to stop. */
export const SLICE_REMOVAL = 30 * SECOND;
/** maxDurationBeforeRetry in pkg/util/goroutinemap/exponentialbackoff. */
export const VOLUME_BACKOFF = 122 * SECOND;
/** csiTimeout in pkg/volume/csi. */
export const CSI_CALL_TIMEOUT = 120 * SECOND;
/** podAttachAndMountTimeout in pkg/kubelet/volumemanager. */
export const MOUNT_WAIT = 123 * SECOND;
/** ReconcilerMaxWaitForUnmountDuration in pkg/controller/volume/attachdetach. */
export const FORCE_DETACH = 360 * SECOND;
/** namespaceDeletionGracePeriod in pkg/controller/namespace. */
export const NAMESPACE_DELAY = 5 * SECOND;
/** The cap of that controller's rate limiter. */
export const NAMESPACE_BACKOFF = 60 * SECOND;
/** gcCheckPeriod in pkg/controller/podgc. */
export const POD_COLLECTION = 20 * SECOND;
/** client-go notices a dead HTTP/2 connection after 30 + 15 s, and a reflector then backs off for up to 60 s. */
export const WATCH_RECOVERY = 105 * SECOND;
/** The API server's default --request-timeout. */
export const REQUEST_TIMEOUT = 60 * SECOND;
/** quarantineTime in pkg/controller/podgc: how long a node must be missing before its pods are collected. */
export const NODE_QUARANTINE = 40 * SECOND;
/** --node-monitor-period. */
export const NODE_MONITOR_PERIOD = 5 * SECOND;
/** --node-eviction-rate is 0.1: a zone's nodes get their NoExecute taints this far apart. */
export const NODE_TAINT_PERIOD = 10 * SECOND;
/** --pvclaimbinder-sync-period. */
export const CLAIM_RESYNC = 15 * SECOND;
/** The attach-detach controller's --attach-detach-reconcile-sync-period, and the period of its search for gone pods. */
export const ATTACH_RESYNC = 60 * SECOND;
/** How often the garbage collector looks for new kinds, in cmd/kube-controller-manager. It may pause for as long. */
export const COLLECTOR_RESYNC = 30 * SECOND;
/** MaxJobBackOff in pkg/controller/job, while a pod's failure put off the Job's whole sync. */
export const JOB_BACKOFF = 360 * SECOND;
/** A Job's wait after a failed pod, which doubles with each failure in a row up to the second. In pkg/controller/job. */
export const FIRST_POD_BACKOFF = 10 * SECOND;
export const LONGEST_POD_BACKOFF = 600 * SECOND;
/** How often the CronJob controller looked before 1.21. */
export const CRON_JOB_POLL = 10 * SECOND;
/** --resource-quota-sync-period. */
export const QUOTA_RESYNC = 300 * SECOND;
/** --kube-api-qps is 20 for each controller, and ending a pod takes up to two requests. */
export const CONTROLLER_TIME_PER_POD = 100;
/** The back-off before a container's restart doubles from the first to the longest: MaxContainerBackOff in pkg/kubelet. */
export const FIRST_RESTART_DELAY = 10 * SECOND;
export const LONGEST_RESTART_DELAY = 300 * SECOND;
/** stalePodDisruptionTimeout in pkg/controller/disruption. */
export const STALE_DISRUPTION = 120 * SECOND;
/** The defaults of external-attacher's --retry-interval-max, and of its leader election's lease and retry period. */
export const SIDECAR_BACKOFF = 300 * SECOND;
export const SIDECAR_ELECTION = (15 + 5) * SECOND;
/** --runtime-request-timeout, to which a StopContainer adds its grace. */
export const RUNTIME_REQUEST = 120 * SECOND;
/** containerd allows a task's delete 10 s, and its shim's shutdown and clean-up 8 s. This leaves room for one retry. */
export const SHIM_EXIT = 30 * SECOND;
/** Go closes a forgotten file at a garbage collection, and forces one this often (`forcegcperiod` in its runtime/proc.go). */
export const FORCED_GC = 120 * SECOND;
/** containerd's shim forces its own (`setRuntime` in its shim package), and leaves it to that to close a terminal. */
export const SHIM_GC = 30 * SECOND;
