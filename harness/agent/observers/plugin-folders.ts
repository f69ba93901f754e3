import { namesIn } from './files.ts';

const PLUGINS = ['csi', 'local-volume'];
/** These hold a folder or a file for each volume, and stay when they are empty. */
const SHARED_BY_RAW_VOLUMES = ['staging', 'publish'];

/** What the kubelet keeps for a volume outside any pod's folder, by its path below `plugins/kubernetes.io`. */
export function pluginFolders(kubeletRoot: string): string[] {
  const below = (path: string) =>
    namesIn(`${kubeletRoot}/plugins/kubernetes.io/${path}`).map((name) => `${path}/${name}`);
  const isShared = (path: string) => SHARED_BY_RAW_VOLUMES.some((name) => path.endsWith(`/volumeDevices/${name}`));
  return PLUGINS.flatMap(below)
    .flatMap(below)
    .flatMap((path) => (isShared(path) ? below(path) : path));
}
