// Every node's daemons take inotify instances, all counted against root, and most distributions allow only 128.
import { readFileSync } from 'node:fs';

const LIMIT_FILE = '/proc/sys/fs/inotify/max_user_instances';
/** A worker was seen to take 15 and the control plane 28, on cgroup v1. The rest is for pods and for the host. */
const TAKEN = { byWorker: 20, byTheRest: 48 };

export const WANTED_INOTIFY_INSTANCES = 512;
export const MORE_INOTIFY = `sudo sysctl fs.inotify.max_user_instances=${WANTED_INOTIFY_INSTANCES}`;

/** Infinity where the host does not say. */
export function inotifyInstances(): number {
  try {
    return Number(readFileSync(LIMIT_FILE, 'utf8'));
  } catch {
    return Infinity;
  }
}

/** As many of the `wanted` workers as the host has instances for, but never fewer than the work needs. */
export function workersThatFit(
  { wanted, needed }: { wanted: number; needed: number },
  note: (line: string) => void,
  instances = inotifyInstances(),
): number {
  const fit = Math.min(wanted, Math.max(needed, Math.floor((instances - TAKEN.byTheRest) / TAKEN.byWorker)));
  if (fit < wanted)
    note(
      `Using ${fit} workers, not ${wanted}, as this host allows ${instances} inotify instances. For more: ${MORE_INOTIFY}`,
    );
  return fit;
}
