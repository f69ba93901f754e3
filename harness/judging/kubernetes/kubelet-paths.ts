// Where the kubelet mounts volumes.
import { createHash } from 'node:crypto';
import type { VolumeRecord } from '../../history/records.ts';

const POD_VOLUME = /\/pods\/([^/]+)\/volumes\/([^/]+)\/([^/]+)/;
const POD_SUBPATH = /\/pods\/([^/]+)\/volume-subpaths\/([^/]+)/;
const SUBPATH_BIND = /\/pods\/([^/]+)\/volume-subpaths\/(([^/]+)\/([^/]+)\/\d+)$/;
const BLOCK_PUBLISH = /\/volumeDevices\/publish\/([^/]+)\/([^/]+)$/;
const BLOCK_MAP = /\/volumeDevices\/([^/]+)\/dev\/([^/]+)$/;
const LOCAL_BLOCK_MAP = /local-volume\/volumeDevices\/([^/]+)\/([^/]+)$/;
const NEVER_PERSISTENT = /~(projected|secret|configmap|empty-dir|downward-api)$/;
const CSI_NAME = /^kubernetes\.io\/csi\/([^^]+)\^(.*)$/s;
const FC_NAME = /^kubernetes\.io\/fc\/\[(.*)\](?::(\d+))?$/;

export interface PodPath {
  pod: string;
  /** The PersistentVolume's name, or for an inline volume its name in the pod. */
  volume: string;
  /** It is the volume itself, and not a bind mount that the kubelet derives from it. */
  primary: boolean;
  /** Its plugin has no PersistentVolumes. */
  inline: boolean;
}

/** Whose mount this is, if the kubelet made it for one pod. A volume's global mount belongs to no pod. */
export function parsePodPath(path: string): PodPath | undefined {
  const forPod = POD_VOLUME.exec(path);
  if (forPod) return { pod: forPod[1]!, volume: forPod[3]!, primary: true, inline: NEVER_PERSISTENT.test(forPod[2]!) };
  const subPath = POD_SUBPATH.exec(path);
  if (subPath) return { pod: subPath[1]!, volume: subPath[2]!, primary: false, inline: false };
  const published = BLOCK_PUBLISH.exec(path);
  const block = published ?? BLOCK_MAP.exec(path) ?? LOCAL_BLOCK_MAP.exec(path);
  return block ? { pod: block[2]!, volume: block[1]!, primary: published !== null, inline: false } : undefined;
}

/** The bind mount of one subPath, and nothing below it. Its `name` is its path below `volume-subpaths`. */
export function parseSubPath(path: string): Record<'pod' | 'name' | 'volume' | 'container', string> | undefined {
  const found = SUBPATH_BIND.exec(path);
  return found ? { pod: found[1]!, name: found[2]!, volume: found[3]!, container: found[4]! } : undefined;
}

/** The folders, within the kubelet's own, at or below which the volume has its global mount. Each ends with a slash. */
export const globalFoldersOf = (record: VolumeRecord): string[] =>
  pluginFoldersOf(record).map((folder) => `/plugins/kubernetes.io/${folder}/`);

/** `path` is below `plugins/kubernetes.io`. Any but a CSI file system's is named after the PersistentVolume. */
export const isPluginFolderOf = (record: VolumeRecord, path: string): boolean =>
  path.endsWith(`/${record.name}`) || pluginFoldersOf(record).includes(path);

function pluginFoldersOf({ name, uniqueName = '' }: VolumeRecord): string[] {
  const [, driver, handle] = CSI_NAME.exec(uniqueName) ?? [];
  if (handle !== undefined) {
    const hash = createHash('sha256').update(handle).digest('hex');
    // Before 1.24 the folder is named after the PersistentVolume.
    return [`csi/${driver}/${hash}`, `csi/pv/${name}`, `csi/volumeDevices/staging/${name}`];
  }
  const [, ids, lun] = FC_NAME.exec(uniqueName) ?? [];
  if (ids === undefined) return [];
  const disk = `${ids.replaceAll(' ', '-')}${lun === undefined ? '' : `-lun-${lun}`}`;
  return [`fc/${disk}`, `fc/volumeDevices/${disk}`];
}
