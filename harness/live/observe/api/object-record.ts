import type {
  V1Deployment,
  V1Endpoints,
  V1EndpointSlice,
  V1Job,
  V1LabelSelector,
  V1ObjectMeta,
  V1ObjectReference,
  V1PodDisruptionBudget,
  V1PodFailurePolicyRule,
  V1Service,
  V1StatefulSet,
} from '@kubernetes/client-node';
import { labelDigest as digest } from '../../../history/label-digest.ts';
import type { FailureRule, ObjectKind, ObjectRecord, OwnerReference, Requirement } from '../../../history/objects.ts';
import { unlessEmpty } from './records.ts';

const OWN_GROUPS = ['', 'apps', 'batch', 'extensions', 'policy', 'networking.k8s.io'];
const JOB_CONTROLLER = 'kubernetes.io/job-controller';
/** The older way to say publishNotReadyAddresses. */
const TOLERATES_UNREADY = 'service.alpha.kubernetes.io/tolerate-unready-endpoints';
const SLICE_MANAGER = 'endpointslice.kubernetes.io/managed-by';
const SLICE_CONTROLLER = 'endpointslice-controller.k8s.io';

const replicas = ({ spec }: V1Deployment) => ({ replicas: spec?.replicas });

const DETAILS: Partial<Record<ObjectKind, (object: never) => Partial<ObjectRecord>>> = {
  Job: ({ spec, status }: V1Job) => ({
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
  Deployment: (each: V1Deployment) => ({
    ...replicas(each),
    recreates: flag(each.spec?.strategy?.type === 'Recreate'),
  }),
  ReplicaSet: replicas,
  ReplicationController: replicas,
  StatefulSet: ({ spec }: V1StatefulSet) => ({
    replicas: spec?.replicas,
    statefulSet: {
      firstOrdinal: spec?.ordinals?.start ?? 0,
      ordered: flag(spec?.podManagementPolicy !== 'Parallel'),
      minReadySeconds: spec?.minReadySeconds ?? 0,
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
    return publishes ? { selectsUnreadyPods: true } : { selectsReadyPods: true };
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
    return { readyPods: uidsOf(being(true)), unreadyPods: uidsOf(being(false)) };
  },
  PodDisruptionBudget: ({ metadata, spec, status }: V1PodDisruptionBudget) => ({
    budget: {
      selector: toRequirements(spec?.selector),
      isEmpty: flag(spec?.selector && toRequirements(spec.selector).length === 0),
      desiredHealthy: status?.observedGeneration === metadata?.generation ? status?.desiredHealthy : undefined,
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
