// Gives each claim whose first pod was scheduled to this node a folder here, as a local volume.
// https://github.com/kubernetes/design-proposals-archive/blob/main/storage/volume-provisioning.md
import { chmod, mkdir, readFile, rm } from 'node:fs/promises';
import { join } from 'node:path';
import type { V1PersistentVolume, V1PersistentVolumeClaim, V1StorageClass } from '@kubernetes/client-node';
import type { Write } from './api.ts';
import { PROVISIONER } from './settings.ts';

export const VOLUMES = '/api/v1/persistentvolumes';
const ASKED_OF = ['volume.kubernetes.io/storage-provisioner', 'volume.beta.kubernetes.io/storage-provisioner'];
const SELECTED_NODE = 'volume.kubernetes.io/selected-node';
const CLASS_ANNOTATION = 'volume.beta.kubernetes.io/storage-class';
const PROVISIONED_BY = 'pv.kubernetes.io/provisioned-by';
/** Keeps a volume that was deleted before its claim until its folder has gone. */
const FINALIZER = 'external-provisioner.volume.kubernetes.io/finalizer';
const VOLUME_NAME = /^pvc-[0-9a-f-]+$/;

export interface Place {
  node: string;
  /** Holds a folder for each volume. */
  root: string;
  mountTable: string;
  write: Write;
}

export async function provision(place: Place, claim: V1PersistentVolumeClaim, classes: V1StorageClass[]) {
  const { node, root, write } = place;
  const { annotations = {}, deletionTimestamp, namespace, name, uid } = claim.metadata ?? {};
  const { spec = {} } = claim;
  const isOurs = ASKED_OF.some((key) => annotations[key] === PROVISIONER) && annotations[SELECTED_NODE] === node;
  const className = annotations[CLASS_ANNOTATION] ?? spec.storageClassName;
  const storageClass = classes.find(({ metadata }) => metadata?.name === className);
  if (!isOurs || !storageClass || spec.volumeName || deletionTimestamp) return;

  const claimRef = { apiVersion: 'v1', kind: 'PersistentVolumeClaim', namespace, name, uid };
  const lacking =
    spec.volumeMode === 'Block'
      ? 'raw block volumes'
      : (spec.dataSource ?? spec.selector) && 'data sources or selectors';
  if (lacking)
    return write('POST', `/api/v1/namespaces/${namespace}/events`, {
      metadata: { name: `not-provisioned-${uid}` },
      involvedObject: claimRef,
      type: 'Warning',
      reason: 'ProvisioningFailed',
      message: `The class ${className} makes empty folders, and has no ${lacking}`,
      source: { component: PROVISIONER },
    });

  const path = join(root, `pvc-${uid}`);
  // Pods that are not root must be able to write, whatever the umask.
  if (await mkdir(path, { recursive: true })) await chmod(path, 0o777);
  const onThisNode = { matchExpressions: [{ key: 'kubernetes.io/hostname', operator: 'In', values: [node] }] };
  await write('POST', VOLUMES, {
    metadata: {
      name: `pvc-${uid}`,
      annotations: { [PROVISIONED_BY]: PROVISIONER, [SELECTED_NODE]: node },
      finalizers: [FINALIZER],
    },
    spec: {
      claimRef,
      storageClassName: className,
      accessModes: spec.accessModes,
      capacity: { storage: spec.resources?.requests?.storage },
      persistentVolumeReclaimPolicy: storageClass.reclaimPolicy,
      local: { path },
      nodeAffinity: { required: { nodeSelectorTerms: [onThisNode] } },
    },
  });
}

export async function reclaim({ node, root, mountTable, write }: Place, volume: V1PersistentVolume) {
  const {
    name = '',
    annotations = {},
    finalizers = [],
    deletionTimestamp,
    uid,
    resourceVersion,
  } = volume.metadata ?? {};
  const isOurs = annotations[PROVISIONED_BY] === PROVISIONER && annotations[SELECTED_NODE] === node;
  if (!isOurs || !VOLUME_NAME.test(name) || volume.status?.phase === 'Bound') return;
  const deletes = volume.spec?.persistentVolumeReclaimPolicy === 'Delete';
  if (!deletionTimestamp) {
    if (deletes && volume.status?.phase === 'Released')
      await write('DELETE', `${VOLUMES}/${name}`, { preconditions: { uid, resourceVersion } });
    return;
  }
  if (!finalizers.includes(FINALIZER)) return;
  if (deletes) {
    // A pod that was deleted by force lets go of its claim while it may still be running.
    if ((await readFile(mountTable, 'utf8')).includes(`/${name} `)) throw new Error(`${name} is still mounted`);
    await rm(join(root, name), { recursive: true, force: true });
  }
  const metadata = { resourceVersion, finalizers: finalizers.filter((each) => each !== FINALIZER) };
  await write('PATCH', `${VOLUMES}/${name}`, { metadata });
}
