// What the history keeps of API objects: the fields that a promise or an explanation needs, and never Secret data.
import { z } from 'zod';
import { ownerReference } from './objects.ts';

const strings = z.array(z.string());

const flag = z.literal(true).optional();
const amounts = z.record(z.string(), z.number()).optional();

/** In seconds. `grace` is the probe's own terminationGracePeriodSeconds. */
const probe = z
  .object({
    initialDelay: z.number(),
    period: z.number(),
    timeout: z.number(),
    failureThreshold: z.number(),
    successThreshold: z.number().optional(),
    /** The `commandDigest` of one that runs a command, unless the kubelet expands variables in it. */
    command: z.string().optional(),
    grace: z.number().optional(),
  })
  .optional();

const container = z.object({
  name: z.string(),
  /** A sidecar is an init container with `restartPolicy: Always`. Listed in the order of the spec, init containers first. */
  role: z.enum(['init', 'sidecar', 'main']),
  preStop: z.boolean().optional(),
  /** What that hook does. A number is the seconds that it sleeps. */
  preStopAction: z.union([z.enum(['exec', 'httpGet', 'tcpSocket']), z.number()]).optional(),
  /** Its scheme is HTTPS. */
  preStopEncrypted: flag,
  postStart: flag,
  /** Its limits on ephemeral storage and memory, in bytes. */
  storageLimit: z.number().optional(),
  memoryLimit: z.number().optional(),
  probes: z.object({ startup: probe, liveness: probe, readiness: probe }).optional(),
  /** Its own restart policy, if it is no sidecar and has one. With `restartRules` its exit code can overrule that. */
  restartPolicy: z.string().optional(),
  restartRules: flag,
  /** Those rules. Each restarts it after one of its exit codes or, with `except`, after any other. */
  restartsOn: z.array(z.object({ exitCodes: z.array(z.number()), except: flag })).optional(),
  /** One of those rules restarts all of the pod's containers. */
  restartsAll: flag,
  /** A digest of the fields whose change restarts it: its image, and the resources whose resize policy says so. */
  revision: z.string().optional(),
  /** Absent until the kubelet has reported on the container. */
  state: z.enum(['waiting', 'running', 'terminated']).optional(),
  /** The runtime's id, shortened by `shortId`. */
  id: z.string().optional(),
  exitCode: z.number().optional(),
  reason: z.string().optional(),
  /** It is terminated with a message, whose text may be secret. */
  hasMessage: flag,
  /** This and `restartCount` come with `state`, in records that have a `revision`. */
  ready: z.boolean().optional(),
  restartCount: z.number().optional(),
  /** It runs, and has passed any startup probe. */
  started: flag,
  /** Of the run that `state` is about, in seconds since 1970 by its node's clock. */
  startedAt: z.number().optional(),
  finishedAt: z.number().optional(),
  /** How its previous run ended. */
  lastState: z
    .object({
      id: z.string().optional(),
      exitCode: z.number(),
      reason: z.string().optional(),
      hasMessage: flag,
      finishedAt: z.number().optional(),
    })
    .optional(),
});

export const podRecord = z.object({
  uid: z.string(),
  namespace: z.string(),
  name: z.string(),
  node: z.string().optional(),
  phase: z.string(),
  reason: z.string().optional(),
  /** The status' message, which says what an eviction was for. */
  message: z.string().optional(),
  /** The kubelet has taken it on, and given it a startTime. */
  started: flag,
  /** That time, in seconds since 1970. */
  startTime: z.number().optional(),
  /** Its Ready, ContainersReady and PodReadyToStartContainers conditions, once it has them. */
  ready: z.boolean().optional(),
  containersReady: z.boolean().optional(),
  sandboxReady: z.boolean().optional(),
  readinessGates: flag,
  hostNetwork: flag,
  /** Its status has a podIP. */
  hasAddress: flag,
  /** And a hostIP. */
  hasHostAddress: flag,
  qosClass: z.string().optional(),
  /** From 1.33: it rises with each change of the spec. */
  generation: z.number().optional(),
  /** The kubelet has put off or refused a resize. */
  resizePending: z.boolean().optional(),
  /** At least what it requests: cores of `cpu`, and bytes of `memory` and `ephemeral-storage`. */
  requests: amounts,
  /** And at most what it requests. */
  leastRequests: amounts,
  /** It also requests what those leave out, such as huge pages or a device. */
  requestsOthers: flag,
  /** To the default scheduler, only those amounts can keep it from sharing a node with another such pod. */
  needsOnlyRoom: flag,
  /** The reason of its DisruptionTarget condition, while that is True. */
  disruption: z.string().optional(),
  priority: z.number().optional(),
  activeDeadlineSeconds: z.number().optional(),
  /** It limits its ephemeral storage, or the size of an emptyDir. */
  limitsStorage: flag,
  /** Those of its emptyDirs, in bytes, by name. */
  sizeLimits: amounts,
  /** Those that cover NoExecute taints. With no `key` it is every key, and with no `value` every value. */
  tolerations: z
    .array(z.object({ key: z.string().optional(), value: z.string().optional(), seconds: z.number().optional() }))
    .optional(),
  /** The spec's terminationGracePeriodSeconds. */
  grace: z.number(),
  /** deletionGracePeriodSeconds: present exactly when the pod has a deletionTimestamp. */
  deletionGrace: z.number().optional(),
  /** In seconds since 1970, by the API server's clock. */
  deletionTimestamp: z.number().optional(),
  finalizers: strings.optional(),
  /** The controlling owner. */
  owner: z.object({ kind: z.string(), name: z.string(), uid: z.string().optional() }).optional(),
  owners: z.array(ownerReference).optional(),
  /** Keys and values are digests. */
  labels: z.record(z.string(), z.string()).optional(),
  /** Its index in an Indexed Job. */
  completionIndex: z.number().optional(),
  /** On a mirror pod: the uid under which the node runs the static pod. */
  mirrorOf: z.string().optional(),
  /** Names of the PersistentVolumeClaims that it declares. */
  claims: strings.optional(),
  /** Those of them that no container uses, which the kubelet does not mount. */
  unusedClaims: strings.optional(),
  restartPolicy: z.string(),
  containers: z.array(container),
  /** Those that the kubelet has reported on. */
  ephemeralContainers: z.array(container.pick({ name: true, state: true, id: true, exitCode: true })).optional(),
});

export const namespaceRecord = z.object({
  uid: z.string(),
  name: z.string(),
  terminating: z.boolean(),
  finalizers: strings.optional(),
  /** Keys and values are digests. */
  labels: z.record(z.string(), z.string()).optional(),
  /** The conditions whose status is True. */
  conditions: z.array(z.object({ type: z.string(), message: z.string() })).optional(),
});

export const nodeRecord = z.object({
  uid: z.string(),
  name: z.string(),
  ready: z.boolean(),
  kubelet: z.string(),
  unschedulable: z.boolean().optional(),
  /** By its label, the node lifecycle controller does not count it in its zone's health. */
  excludedFromDisruption: flag,
  /** In the units of a pod's `requests`, and `pods`. */
  allocatable: amounts,
  /** Taint keys. */
  taints: strings,
  /** Those of them with the effect NoExecute. */
  noExecute: z.array(z.object({ key: z.string(), value: z.string() })).optional(),
  /** Unique volume names, as in `volumeRecord.uniqueName`. */
  inUse: strings,
  attached: strings,
});

export const volumeRecord = z.object({
  uid: z.string(),
  name: z.string(),
  accessModes: strings,
  block: z.boolean().optional(),
  /** `fc`, `csi`, `hostPath` and so on: the key of the source in the spec. */
  plugin: z.string(),
  /** Its name in a node's volumesInUse and volumesAttached, for the plugins whose scheme is known. */
  uniqueName: z.string().optional(),
  /** The claim it is bound or reserved to, as `namespace/name`. */
  claim: z.string().optional(),
  claimUid: z.string().optional(),
  /** A provisioner made it, and its reclaim policy is Delete. */
  deletesStorage: flag,
  reclaimPolicy: z.string().optional(),
  phase: z.string().optional(),
  terminating: flag,
  finalizers: strings.optional(),
});

export const attachmentRecord = z.object({
  uid: z.string(),
  name: z.string(),
  attacher: z.string(),
  volume: z.string(),
  node: z.string(),
  attached: z.boolean(),
  /** The attacher has reported an attachError. */
  failed: flag,
  /** And a detachError. */
  detachFailed: flag,
  terminating: z.boolean(),
});

export type PodRecord = z.infer<typeof podRecord>;
export type ContainerRecord = z.infer<typeof container>;
export type NamespaceRecord = z.infer<typeof namespaceRecord>;
export type NodeRecord = z.infer<typeof nodeRecord>;
export type VolumeRecord = z.infer<typeof volumeRecord>;
export type AttachmentRecord = z.infer<typeof attachmentRecord>;
