// The runtime's folders say which containers to look for. Whether one is alive is asked of the kernel alone.
import type { NodeReport } from '../../history/events.ts';
import { shortId } from '../../history/short-id.ts';
import { parseBundle, type Bundle } from './bundle.ts';
import { anyProcessIn } from './cgroups.ts';
import { namesIn, ProcessFile, readText } from './files.ts';
import { Inventory, type Report } from './inventory.ts';
import { isBlock, linesThatMatter, parseMountTable, type MountEntry } from './mount-table.ts';

const TASKS = '/run/containerd/io.containerd.runtime.v2.task/k8s.io';

export interface LiveContainer {
  bundle: Bundle;
  firstPid: number;
  /** The first process while that lives, and then any other. */
  pid: number;
  memory: ProcessFile;
  /** Its mounts of block devices other than the node's own. */
  volumes: MountEntry[];
}

interface Options {
  report: Report;
  hierarchy: string;
  isOwnDisk: (device: string) => boolean;
  onSandbox: (id: string, pod: string) => void;
  tasks?: string;
}

export function observeContainers({ report, hierarchy, isOwnDisk, onSandbox, tasks = TASKS }: Options) {
  const inventory = new Inventory<Extract<NodeReport, { kind: 'container' }>>(report);
  const bundles = new Map<string, Bundle>();
  const live = new Map<string, LiveContainer>();
  const isVolume = ({ device }: MountEntry) => isBlock(device) && !isOwnDisk(device);

  function findStarted() {
    const ids = namesIn(tasks);
    for (const id of ids) if (!live.has(id)) examine(id);
    if (bundles.size > live.size) for (const id of bundles.keys()) if (!ids.includes(id)) bundles.delete(id);
  }

  function examine(id: string) {
    const bundle = bundles.get(id) ?? parseBundle(readText(`${tasks}/${id}/config.json`) ?? '');
    if (!bundle) return;
    bundles.set(id, bundle);
    if (bundle.name === undefined) onSandbox(shortId(id), bundle.pod);
    // runc writes the pid once it has set the container up, and then waits as `runc:[2:INIT]` to be started.
    const firstPid = Number(readText(`${tasks}/${id}/init.pid`));
    if (!firstPid || readText(`/proc/${firstPid}/comm`)?.startsWith('runc:[')) return;
    const pid = anyProcessIn(hierarchy + bundle.cgroup);
    if (!pid) return;
    const container = { bundle, firstPid, pid, memory: new ProcessFile(pid, 'statm'), volumes: [] };
    live.set(id, container);
    describe(id, container);
  }

  function findEnded() {
    for (const [id, container] of live) {
      // A process with no memory is exiting, or waits to be reaped.
      if (parseInt(container.memory.read() ?? '0', 10) > 0) continue;
      container.memory.close();
      const pid = anyProcessIn(hierarchy + container.bundle.cgroup);
      if (pid) {
        container.pid = pid;
        container.memory = new ProcessFile(pid, 'statm');
      } else {
        live.delete(id);
        inventory.delete(id);
      }
    }
  }

  function describe(id: string, container: LiveContainer) {
    const { pod, name, rawDevices } = container.bundle;
    // An exiting process has no table, and its container keeps the devices that it had.
    const table = name === undefined ? undefined : readText(`/proc/${container.pid}/mountinfo`);
    if (table) container.volumes = parseMountTable(linesThatMatter(table)).filter(isVolume);
    const raw = rawDevices.filter((device) => !isOwnDisk(device));
    const all = [...new Set([...container.volumes.map(({ device }) => device), ...raw])].sort();
    const devices = all.length > 0 ? all : undefined;
    inventory.set(id, { kind: 'container', id: shortId(id), pod, name, pid: container.firstPid, devices });
  }

  function rereadDevices(which: 'all' | 'with volumes') {
    for (const [id, container] of live) if (which === 'all' || container.volumes.length > 0) describe(id, container);
  }

  return { findStarted, findEnded, rereadDevices, inventory, live: () => [...live.values()] };
}
