// What may be a volume is all but the node's own storage and the plumbing of the kernel, the kubelet and the runtime.
// No list of volumes would do: a stray mount can be on a node that was never told of the volume.
import { lstatSync } from 'node:fs';
import { join, relative } from 'node:path';
import { deviceNumber } from '../device-number.ts';
import type { Runtime } from '../runtimes/runtime.ts';
import { ifPresent, readText } from './files.ts';
import { kubeletRoot } from './kubelet-root.ts';
import { backingKey, isBlock, isLocal, isWithin, type Backing, type MountEntry } from './mount-table.ts';

const KERNELS =
  /^(proc|sysfs|cgroup2?|devpts|mqueue|nsfs|bpf|autofs|fusectl|pstore|binfmt_misc|rpc_pipefs|nfsd|fuse\.lxcfs|(hugetlb|debug|trace|security|config|selinux|efivar)fs)$/;
/** Made anew for each container or token, unless the node's own table has it in another role. */
const THROWAWAY = /^((dev)?tmpfs|ramfs|overlay|fuse\.fuse-overlayfs)$/;
const INLINE_VOLUME =
  /\/volumes\/kubernetes\.io~(projected|secret|configmap|downward-api|empty-dir)\/|\/volume-subpaths\//;
const SYSTEM_FOLDERS = ['/dev', '/etc', '/proc', '/run', '/sys', '/usr', '/var/log'];

/** The node's storage, as one reading of its mount table shows it. */
export class NodeStorage {
  readonly table: MountEntry[];
  readonly #own: MountEntry[];
  readonly #plumbing: Backing[];
  readonly #lasting: Set<string>;
  readonly #places: Set<string>;

  /** `own` are the mounts that the node was booted with. */
  constructor(table: MountEntry[], own: MountEntry[], runtime: Runtime) {
    const system = [...SYSTEM_FOLDERS, ...runtime.folders];
    const isLasting = ({ path }: MountEntry) =>
      !INLINE_VOLUME.test(path) && !system.some((folder) => isWithin(path, folder));
    this.#own = own;
    this.#plumbing = [...system, `${kubeletRoot()}/pods`].flatMap((folder) => this.#backingOf(folder) ?? []);
    this.#lasting = new Set(table.filter(isLasting).map(({ device }) => device));
    this.table = this.withRawDevices(table);
    this.#places = new Set(this.table.flatMap(placesIn(this.table)));
  }

  isOwnDisk(device: string): boolean {
    return this.#own.some((own) => own.device === device);
  }

  /** Also true of the copy that a new mount namespace begins with. */
  isOwnMount({ device, root, path }: MountEntry): boolean {
    return this.#own.some((own) => own.path === path && own.device === device && own.root === root);
  }

  mayBeVolume({ device, root, fs }: MountEntry): boolean {
    if (KERNELS.test(fs) || (THROWAWAY.test(fs) && !isBlock(device) && !this.#lasting.has(device))) return false;
    return !this.#plumbing.some((folder) => folder.device === device && isWithin(root, folder.root));
  }

  /** Of another namespace's table, what may be a volume and would stay if the node unmounted its own. */
  volumesIn(table: MountEntry[]): MountEntry[] {
    const isClone = table.some((entry) => entry.path === '/' && this.isOwnMount(entry));
    const placesOf = placesIn(table);
    const isCopy = (entry: MountEntry) =>
      (isClone && this.isOwnMount(entry)) || placesOf(entry).some((place) => this.#places.has(place));
    return table.filter((entry) => this.mayBeVolume(entry) && !isCopy(entry));
  }

  /** A raw volume is a bind mount of its device file, which a table lists under the device that holds the file. */
  withRawDevices(table: MountEntry[]): MountEntry[] {
    return table.map((entry) => {
      const mayBeRaw = entry.root !== '/' && (entry.fs.endsWith('tmpfs') || entry.path.includes('/volumeDevices/'));
      const device = mayBeRaw && this.#blockDeviceAt(entry);
      return device ? { ...entry, device, root: '/' } : entry;
    });
  }

  /** Asks the file where it was bound from, as asking the mount would make that busy for a moment. */
  #blockDeviceAt({ device, root }: Backing): string | undefined {
    const holder = this.#own.find((own) => own.device === device && isWithin(root, own.root) && isLocal(own));
    const file = holder && ifPresent(() => lstatSync(join(holder.path, relative(holder.root, root)), { bigint: true }));
    if (file) return file.isBlockDevice() ? deviceNumber(file.rdev) : undefined;
    return root.lastIndexOf('/') === 0 ? readText(`/sys/class/block${root}/dev`)?.trim() : undefined;
  }

  #backingOf(folder: string): Backing | undefined {
    const holders = this.#own.filter(({ path }) => isWithin(folder, path));
    const holder = holders.sort((one, other) => one.path.length - other.path.length).at(-1);
    return holder && { device: holder.device, root: join(holder.root, relative(holder.path, folder)) };
  }
}

/** An unmount is propagated to the mounts of the same thing whose parents are in its own parent's peer group. */
function placesIn(table: MountEntry[]): (entry: MountEntry) => string[] {
  const groups = new Map(table.map((entry) => [entry.kernelId, entry.groups]));
  return (entry) => (groups.get(entry.parentId) ?? []).map((group) => `${group} ${backingKey(entry)}`);
}
