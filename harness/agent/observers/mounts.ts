import { readFileSync } from 'node:fs';
import type { NodeReport } from '../../history/events.ts';
import type { State } from '../state.ts';
import { Inventory, type Report } from './inventory.ts';
import {
  isBlock,
  isKubelets,
  isLoop,
  linesThatMatter,
  ownDisks,
  parseMountTable,
  type MountEntry,
} from './mount-table.ts';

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
  let whole = '';
  let text = '';
  let hasDisks = false;
  let table: MountEntry[] = [];
  let own = new Set<string>();

  /** Gives whether anything in the table has changed, even a mount that is not reported. */
  function poll(): boolean {
    const before = { whole, text };
    for (let reads = 0; reads < MOST_READS; reads++) {
      const last = { whole, text };
      whole = readFileSync(file, 'utf8');
      if (whole !== last.whole) text = linesThatMatter(whole);
      if (text === last.text) break;
    }
    if (text !== before.text) update();
    return whole !== before.whole;
  }

  function update() {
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
    hasDisks = [...mounts.values()].some(({ device }) => isBlock(device) && !own.has(device));
    inventory.replace(mounts);
  }

  return {
    poll,
    inventory,
    /** Whether a volume on a block device is mounted. */
    hasDisks: () => hasDisks,
    isOwnDisk: (device: string) => own.has(device),
    deviceAt: (path: string) => table.findLast((entry) => entry.path === path)?.device,
  };
}
