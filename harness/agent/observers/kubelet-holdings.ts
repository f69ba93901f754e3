// What the kubelet keeps on a node. Whatever of it is a pod's is named for that pod.
import type { NodeReport } from '../../history/events.ts';
import { POD_LOGS } from '../paths.ts';
import { cpuOwnerLister } from './cpu-checkpoint.ts';
import { namesIn } from './files.ts';
import type { FoundHoldings } from './found-holdings.ts';
import { kubeletRoot } from './kubelet-root.ts';
import { pluginFolders } from './plugin-folders.ts';

/** Their volumes are plain folders, or may be, which the mount table does not show. */
const UNMOUNTED_PLUGINS = ['empty-dir', 'configmap', 'csi'];
const ROTATED_LOG = /^(\d+\.log)\./;

export function kubeletHoldings(root: string) {
  const podsWithCpus = cpuOwnerLister();
  /** The pods that have had a container removed, and still have a log folder. */
  const pruned = new Set<string>();

  function findFolders(found: FoundHoldings) {
    for (const uid of namesIn(`${root}${kubeletRoot()}/pods`)) {
      found.add('folder', uid, uid);
      for (const plugin of UNMOUNTED_PLUGINS) {
        const names = namesIn(`${root}${kubeletRoot()}/pods/${uid}/volumes/kubernetes.io~${plugin}`);
        for (const name of names) found.add('volume', `${uid}/${name}`, uid);
      }
    }
  }

  function findLogs(found: FoundHoldings) {
    for (const name of namesIn(root + POD_LOGS)) {
      const uid = name.slice(name.lastIndexOf('_') + 1);
      found.add('logs', uid, uid);
      if (pruned.has(uid))
        for (const log of rotatedOnly(`${root}${POD_LOGS}/${name}`)) found.add('rotated-logs', `${uid}/${log}`, uid);
    }
    for (const uid of pruned) if (!found.has('logs', uid)) pruned.delete(uid);
  }

  return {
    findForPods(found: FoundHoldings) {
      findFolders(found);
      findLogs(found);
      for (const uid of podsWithCpus(`${root}${kubeletRoot()}/cpu_manager_state`)) found.add('cpus', uid, uid);
    },
    findForVolumes(found: FoundHoldings) {
      for (const path of pluginFolders(root + kubeletRoot())) found.add('plugin-folder', path, undefined);
    },
    noteCall({ method, pod }: Extract<NodeReport, { kind: 'call' }>) {
      if (method === 'RemoveContainer' && pod) pruned.add(pod);
    },
  };
}

/** As `container/log`, the logs of which only rotated parts are left. */
const rotatedOnly = (folder: string): string[] =>
  namesIn(folder).flatMap((container) => {
    const files = namesIn(`${folder}/${container}`);
    const logs = files.flatMap((file) => ROTATED_LOG.exec(file)?.[1] ?? []);
    return logs.filter((log) => !files.includes(log)).map((log) => `${container}/${log}`);
  });
