import { realpathSync } from 'node:fs';
import { KUBELET_ROOT } from '../paths.ts';
import { ifPresent } from './files.ts';

let root = KUBELET_ROOT;

/** The kubelet's folder, as the mount table spells it. */
export const kubeletRoot = (): string => root;

/**
 * Learns the folder from where a volume of the agent's own pod is mounted, which holds for any flag, link or name of
 * the kubelet's. A bind mount can show that volume twice, and then the folder that the kubelet was given decides.
 */
export function findKubeletRoot(mountPoints: string[], pod: string, given = KUBELET_ROOT): string {
  const roots = mountPoints.flatMap((path) => path.split(`/pods/${pod}/volumes/`).slice(0, -1));
  const real = realFolder(given);
  root = roots.find((each) => each === real) ?? roots[0] ?? real;
  return root;
}

export const realFolder = (folder: string): string => ifPresent(() => realpathSync(folder)) ?? folder;
