// The runtime's folders say which containers to look for. Whether one is alive is asked of the kernel alone.
import { existsSync } from 'node:fs';
import type { NodeReport } from '../../history/events.ts';
import { shortId } from '../../history/short-id.ts';
import type { Runtime } from '../runtimes/runtime.ts';
import { parseBundle, type Bundle } from './bundle.ts';
import { anyProcessIn, podOfProcess } from './cgroups.ts';
import { namesIn, ProcessFile, readText } from './files.ts';
import { Inventory, type Report } from './inventory.ts';
import { isBlock, removedVolumeIn, type MountEntry } from './mount-table.ts';

export interface LiveContainer {
  bundle: Bundle;
  firstPid: number;
  /** The first process while that lives, and then any other. */
  pid: number;
  memory: ProcessFile;
  /** The block devices that it has mounted, other than the node's own. */
  disks: string[];
  removedVolume?: string;
}

interface Options {
  report: Report;
  runtime: Runtime;
  hierarchy: string;
  isOwnDisk: (device: string) => boolean;
  /** Nothing if the process is exiting. */
  mountsOf: (pid: number) => { text: string; volumes: MountEntry[] } | undefined;
  onBundle: (id: string, bundle: Bundle) => void;
}

export function observeContainers({ report, runtime, hierarchy, isOwnDisk, mountsOf, onBundle }: Options) {
  const inventory = new Inventory<Extract<NodeReport, { kind: 'container' }>>(report);
  const bundles = new Map<string, Bundle>();
  const live = new Map<string, LiveContainer>();
  const isDisk = (device: string) => isBlock(device) && !isOwnDisk(device);
  let problem: string | undefined;

  function findStarted() {
    const ids = namesIn(runtime.bundles);
    problem = undefined;
    for (const id of ids) if (!live.has(id)) examine(id);
    if (bundles.size > live.size) for (const id of bundles.keys()) if (!ids.includes(id)) bundles.delete(id);
  }

  function examine(id: string) {
    const read = (file: string) => readText(`${runtime.bundles}/${id}/${file}`) ?? '';
    const bundle = bundles.get(id) ?? parseBundle(read(runtime.specFile), runtime);
    if (!bundle) return;
    bundles.set(id, bundle);
    onBundle(id, bundle);
    // runc writes the pid once it has set the container up, and then waits as `runc:[2:INIT]` to be started.
    const firstPid = Number(read(runtime.pidFile));
    if (!firstPid || readText(`/proc/${firstPid}/comm`)?.startsWith('runc:[')) return;
    const pid = anyProcessIn(hierarchy + bundle.cgroup);
    if (!pid && podOfProcess(firstPid) === bundle.pod && !existsSync(hierarchy + bundle.cgroup)) {
      problem = `container ${shortId(id)} runs, and there is no cgroup ${hierarchy}${bundle.cgroup}`;
    }
    if (!pid) return;
    const container = { bundle, firstPid, pid, memory: new ProcessFile(pid, 'statm'), disks: [] };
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
    const sandbox = name !== undefined && container.bundle.sandbox ? shortId(container.bundle.sandbox) : undefined;
    // An exiting process has no table, and its container keeps the devices that it had.
    const mounts = name === undefined ? undefined : mountsOf(container.pid);
    // Looking may have shown that it has ended.
    if (!live.has(id)) return;
    if (mounts) {
      container.disks = mounts.volumes.map(({ device }) => device).filter(isDisk);
      container.removedVolume = removedVolumeIn(mounts.text, pod);
    }
    const all = [...new Set([...container.disks, ...rawDevices.filter(isDisk)])].sort();
    const devices = all.length > 0 ? all : undefined;
    const { firstPid: pid, removedVolume } = container;
    inventory.set(id, { kind: 'container', id: shortId(id), pod, name, sandbox, pid, devices, removedVolume });
  }

  function rereadDevices(which: 'all' | 'with disks') {
    for (const [id, container] of live) if (which === 'all' || container.disks.length > 0) describe(id, container);
  }

  return {
    findStarted,
    findEnded,
    rereadDevices,
    inventory,
    live: () => [...live.values()],
    isLive: (id: string) => live.has(id),
    problem: () => problem,
  };
}
