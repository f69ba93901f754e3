// From the API's raw JSON to what the history keeps. Timestamps are strings here, whatever the types say.
import type {
  CoreV1Event,
  V1Namespace,
  V1Node,
  V1ObjectMeta,
  V1PersistentVolume,
  V1PersistentVolumeSpec,
  V1VolumeAttachment,
} from '@kubernetes/client-node';
import type { Untimed } from '../../../history/events.ts';
import { labelDigest } from '../../../history/label-digest.ts';
import type { AttachmentRecord, NamespaceRecord, NodeRecord, VolumeRecord } from '../../../history/records.ts';
import { secrets } from '../../cluster/secrets.ts';
import { toAmounts } from './requests.ts';

const MOST_LABELS = 200;
const PROVISIONED_BY = 'pv.kubernetes.io/provisioned-by';
const EXCLUDE_DISRUPTION = 'node.kubernetes.io/exclude-disruption';
const MESSAGE_CHARACTERS = 500;
/** The fields of a PersistentVolume's spec that are objects without being its source. */
const NOT_SOURCES = new Set(['accessModes', 'capacity', 'claimRef', 'mountOptions', 'nodeAffinity']);

export function toNamespaceRecord({ metadata, spec, status }: V1Namespace): NamespaceRecord {
  const conditions = status?.conditions?.filter((condition) => condition.status === 'True');
  return {
    ...identity(metadata),
    terminating: Boolean(metadata?.deletionTimestamp),
    finalizers: unlessEmpty([...(spec?.finalizers ?? []), ...(metadata?.finalizers ?? [])]),
    labels: toLabels(metadata),
    conditions: unlessEmpty(
      conditions?.map(({ type, message }) => ({ type, message: secrets.text(shortened(message)) })),
    ),
  };
}

export function toNodeRecord({ metadata, spec, status }: V1Node): NodeRecord {
  return {
    ...identity(metadata),
    ready: status?.conditions?.find(({ type }) => type === 'Ready')?.status === 'True',
    kubelet: status?.nodeInfo?.kubeletVersion ?? '',
    unschedulable: spec?.unschedulable || undefined,
    excludedFromDisruption: metadata?.labels?.[EXCLUDE_DISRUPTION] === undefined ? undefined : true,
    allocatable: toAmounts(status?.allocatable),
    // Sorted, as a new order is no change.
    taints: [...new Set(spec?.taints?.map(({ key }) => key))].sort(),
    noExecute: unlessEmpty(
      spec?.taints?.filter(({ effect }) => effect === 'NoExecute').map(({ key, value = '' }) => ({ key, value })),
    ),
    inUse: (status?.volumesInUse ?? []).toSorted(),
    attached: (status?.volumesAttached ?? []).map(({ name }) => name).sort(),
  };
}

export function toVolumeRecord({ metadata, spec = {}, status }: V1PersistentVolume): VolumeRecord {
  const source = Object.entries(spec).find(([key, value]) => typeof value === 'object' && !NOT_SOURCES.has(key));
  return {
    ...identity(metadata),
    accessModes: spec.accessModes ?? [],
    block: spec.volumeMode === 'Block' || undefined,
    plugin: source?.[0] ?? 'unknown',
    uniqueName: uniqueNameOf(spec),
    claim: spec.claimRef && `${spec.claimRef.namespace}/${spec.claimRef.name}`,
    claimUid: spec.claimRef?.uid,
    deletesStorage:
      spec.persistentVolumeReclaimPolicy === 'Delete' && metadata?.annotations?.[PROVISIONED_BY] ? true : undefined,
    reclaimPolicy: spec.persistentVolumeReclaimPolicy,
    phase: status?.phase,
    terminating: metadata?.deletionTimestamp ? true : undefined,
    finalizers: unlessEmpty(metadata?.finalizers),
  };
}

export function toAttachmentRecord({ metadata, spec, status }: V1VolumeAttachment): AttachmentRecord {
  return {
    ...identity(metadata),
    attacher: spec.attacher,
    volume: spec.source.persistentVolumeName ?? '',
    node: spec.nodeName,
    attached: status?.attached ?? false,
    failed: status?.attachError ? true : undefined,
    detachFailed: status?.detachError ? true : undefined,
    terminating: Boolean(metadata?.deletionTimestamp),
  };
}

export function toWarning({ involvedObject, reason = '', message, lastTimestamp }: CoreV1Event): Untimed {
  const { kind = '', namespace, name, uid } = involvedObject;
  const object = [kind.toLowerCase(), namespace, name].filter(Boolean).join('/');
  const age = reason === 'Unhealthy' && lastTimestamp && { ageMs: Date.now() - new Date(lastTimestamp).getTime() };
  return { kind: 'warning', object, ...(uid && { uid }), reason, message: shortened(message), ...age };
}

export function toLabels({ labels }: V1ObjectMeta = {}): Record<string, string> | undefined {
  const kept = labels && Object.entries(labels).slice(0, MOST_LABELS);
  return kept && Object.fromEntries(kept.map(([key, value]) => [labelDigest(key), labelDigest(value)]));
}

export const unlessEmpty = <Item>(items: Item[] | undefined): Item[] | undefined => (items?.length ? items : undefined);

/** The Fibre Channel plugin prints its lists as Go does. */
function uniqueNameOf({ fc, csi }: V1PersistentVolumeSpec): string | undefined {
  if (csi) return `kubernetes.io/csi/${csi.driver}^${csi.volumeHandle}`;
  if (fc?.targetWWNs?.length) return `kubernetes.io/fc/[${fc.targetWWNs.join(' ')}]:${fc.lun}`;
  return fc?.wwids?.length ? `kubernetes.io/fc/[${fc.wwids.join(' ')}]` : undefined;
}

const identity = (metadata: V1ObjectMeta = {}) => ({ uid: metadata.uid ?? '', name: metadata.name ?? '' });
export const shortened = (message = '') => message.slice(0, MESSAGE_CHARACTERS);
