// Who holds a volume apart from the node's own mount table. It goes by processes, so it needs nothing of the runtime.
import { createHash } from 'node:crypto';
import type { NodeReport } from '../../history/events.ts';
import type { Runtime } from '../runtimes/runtime.ts';
import { podOfProcess } from './cgroups.ts';
import { processIds, readLink, readText } from './files.ts';
import { Inventory, type Report } from './inventory.ts';
import { backingKey, isLocal, isWithin, parseMountTable, type Backing, type MountEntry } from './mount-table.ts';
import type { NodeStorage } from './node-storage.ts';
import type { OpenFiles } from './open-files.ts';

type Use = Extract<NodeReport, { kind: 'use' }>;

interface Options {
  report: Report;
  runtime: Runtime;
  storage: () => NodeStorage;
  /** Reads the node's own table again. */
  look: () => void;
  openFiles: OpenFiles;
  /** Their descriptors are many, and are not looked at. */
  daemons: () => number[];
  pids?: () => number[];
}

interface Namespace {
  text: string;
  table: MountEntry[];
  volumes: MountEntry[];
  /** What it was held against. */
  node: NodeStorage;
}

const ID_DIGITS = 10;

export function observeUses({ report, runtime, storage, look, openFiles, daemons, pids = processIds }: Options) {
  const inventory = new Inventory<Use>(report);
  const nodes = namespaceOf('self');
  let namespaces = new Map<string, Namespace>();
  let folders = new Map<string, Backing & { folder: string }>();
  let helpers: number[] = [];
  /** A container ended while a poll was under way. */
  let hasEnded = false;
  const livingNamespaces = () => new Set(pids().map(namespaceOf));

  /** An exiting process has no table. */
  function read(pid: number, name = ''): Namespace | undefined {
    const text = readText(`/proc/${pid}/mountinfo`);
    if (!text) return undefined;
    const known = namespaces.get(name);
    if (known?.text === text && (known.volumes.length === 0 || known.node === storage())) return known;
    look();
    const node = storage();
    const table = node.withRawDevices(parseMountTable(text));
    openFiles.noteTable(table, node);
    // A propagated copy whose original went between the two readings must not pass for a mount of its own.
    const again = readText(`/proc/${pid}/mountinfo`);
    const kept = new Set((again === text ? table : parseMountTable(again ?? '')).map(({ kernelId }) => kernelId));
    return { text, table, node, volumes: node.volumesIn(table).filter(({ kernelId }) => kept.has(kernelId)) };
  }

  function poll() {
    hasEnded = false;
    look();
    const commands = new Map(pids().map((pid) => [pid, readText(`/proc/${pid}/comm`)?.trim() ?? '']));
    helpers = [...commands].flatMap(([pid, command]) => (runtime.helpers.test(command) ? pid : []));
    const users = [...commands.keys()].filter((pid) => !helpers.includes(pid));
    const uses = new Map<string, Use>();
    const found: typeof namespaces = new Map();
    folders = new Map();

    function add(how: Use['how'], pid: number, { device, root, folder }: Backing & { folder?: string | undefined }) {
      const namespace = namespaceOf(pid);
      const pod = podOfProcess(pid);
      const key = `${namespace} ${how} ${pod} ${device} ${root}`;
      if (!namespace || uses.has(key)) return;
      const id = createHash('sha256').update(key).digest('hex').slice(0, ID_DIGITS);
      uses.set(key, { kind: 'use', id, how, device, root, pid, command: commands.get(pid) ?? '', pod });
      if (folder) folders.set(backingKey({ device, root }), { device, root, folder });
    }

    for (const pid of users.sort((one, other) => one - other)) {
      const name = namespaceOf(pid);
      const namespace = name && name !== nodes && !found.has(name) && read(pid, name);
      if (!namespace) continue;
      found.set(name, namespace);
      for (const entry of namespace.volumes) {
        const isSafe = namespace.table.every((other) => isLocal(other) || !isWithin(entry.path, other.path));
        add('mounted', pid, { ...entry, folder: isSafe ? `/proc/${pid}/root${entry.path}` : undefined });
      }
    }
    namespaces = found;

    const node = storage();
    const attached = new Set([node, ...found.values()].flatMap(({ table }) => table.map(({ kernelId }) => kernelId)));
    const skipped = new Set(daemons());
    const others = users.filter((pid) => !skipped.has(pid));
    for (const held of openFiles.heldBy(others, attached)) add('open', held.pid, held);
    const left = uses.size > 0 && hasEnded ? livingNamespaces() : undefined;
    for (const key of uses.keys()) if (left && !left.has(namespaceIn(key))) uses.delete(key);
    inventory.replace(uses);
  }

  /** For when a container has ended: far cheaper than a poll. */
  function dropEnded(pod: string) {
    hasEnded = true;
    if (!inventory.items.some((use) => use.pod === pod)) return;
    const left = livingNamespaces();
    for (const key of inventory.keys) if (!left.has(namespaceIn(key))) inventory.delete(key);
  }

  return {
    poll,
    dropEnded,
    inventory,
    /** The runtime's own processes, at the last poll. */
    helpers: () => helpers,
    /** Nothing if the process is exiting. */
    mountsOf: (pid: number) => read(pid, namespaceOf(pid)),
    /** A way into each volume through one of its users, which leaves the node's own mounts free to go. */
    folders: () => [...folders.values()],
  };
}

const namespaceIn = (key: string) => key.slice(0, key.indexOf(' '));

export const namespaceOf = (pid: number | 'self'): string | undefined => readLink(`/proc/${pid}/ns/mnt`);
