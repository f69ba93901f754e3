import { lstatSync, readFileSync } from 'node:fs';
import type { NodeReport } from '../../history/events.ts';
import type { Runtime } from '../runtimes/runtime.ts';
import type { State } from '../state.ts';
import { Inventory, type Report } from './inventory.ts';
import { isKubelets, isLocal, isWithin, parseMountTable, type MountEntry } from './mount-table.ts';
import { NodeStorage } from './node-storage.ts';

type Mount = Extract<NodeReport, { kind: 'mount' }>;

interface Options {
  report: Report;
  runtime: Runtime;
  /** A number that is higher after each report, and is never given again on this node. */
  serial: () => number;
  /** Keeps the ids, so that a restart of the agent does not look like an unmount, and what the node was booted with. */
  state: State<{ ids: Record<string, string>; own: string[] }>;
  onChange?: (storage: NodeStorage) => void;
  file?: string;
}

/** A table that changes during a read can skip entries, so it is read until two reads agree. */
const MOST_READS = 10;
const SUBPATH = /\/volume-subpaths\/[^/]+\/[^/]+\/\d+$/;

export function observeMounts({ report, runtime, serial, state, onChange, file = '/proc/self/mountinfo' }: Options) {
  const inventory = new Inventory<Mount>(report);
  const keyOf = ({ kernelId, device, root, path }: MountEntry) => `${kernelId} ${device} ${root} ${path}`;
  const isRuntimes = (path: string) => runtime.folders.some((folder) => path !== folder && isWithin(path, folder));
  let { ids = {}, own } = state.load() ?? {};
  let text = '';
  let mounts = new Map<string, Mount>();
  let hasVolumes = false;
  let storage = new NodeStorage([], [], runtime);

  /** Gives whether anything in the table has changed, even a mount that is not reported. */
  function poll(): boolean {
    const before = text;
    for (let reads = 0, last; reads < MOST_READS && text !== last; reads++) {
      last = text;
      text = readFileSync(file, 'utf8');
    }
    if (text !== before) update(parseMountTable(text));
    return text !== before;
  }

  function update(table: MountEntry[]) {
    own ??= table
      .filter((entry, index) => !isKubelets(entry.path) && !isRuntimes(entry.path) && !isBoundFromVolume(table, index))
      .map(keyOf);
    const ownKeys = new Set(own);
    const ownMounts = table.filter((entry) => ownKeys.has(keyOf(entry)));
    storage = new NodeStorage(table, ownMounts, runtime);
    onChange?.(storage);
    hasVolumes = false;
    const earlier = mounts;
    mounts = new Map();
    for (const entry of storage.table) {
      const { kernelId, device, root, path, fs } = entry;
      const key = keyOf(entry);
      const isVolume = !ownKeys.has(key) && !isRuntimes(path) && storage.mayBeVolume(entry);
      hasVolumes ||= isVolume;
      if (!isVolume && !isKubelets(path)) continue;
      const id = ids[key] ?? `${kernelId}.${serial()}`;
      mounts.set(key, earlier.get(key) ?? { kind: 'mount', id, path, device, root, fs, ...subPathFile(path, table) });
    }
    ids = Object.fromEntries([...mounts].map(([key, { id }]) => [key, id]));
    state.save({ ids, own });
    inventory.replace(mounts);
  }

  return {
    poll,
    inventory,
    /** Whether anything is mounted that may be a volume, which a token or a secret is not. */
    hasVolumes: () => hasVolumes,
    storage: () => storage,
    deviceAt: (path: string) => storage.table.findLast((entry) => entry.path === path)?.device,
  };
}

/** Asked once for each mount, as a look keeps it busy for a moment. */
function subPathFile(path: string, table: MountEntry[]): Pick<Mount, 'file'> {
  if (!SUBPATH.test(path) || table.some((entry) => entry.path === path && !isLocal(entry))) return {};
  try {
    const { ino, birthtimeNs } = lstatSync(path, { bigint: true });
    return { file: `${ino}.${birthtimeNs}` };
  } catch {
    // It has gone, or its disk has.
    return {};
  }
}

/**
 * An agent in a pod starts after the kubelet has mounted volumes. A table is in the order of mounting, so what the
 * kubelet took a volume from comes before the kubelet's mount, and a stray mount of that volume comes after.
 */
function isBoundFromVolume(table: MountEntry[], index: number): boolean {
  const { device, root } = table[index]!;
  const isSame = (entry: MountEntry) => entry.device === device && isWithin(root, entry.root);
  return isKubelets(table.slice(0, index).find(isSame)?.path ?? '');
}
