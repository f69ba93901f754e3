import type {
  V1CronJob,
  V1DaemonSet,
  V1Deployment,
  V1Endpoints,
  V1EndpointSlice,
  V1Job,
  V1LabelSelector,
  V1ObjectMeta,
  V1ObjectReference,
  V1PodDisruptionBudget,
  V1PodFailurePolicyRule,
  V1ResourceQuota,
  V1Service,
  V1StatefulSet,
} from '@kubernetes/client-node';
import { labelDigest as digest } from '../../../history/label-digest.ts';
import type { FailureRule, ObjectKind, ObjectRecord, OwnerReference, Requirement } from '../../../history/objects.ts';
import { toLabels, unlessEmpty } from './records.ts';
import { toAmounts } from './requests.ts';
import { daemonSetRollout, deploymentRollout, statefulSetRollout } from './rollout-record.ts';

const OWN_GROUPS = ['', 'apps', 'batch', 'extensions', 'policy', 'networking.k8s.io'];
const JOB_CONTROLLER = 'kubernetes.io/job-controller';
const MADE_BY_HAND = 'cronjob.kubernetes.io/instantiate';
/** The older way to say publishNotReadyAddresses. */
const TOLERATES_UNREADY = 'service.alpha.kubernetes.io/tolerate-unready-endpoints';
const TEMPLATE_GENERATION = 'deprecated.daemonset.template.generation';
const SLICE_MANAGER = 'endpointslice.kubernetes.io/managed-by';
const SLICE_CONTROLLER = 'endpointslice-controller.k8s.io';

const replicas = ({ spec }: V1Deployment) => ({ replicas: spec?.replicas });

/** The status, if it has caught up with the spec. */
const observed = <Status extends { observedGeneration?: number }>(metadata?: V1ObjectMeta, status?: Status) =>
  status?.observedGeneration === metadata?.generation ? status : undefined;

const DETAILS: Partial<Record<ObjectKind, (object: never) => Partial<ObjectRecord>>> = {
  Job: ({ metadata, spec, status }: V1Job) => ({
    job: {
      parallelism: spec?.parallelism ?? 1,
      completions: spec?.completions,
      activeDeadlineSeconds: spec?.activeDeadlineSeconds,
      suspended: flag(spec?.suspend),
      replacesWhenFailed: flag(spec?.podReplacementPolicy === 'Failed'),
      backoffPerIndex: flag(spec?.backoffLimitPerIndex !== undefined),
      backoffLimit: spec?.backoffLimit,
      failureRules: spec?.podFailurePolicy?.rules.map(toFailureRule),
      hasSuccessPolicy: flag(spec?.successPolicy),
      ttlSecondsAfterFinished: spec?.ttlSecondsAfterFinished,
      foreign: flag((spec?.managedBy ?? JOB_CONTROLLER) !== JOB_CONTROLLER),
      scheduled: flag(/-\d{8,}$/.test(metadata?.name ?? '') && !metadata?.annotations?.[MADE_BY_HAND]),
      startTime: status?.startTime?.toString(),
      hasFailures: flag(status?.failed),
      counts: { active: status?.active ?? 0, ready: status?.ready, terminating: status?.terminating },
      ended: { succeeded: status?.succeeded ?? 0, failed: status?.failed ?? 0 },
      conditions: Object.fromEntries(
        (status?.conditions ?? [])
          .filter((each) => each.status === 'True')
          .map((each) => [each.type, each.reason ?? '']),
      ),
    },
  }),
  CronJob: ({ spec }: V1CronJob) => {
    const limits = { Complete: spec?.successfulJobsHistoryLimit, Failed: spec?.failedJobsHistoryLimit };
    const keeps = Object.entries(limits).flatMap(([end, limit]) =>
      limit === undefined ? [] : [[end, limit] as const],
    );
    return { cronJob: { concurrency: spec?.concurrencyPolicy ?? 'Allow', keeps: Object.fromEntries(keeps) } };
  },
  DaemonSet: ({ metadata, spec, status }: V1DaemonSet) => {
    const {
      desiredNumberScheduled: desired,
      updatedNumberScheduled = 0,
      numberMisscheduled,
    } = observed(metadata, status) ?? {};
    const generation = metadata?.annotations?.[TEMPLATE_GENERATION];
    return {
      daemonSet: {
        desired,
        misscheduled: numberMisscheduled || undefined,
        isUpdating: flag(updatedNumberScheduled < (desired ?? 0)),
        surges: flag(parseInt(`${spec?.updateStrategy?.rollingUpdate?.maxSurge ?? 0}`, 10)),
      },
      rollout: daemonSetRollout({ spec, status }),
      revision: generation && digest(generation),
    };
  },
  ResourceQuota: ({ spec, status }: V1ResourceQuota) => {
    if (spec?.scopes?.length || spec?.scopeSelector) return {};
    const used = Object.entries(status?.used ?? {}).map(
      ([name, amount]) => [name.replace(/^requests\./, ''), amount] as const,
    );
    return { charged: toAmounts(Object.fromEntries(used)) };
  },
  Deployment: (each: V1Deployment) => ({
    ...replicas(each),
    recreates: flag(each.spec?.strategy?.type === 'Recreate'),
    rollout: deploymentRollout(each),
  }),
  ReplicaSet: replicas,
  ReplicationController: replicas,
  StatefulSet: ({ metadata, spec, status }: V1StatefulSet) => ({
    replicas: spec?.replicas,
    rollout: statefulSetRollout({ spec }),
    revision: observed(metadata, status)?.updateRevision && digest(status!.updateRevision!),
    statefulSet: {
      firstOrdinal: spec?.ordinals?.start ?? 0,
      ordered: flag(spec?.podManagementPolicy !== 'Parallel'),
    },
    claims: spec?.volumeClaimTemplates && {
      templates: spec.volumeClaimTemplates.map(({ metadata }) => metadata?.name ?? ''),
      whenDeleted: flag(spec.persistentVolumeClaimRetentionPolicy?.whenDeleted === 'Delete'),
      whenScaled: flag(spec.persistentVolumeClaimRetentionPolicy?.whenScaled === 'Delete'),
    },
  }),
  Service: ({ metadata, spec }: V1Service) => {
    if (!spec?.selector || spec.type === 'ExternalName') return {};
    const publishes = spec.publishNotReadyAddresses === true || TOLERATES_UNREADY in (metadata?.annotations ?? {});
    return {
      ...(publishes ? { selectsUnreadyPods: true } : { selectsReadyPods: true }),
      selector: toLabels({ labels: spec.selector }),
      namesPorts: flag(spec.ports?.some(({ targetPort }) => typeof targetPort === 'string')),
    };
  },
  Endpoints: ({ subsets = [] }: V1Endpoints) => ({
    readyPods: uidsOf(subsets.flatMap(({ addresses = [] }) => addresses)),
    unreadyPods: uidsOf(subsets.flatMap(({ notReadyAddresses = [] }) => notReadyAddresses)),
  }),
  EndpointSlice: ({ metadata, endpoints }: V1EndpointSlice) => {
    if (metadata?.labels?.[SLICE_MANAGER] !== SLICE_CONTROLLER) return {};
    // An endpoint that does not say is ready, and a slice that has none has null.
    const being = (ready: boolean) =>
      (endpoints ?? []).filter(({ conditions }) => (conditions?.ready ?? true) === ready);
    const having = (condition: 'serving' | 'terminating') =>
      uidsOf(endpoints.filter(({ conditions }) => conditions?.[condition])) ?? [];
    const hasConditions = endpoints?.some(({ conditions }) => conditions?.serving !== undefined);
    return {
      readyPods: uidsOf(being(true)),
      unreadyPods: uidsOf(being(false)),
      podsThatAre: hasConditions ? { serving: having('serving'), terminating: having('terminating') } : undefined,
    };
  },
  PodDisruptionBudget: ({ metadata, spec, status }: V1PodDisruptionBudget) => ({
    budget: {
      selector: toRequirements(spec?.selector),
      isEmpty: flag(spec?.selector && toRequirements(spec.selector).length === 0),
      desiredHealthy: observed(metadata, status)?.desiredHealthy,
      spec: {
        minAvailable: spec?.minAvailable,
        maxUnavailable: spec?.maxUnavailable,
        alwaysAllows: flag(spec?.unhealthyPodEvictionPolicy === 'AlwaysAllow'),
      },
    },
  }),
};

export function toObjectRecord(kind: ObjectKind, object: { metadata?: V1ObjectMeta }): ObjectRecord {
  const { metadata = {} } = object;
  return {
    uid: metadata.uid ?? '',
    kind,
    namespace: metadata.namespace,
    name: metadata.name ?? '',
    terminating: flag(metadata.deletionTimestamp),
    finalizers: unlessEmpty(metadata.finalizers),
    owners: toOwners(metadata),
    ...DETAILS[kind]?.(object as never),
  };
}

export const toOwners = ({ ownerReferences }: V1ObjectMeta): OwnerReference[] | undefined =>
  unlessEmpty(
    ownerReferences?.map(({ uid, kind, apiVersion, controller, blockOwnerDeletion }) => {
      const group = apiVersion.split('/').at(-2) ?? '';
      return {
        uid,
        kind: OWN_GROUPS.includes(group) ? kind : `${kind}.${group}`,
        controls: flag(controller),
        blocks: flag(blockOwnerDeletion),
      };
    }),
  );

const uidsOf = (endpoints: { targetRef?: V1ObjectReference }[]): string[] | undefined =>
  unlessEmpty([...new Set(endpoints.flatMap(({ targetRef }) => targetRef?.uid ?? []))]);

const toFailureRule = ({ action, onExitCodes, onPodConditions }: V1PodFailurePolicyRule): FailureRule => ({
  action,
  container: onExitCodes?.containerName,
  exitCodes: onExitCodes?.values,
  not: flag(onExitCodes?.operator === 'NotIn'),
  conditions: unlessEmpty(onPodConditions?.map(({ type, status }) => (status === 'True' ? type : `${type}=${status}`))),
});

const toRequirements = ({ matchLabels = {}, matchExpressions = [] }: V1LabelSelector = {}): Requirement[] => [
  ...Object.entries(matchLabels).map(([key, value]) => ({ key: digest(key), values: [digest(value)] })),
  ...matchExpressions.map(({ key, operator, values }) => ({
    key: digest(key),
    values: unlessEmpty(values?.map(digest)),
    not: flag(operator === 'NotIn' || operator === 'DoesNotExist'),
  })),
];

const flag = (value: unknown): true | undefined => (value ? true : undefined);
