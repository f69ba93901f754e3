import { readFileSync } from 'node:fs';
import type { NodeReport } from '../../history/events.ts';
import type { State } from '../state.ts';
import { Inventory, type Report } from './inventory.ts';
import { isKubelets, isLoop, linesThatMatter, ownDisks, parseMountTable, type MountEntry } from './mount-table.ts';

type Mount = Extract<NodeReport, { kind: 'mount' }>;

interface Options {
  report: Report;
  /** A number that is higher after each report, and is never given again on this node. */
  serial: () => number;
  /** Keeps the ids, so that a restart of the agent does not look like an unmount. */
  state: State<Record<string, string>>;
  file?: string;
}

/** A table that changes during a read can skip entries, so it is read until two reads agree. */
const MOST_READS = 10;

export function observeMounts({ report, serial, state, file = '/proc/self/mountinfo' }: Options) {
  const inventory = new Inventory<Mount>(report);
  let ids = state.load() ?? {};
  let text = '';
  let table: MountEntry[] = [];
  let own = new Set<string>();

  function poll() {
    const before = text;
    for (let reads = 0; reads < MOST_READS; reads++) {
      const last = text;
      text = linesThatMatter(readFileSync(file, 'utf8'));
      if (text === last) break;
    }
    if (text === before) return;
    table = parseMountTable(text);
    own = ownDisks(table);
    const mounts = new Map<string, Mount>();
    for (const { kernelId, device, root, path, fs } of table) {
      if (!isKubelets(path) && (!isLoop(device) || own.has(device))) continue;
      const key = `${kernelId} ${device} ${root} ${path}`;
      mounts.set(key, { kind: 'mount', id: ids[key] ?? `${kernelId}.${serial()}`, path, device, fs });
    }
    ids = Object.fromEntries([...mounts].map(([key, { id }]) => [key, id]));
    state.save(ids);
    inventory.replace(mounts);
  }

  return {
    poll,
    inventory,
    isOwnDisk: (device: string) => own.has(device),
    deviceAt: (path: string) => table.findLast((entry) => entry.path === path)?.device,
  };
}
