import type { V1Container, V1ContainerStatus, V1Pod } from '@kubernetes/client-node';
import type { ContainerRecord, PodRecord } from '../../../history/records.ts';
import { shortId } from '../../../history/short-id.ts';
import { unlessEmpty } from './records.ts';

/** The API server fills it in, so this is only for the types' sake. */
const DEFAULT_GRACE_SECONDS = 30;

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
  return {
    uid: metadata.uid ?? '',
    namespace: metadata.namespace ?? '',
    name: metadata.name ?? '',
    node: spec?.nodeName,
    phase: status.phase ?? 'Pending',
    reason: status.reason,
    grace: spec?.terminationGracePeriodSeconds ?? DEFAULT_GRACE_SECONDS,
    deletionGrace: metadata.deletionTimestamp ? (metadata.deletionGracePeriodSeconds ?? 0) : undefined,
    finalizers: unlessEmpty(metadata.finalizers),
    owner: owner && { kind: owner.kind, name: owner.name },
    mirrorOf: metadata.annotations?.['kubernetes.io/config.mirror'],
    claims: unlessEmpty(names),
    unusedClaims: unlessEmpty(names.filter((claim) => !used.includes(claim))),
    restartPolicy: spec?.restartPolicy ?? 'Always',
    containers: [...initial, ...main],
  };
}

function toContainer(
  { name, lifecycle }: V1Container,
  role: ContainerRecord['role'],
  statuses: V1ContainerStatus[] = [],
): ContainerRecord {
  const declared = { name, role, preStop: lifecycle?.preStop ? true : undefined };
  const status = statuses.find((candidate) => candidate.name === name);
  if (!status) return declared;
  const { running, terminated, waiting } = status.state ?? {};
  // A waiting container's containerID is that of its previous run.
  if (!running && !terminated) return { ...declared, state: 'waiting', reason: waiting?.reason };
  const id = terminated?.containerID || status.containerID;
  return {
    ...declared,
    state: terminated ? 'terminated' : 'running',
    id: id ? shortId(id) : undefined,
    exitCode: terminated?.exitCode,
    reason: terminated?.reason,
  };
}
