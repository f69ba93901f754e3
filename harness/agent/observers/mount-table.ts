import { AGENT_HOME, EXCHANGE, KUBELET_ROOT } from '../paths.ts';

export interface MountEntry {
  /** The kernel gives it to another mount as soon as this one has gone. */
  kernelId: string;
  device: string;
  /** The folder of the file system that is mounted. */
  root: string;
  path: string;
  fs: string;
}

/** What the engine mounts. These are the node's own even on a host that runs from a loop device. */
const OWN_PATHS = new Set(['/', '/var', '/etc/hosts', '/lib/modules', '/usr/lib/modules', AGENT_HOME, EXCHANGE]);

/** Only a space parts fields and only a line feed ends a line, as the kernel escapes no other white space but tabs. */
const ENTRY = /^(\d+) \d+ (\d+:\d+) ([^ ]+) ([^ ]+) .*? - ([^ ]+)/s;

/** Reads /proc/PID/mountinfo. */
export function parseMountTable(text: string): MountEntry[] {
  return text.split('\n').flatMap((line) => {
    const [, kernelId, device, root, path, fs] = ENTRY.exec(line) ?? [];
    if (!kernelId || !device || !root || !path || !fs) return [];
    // A raw volume is a bind mount of its device file, which the table lists under the device of /dev.
    const raw = fs.endsWith('tmpfs') ? /^\/loop(\d+)$/.exec(root)?.[1] : undefined;
    return { kernelId, device: raw ? `7:${raw}` : device, root: unescaped(root), path: unescaped(path), fs };
  });
}

const BLOCK_OR_KUBELETS = new RegExp(`\\n\\d+ \\d+ (?:[1-9]|[^ \\n]+ [^ \\n]+ ${KUBELET_ROOT}/)[^\\n]*`, 'g');

/** Most of a table, and most of its changes, are the runtime's overlays and namespaces, which need not be parsed. */
export const linesThatMatter = (text: string): string => `\n${text}`.match(BLOCK_OR_KUBELETS)?.join('') ?? '';

export const isLoop = (device: string): boolean => device.startsWith('7:');
export const isBlock = (device: string): boolean => !device.startsWith('0:');
export const isKubelets = (path: string): boolean => path.startsWith(`${KUBELET_ROOT}/`);

/** The block devices that the node itself lives on, given its own table. */
export function ownDisks(table: MountEntry[]): Set<string> {
  const own = table.filter(({ device, path }) => OWN_PATHS.has(path) || !(isLoop(device) || isKubelets(path)));
  return new Set(own.map(({ device }) => device).filter(isBlock));
}

const unescaped = (path: string) =>
  path
    .replace(/\/\/deleted$/, '')
    .replace(/\\([0-7]{3})/g, (_, octal: string) => String.fromCharCode(parseInt(octal, 8)));
