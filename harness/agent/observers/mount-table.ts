import { kubeletRoot } from './kubelet-root.ts';

/** What a mount gives access to. */
export interface Backing {
  device: string;
  /** The folder of the file system that is mounted. */
  root: string;
}

export interface MountEntry extends Backing {
  /** The kernel gives it to another mount as soon as this one has gone. */
  kernelId: string;
  parentId: string;
  path: string;
  /** The peer groups from which it receives mounts and unmounts. */
  groups: string[];
  fs: string;
  /** Those of the file system, which all its mounts share. */
  options: string;
}

/** Only a space parts fields and only a line feed ends a line, as the kernel escapes no other white space but tabs. */
const ENTRY = /^(\d+) (\d+) (\d+:\d+) ([^ ]+) ([^ ]+) [^ ]+ (.*?)- ([^ ]+) ?[^ ]* ?(.*)/s;
/** Any other may have a server or a process behind it, which can keep a caller waiting for ever. */
const LOCAL = /^(ext[234]|xfs|btrfs|zfs|f2fs|bcachefs|vfat|exfat|ntfs3|overlay|(dev)?tmpfs|ramfs)$/;
/** A subPath is deeper, and its own pod may remove it. */
const REMOVED_VOLUME = /\/pods\/([^/ ]+)\/volumes\/[^/ ]+\/([^/ ]+)\/\/deleted /g;

/** Reads /proc/PID/mountinfo. */
export function parseMountTable(text: string): MountEntry[] {
  return text.split('\n').flatMap((line) => {
    const [, kernelId, parentId, device, root, path, tags = '', fs, options = ''] = ENTRY.exec(line) ?? [];
    if (!kernelId || !parentId || !device || !root || !path || !fs) return [];
    const groups = tags.match(/\d+/g) ?? [];
    return { kernelId, parentId, device, root: unescaped(root), path: unescaped(path), groups, fs, options };
  });
}

/** The kernel marks a mount of a folder that has been removed, even once another has taken its name. */
export const removedVolumeIn = (mountinfo: string, pod: string): string | undefined =>
  [...mountinfo.matchAll(REMOVED_VOLUME)].find(([, uid]) => uid === pod)?.[2];

export const isBlock = (device: string): boolean => !device.startsWith('0:');
export const isLocal = ({ fs }: MountEntry): boolean => LOCAL.test(fs);
export const isKubelets = (path: string): boolean => path.startsWith(`${kubeletRoot()}/`);
export const backingKey = ({ device, root }: Backing): string => `${device} ${root}`;

export const isWithin = (path: string, folder: string): boolean =>
  path.startsWith(folder) && (folder === '/' || path.length === folder.length || path[folder.length] === '/');

const unescaped = (path: string) =>
  path
    .replace(/\/\/deleted$/, '')
    .replace(/\\([0-7]{3})/g, (_, octal: string) => String.fromCharCode(parseInt(octal, 8)));
