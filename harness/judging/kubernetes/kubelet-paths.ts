const POD_VOLUME = /\/pods\/([^/]+)\/volumes\/[^/]+\/([^/]+)/;
const POD_SUBPATH = /\/pods\/([^/]+)\/volume-subpaths\/([^/]+)/;
const BLOCK_PUBLISH = /\/volumeDevices\/publish\/([^/]+)\/([^/]+)$/;
const BLOCK_MAP = /\/volumeDevices\/([^/]+)\/dev\/([^/]+)$/;

export interface PodPath {
  pod: string;
  /** The PersistentVolume's name, or for an inline volume its name in the pod. */
  volume: string;
  /** It is the volume itself, and not a bind mount that the kubelet derives from it. */
  primary: boolean;
}

/** Whose mount this is, if the kubelet made it for one pod. A volume's global mount belongs to no pod. */
export function parsePodPath(path: string): PodPath | undefined {
  const forPod = POD_VOLUME.exec(path);
  if (forPod) return { pod: forPod[1]!, volume: forPod[2]!, primary: true };
  const subPath = POD_SUBPATH.exec(path);
  if (subPath) return { pod: subPath[1]!, volume: subPath[2]!, primary: false };
  const published = BLOCK_PUBLISH.exec(path);
  const block = published ?? BLOCK_MAP.exec(path);
  return block ? { pod: block[2]!, volume: block[1]!, primary: published !== null } : undefined;
}
