// What the history keeps of the objects that own, protect or surround pods: never their data or their pod templates.
import { z } from 'zod';

const strings = z.array(z.string());
const flag = z.literal(true).optional();

/** By kind: the API group, the versions to try, newest first, and the name of the resource. */
export const OBJECT_KINDS = {
  Job: { group: 'batch', versions: ['v1'], resource: 'jobs' },
  CronJob: { group: 'batch', versions: ['v1', 'v1beta1'], resource: 'cronjobs' },
  Deployment: { group: 'apps', versions: ['v1'], resource: 'deployments' },
  ReplicaSet: { group: 'apps', versions: ['v1'], resource: 'replicasets' },
  StatefulSet: { group: 'apps', versions: ['v1'], resource: 'statefulsets' },
  DaemonSet: { group: 'apps', versions: ['v1'], resource: 'daemonsets' },
  ReplicationController: { group: '', versions: ['v1'], resource: 'replicationcontrollers' },
  PersistentVolumeClaim: { group: '', versions: ['v1'], resource: 'persistentvolumeclaims' },
  PodDisruptionBudget: { group: 'policy', versions: ['v1', 'v1beta1'], resource: 'poddisruptionbudgets' },
  NetworkPolicy: { group: 'networking.k8s.io', versions: ['v1'], resource: 'networkpolicies' },
  ConfigMap: { group: '', versions: ['v1'], resource: 'configmaps' },
  Service: { group: '', versions: ['v1'], resource: 'services' },
  Endpoints: { group: '', versions: ['v1'], resource: 'endpoints' },
  EndpointSlice: { group: 'discovery.k8s.io', versions: ['v1', 'v1beta1'], resource: 'endpointslices' },
  ServiceAccount: { group: '', versions: ['v1'], resource: 'serviceaccounts' },
  ResourceQuota: { group: '', versions: ['v1'], resource: 'resourcequotas' },
} as const;

export type ObjectKind = keyof typeof OBJECT_KINDS;

/** A role need not allow these, which are then not watched. */
export const OPTIONAL_KINDS: readonly string[] = ['ResourceQuota'] satisfies ObjectKind[];

/** Those that a running pod relies on, and that nothing but their namespace takes away. */
export const RELIED_ON: readonly ObjectKind[] = ['NetworkPolicy', 'ConfigMap', 'Service', 'ServiceAccount'];

/** A controller of kube-controller-manager writes as the service account of its name. */
export const CONTROLLER_PREFIX = 'system:serviceaccount:kube-system:';

/** The `kind` of an owner that is not one of Kubernetes' own has its group after a dot. */
export const ownerReference = z.object({
  uid: z.string(),
  kind: z.string(),
  controls: flag,
  /** blockOwnerDeletion. */
  blocks: flag,
});

/** A rule of a podFailurePolicy. It has exit codes, or the types of conditions that are to be True. */
const failureRule = z.object({
  action: z.string(),
  container: z.string().optional(),
  exitCodes: z.array(z.number()).optional(),
  not: flag,
  conditions: strings.optional(),
});

const job = z.object({
  parallelism: z.number(),
  completions: z.number().optional(),
  activeDeadlineSeconds: z.number().optional(),
  suspended: flag,
  /** Its podReplacementPolicy is Failed. */
  replacesWhenFailed: flag,
  backoffPerIndex: flag,
  backoffLimit: z.number().optional(),
  failureRules: z.array(failureRule).optional(),
  hasSuccessPolicy: flag,
  ttlSecondsAfterFinished: z.number().optional(),
  /** Another controller than Kubernetes' own manages it. */
  foreign: flag,
  /** It has the name that a CronJob gives, and was not made by hand from one. */
  scheduled: flag,
  startTime: z.string().optional(),
  hasFailures: flag,
  /** What its status counts. An old release has only the first. */
  counts: z.object({ active: z.number(), ready: z.number().optional(), terminating: z.number().optional() }).optional(),
  /** What its status counts of the pods that have ended. */
  ended: z.object({ succeeded: z.number(), failed: z.number() }).optional(),
  /** The reason of each condition whose status is True, by type. */
  conditions: z.record(z.string(), z.string()),
});

/** Labels are free text, so their keys and values are kept as digests. */
const requirement = z.object({ key: z.string(), values: strings.optional(), not: flag });

/** A number of pods, or a percentage of them. */
const share = z.union([z.number(), z.string()]);

export const scaled = (amount: number | string, total: number, round = Math.ceil): number =>
  typeof amount === 'number' ? amount : round(((parseInt(amount, 10) || 0) * total) / 100);

/** What a rolling update may do to a workload of `size` pods. */
const rollout = z.object({
  size: z.number(),
  maxUnavailable: z.number(),
  minReadySeconds: z.number(),
  partition: z.number().optional(),
  /** It is paused, or its strategy is OnDelete. */
  halted: flag,
});

export const objectRecord = z.object({
  uid: z.string(),
  kind: z.string(),
  namespace: z.string().optional(),
  name: z.string(),
  terminating: flag,
  finalizers: strings.optional(),
  owners: z.array(ownerReference).optional(),
  job: job.optional(),
  /** Its concurrencyPolicy, and its history limits by the condition that ends a Job. */
  cronJob: z.object({ concurrency: z.string(), keeps: z.record(z.string(), z.number()) }).optional(),
  /** All but `surges` are from its status, once that has caught up with the spec. */
  daemonSet: z
    .object({ desired: z.number().optional(), misscheduled: z.number().optional(), isUpdating: flag, surges: flag })
    .optional(),
  rollout: rollout.optional(),
  /** The digest of the label that an up-to-date pod has: a StatefulSet's revision, or a DaemonSet's generation. */
  revision: z.string().optional(),
  /** What a ResourceQuota with no scope has charged: `pods`, and requests in the units of a pod's. */
  charged: z.record(z.string(), z.number()).optional(),
  /** Of a Deployment, ReplicaSet, StatefulSet or ReplicationController. */
  replicas: z.number().optional(),
  /** A Deployment's strategy is Recreate. */
  recreates: flag,
  /** Only an older history has `minReadySeconds` here, and may have no `rollout`. */
  statefulSet: z.object({ firstOrdinal: z.number(), ordered: flag, minReadySeconds: z.number().optional() }).optional(),
  /** The names of a StatefulSet's claim templates, and when its retention policy is Delete. */
  claims: z.object({ templates: strings, whenDeleted: flag, whenScaled: flag }).optional(),
  /** A Service has a selector, is no ExternalName, and does not set publishNotReadyAddresses. */
  selectsReadyPods: flag,
  /** The same, but it does set that. */
  selectsUnreadyPods: flag,
  /** The selector of either, as digests. */
  selector: z.record(z.string(), z.string()).optional(),
  /** It has a targetPort by name, which a pod may lack. */
  namesPorts: flag,
  /** The uids of the pods in an Endpoints object, or in an EndpointSlice that Kubernetes' own controller manages. */
  readyPods: strings.optional(),
  unreadyPods: strings.optional(),
  /** Those of them with each of these conditions, in a slice that has the conditions. */
  podsThatAre: z.object({ serving: strings, terminating: strings }).optional(),
  /** `desiredHealthy` is absent until the status has caught up with the spec. `isEmpty` tells `{}` from no selector. */
  budget: z
    .object({
      selector: z.array(requirement),
      isEmpty: flag,
      desiredHealthy: z.number().optional(),
      /** `alwaysAllows` is its unhealthyPodEvictionPolicy. */
      spec: z
        .object({ minAvailable: share.optional(), maxUnavailable: share.optional(), alwaysAllows: flag })
        .optional(),
    })
    .optional(),
});

export type ObjectRecord = z.infer<typeof objectRecord>;
export type OwnerReference = z.infer<typeof ownerReference>;
export type Rollout = z.infer<typeof rollout>;
export type JobRecord = z.infer<typeof job>;
export type FailureRule = z.infer<typeof failureRule>;
export type Requirement = z.infer<typeof requirement>;
