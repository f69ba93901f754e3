import type { V1Pod, V1PodSpec } from '@kubernetes/client-node';
import type { PodRecord } from '../../../history/records.ts';
import { secrets } from '../../cluster/secrets.ts';
import { secondsOf, toContainer, toEphemeralContainer } from './container-record.ts';
import { toOwners } from './object-record.ts';
import { shortened, toLabels, unlessEmpty } from './records.ts';
import { amountOf, requestsOthers, toLeastRequests, toRequests } from './requests.ts';

/** The API server fills it in, so this is only for the types' sake. */
const DEFAULT_GRACE_SECONDS = 30;
/** A volume's name, and the sources that pods do not compete for. */
const UNCONTESTED = new Set(['name', 'configMap', 'downwardAPI', 'emptyDir', 'hostPath', 'projected', 'secret']);

export function toPodRecord({ metadata = {}, spec, status = {} }: V1Pod): PodRecord {
  const owner = metadata.ownerReferences?.find(({ controller }) => controller);
  const claims = (spec?.volumes ?? []).flatMap(({ name, persistentVolumeClaim, ephemeral }) => {
    const claim = ephemeral ? `${metadata.name}-${name}` : persistentVolumeClaim?.claimName;
    return claim === undefined ? [] : { name, claim };
  });
  const used = [...(spec?.initContainers ?? []), ...(spec?.containers ?? []), ...(spec?.ephemeralContainers ?? [])]
    .flatMap(({ volumeMounts = [], volumeDevices = [] }) => [...volumeMounts, ...volumeDevices])
    .map(({ name }) => claims.find((volume) => volume.name === name)?.claim);
  const names = claims.map(({ claim }) => claim);
  const initial = (spec?.initContainers ?? []).map((container) =>
    toContainer(container, container.restartPolicy === 'Always' ? 'sidecar' : 'init', status.initContainerStatuses),
  );
  const main = (spec?.containers ?? []).map((container) => toContainer(container, 'main', status.containerStatuses));
  const sizeLimits = (spec?.volumes ?? [])
    .map(({ name, emptyDir }) => [name, amountOf({ size: emptyDir?.sizeLimit ?? '' }, 'size')] as const)
    .filter(([, bytes]) => bytes > 0);
  const condition = (wanted: string) => status.conditions?.find(({ type }) => type === wanted);
  const isTrue = (type: string) => condition(type) && condition(type)!.status === 'True';
  const disruption = condition('DisruptionTarget');
  const index = Number(metadata.annotations?.['batch.kubernetes.io/job-completion-index']);
  return {
    uid: metadata.uid ?? '',
    namespace: metadata.namespace ?? '',
    name: metadata.name ?? '',
    node: spec?.nodeName,
    phase: status.phase ?? 'Pending',
    reason: status.reason,
    message: status.message ? secrets.text(shortened(status.message)) : undefined,
    started: status.startTime ? true : undefined,
    startTime: secondsOf(status.startTime),
    ready: isTrue('Ready'),
    containersReady: isTrue('ContainersReady'),
    sandboxReady: isTrue('PodReadyToStartContainers'),
    readinessGates: spec?.readinessGates?.length ? true : undefined,
    hostNetwork: spec?.hostNetwork || undefined,
    hasAddress: status.podIP ? true : undefined,
    hasHostAddress: status.hostIP ? true : undefined,
    qosClass: status.qosClass,
    generation: metadata.generation,
    resizePending: isTrue('PodResizePending') ?? (status.resize === 'Deferred' || status.resize === 'Infeasible'),
    requests: toRequests({ spec, status }),
    leastRequests: toLeastRequests({ spec, status }),
    requestsOthers: requestsOthers({ spec }) || undefined,
    needsOnlyRoom: (spec && needsOnlyRoom(spec)) || undefined,
    disruption: disruption?.status === 'True' ? (disruption.reason ?? '') : undefined,
    priority: spec?.priority || undefined,
    activeDeadlineSeconds: spec?.activeDeadlineSeconds,
    limitsStorage: sizeLimits.length > 0 || [...initial, ...main].some(({ storageLimit }) => storageLimit) || undefined,
    sizeLimits: sizeLimits.length > 0 ? Object.fromEntries(sizeLimits) : undefined,
    tolerations: noExecuteTolerations(spec),
    grace: spec?.terminationGracePeriodSeconds ?? DEFAULT_GRACE_SECONDS,
    deletionGrace: metadata.deletionTimestamp ? (metadata.deletionGracePeriodSeconds ?? 0) : undefined,
    deletionTimestamp: secondsOf(metadata.deletionTimestamp),
    finalizers: unlessEmpty(metadata.finalizers),
    owner: owner && { kind: owner.kind, name: owner.name, uid: owner.uid },
    owners: toOwners(metadata),
    labels: toLabels(metadata),
    completionIndex: Number.isInteger(index) ? index : undefined,
    mirrorOf: metadata.annotations?.['kubernetes.io/config.mirror'],
    claims: unlessEmpty(names),
    unusedClaims: unlessEmpty(names.filter((claim) => !used.includes(claim))),
    restartPolicy: spec?.restartPolicy ?? 'Always',
    containers: [...initial, ...main],
    ephemeralContainers: unlessEmpty(status.ephemeralContainerStatuses?.map(toEphemeralContainer)),
  };
}

function needsOnlyRoom(spec: V1PodSpec): boolean {
  const { schedulerName, affinity, topologySpreadConstraints, resourceClaims, volumes = [] } = spec;
  const ports = [...(spec.initContainers ?? []), ...(spec.containers ?? [])].flatMap(
    (container) => container.ports ?? [],
  );
  return (
    schedulerName === 'default-scheduler' &&
    !affinity?.podAffinity &&
    !affinity?.podAntiAffinity &&
    !topologySpreadConstraints?.length &&
    !resourceClaims?.length &&
    !requestsOthers({ spec }) &&
    !ports.some(({ hostPort }) => hostPort) &&
    volumes.every((volume) => Object.keys(volume).every((key) => UNCONTESTED.has(key)))
  );
}

const noExecuteTolerations = (spec: V1PodSpec | undefined): PodRecord['tolerations'] =>
  unlessEmpty(
    spec?.tolerations
      ?.filter(({ effect }) => !effect || effect === 'NoExecute')
      .map(({ key, operator, value = '', tolerationSeconds }) => ({
        key: key || undefined,
        value: operator === 'Exists' ? undefined : value,
        seconds: tolerationSeconds,
      })),
  );
