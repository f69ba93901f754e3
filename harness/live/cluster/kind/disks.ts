// Loop devices belong to the whole host. Ours are known by the name of their backing file, which holds the cluster's id.
import { readdir, readFile } from 'node:fs/promises';
import { basename } from 'node:path';
import { EnvironmentError } from '../../../errors.ts';
import type { ClusterNode, Disk, Disks } from '../types.ts';

const DISK_SIZE = '32M';
const MAX_DISKS = 512;
/** How many returned disks one `take` tries before it attaches another. */
const CANDIDATES = 4;
const BACKING_FOLDER = '/var/lib/kube-teardown-disks';

const FUNCTIONS = String.raw`set -eu
id=$1; shift
ours() { case $(cat "/sys/block/$1/loop/backing_file" 2>/dev/null) in */"$id"-*.img*) ;; *) return 1 ;; esac; }
# A container has files only for the devices that existed when it started.
present() { [ -b "/dev/$1" ] || mknod "/dev/$1" b $(tr : ' ' <"/sys/block/$1/dev") || [ -b "/dev/$1" ]; }
`;

// mkfs opens the device exclusively, so it refuses one that is mounted anywhere, in any namespace.
// The kernel refuses to attach a device that another process has just taken, and then the next one is tried.
const TAKE = String.raw`${FUNCTIONS}
format() { ours "$1" && present "$1" && mkfs.ext4 -q -F -m 0 "/dev/$1" >&2 && echo "$1 $(cat "/sys/block/$1/dev")"; }
for name; do format "$name" && exit; done
mkdir -p ${BACKING_FOLDER}
file=$(mktemp ${BACKING_FOLDER}/"$id"-XXXXXX.img)
truncate -s ${DISK_SIZE} "$file"
for attempt in $(seq 200); do
  name=$(basename "$(losetup --find | cut -d' ' -f1)")
  if present "$name" && losetup "/dev/$name" "$file"; then format "$name"; exit; fi
done
exit 1`;

/**
 * Takes the cluster's id and then device names. Needs root, or a privileged container.
 * A kubelet locks a raw volume by stacking a loop device on it, whose backing file has no name once its node is gone.
 * No pod is left to write by then, so our disks are given a random mark, and a device that shows it is stacked on one.
 */
export const DETACH = `${FUNCTIONS}
mark=$(cat /proc/sys/kernel/random/uuid)
for name; do
  if ours "$name" && present "$name"; then printf %s "$mark" | dd of="/dev/$name" conv=fsync,nocreat status=none; fi
done
for file in $(grep -lxE '/|/ .deleted.|.*/volumeDevices/.*' /sys/block/loop*/loop/backing_file 2>/dev/null); do
  name=$(echo "$file" | cut -d/ -f4)
  if present "$name" && dd if="/dev/$name" iflag=direct bs=4096 count=1 status=none | grep -qaF "$mark"; then
    losetup --detach "/dev/$name"
  fi
done
for name; do if ours "$name"; then losetup --detach "/dev/$name" || ! ours "$name"; fi; done`;

/** `attached` names the devices that an earlier owner of the cluster left. */
export function diskPool(controlPlane: Pick<ClusterNode, 'run'>, id: string, attached: string[]): Disks {
  const free = [...attached];
  const all = new Set(attached);
  return {
    async take() {
      if (free.length === 0 && all.size >= MAX_DISKS) throw new EnvironmentError(`All ${MAX_DISKS} disks are in use`);
      const candidates = free.splice(0, CANDIDATES);
      let taken = '';
      try {
        const [name = '', device = ''] = (await controlPlane.run(['sh', '-c', TAKE, 'take', id, ...candidates])).split(
          ' ',
        );
        all.add((taken = name));
        return { path: `/dev/${name}`, device };
      } finally {
        free.push(...candidates.filter((name) => name !== taken));
      }
    },
    giveBack({ path }: Disk) {
      const name = basename(path);
      if (all.has(name) && !free.includes(name)) free.push(name);
    },
  };
}

/** The names, such as `loop3`, of the devices that the cluster has attached. Needs no privilege. */
export async function attachedDisks(id: string, sysBlock = '/sys/block'): Promise<string[]> {
  const loops = (await readdir(sysBlock).catch(() => [])).filter((name) => name.startsWith('loop'));
  const backingFile = (name: string) => readFile(`${sysBlock}/${name}/loop/backing_file`, 'utf8').catch(() => '');
  const files = await Promise.all(loops.map(backingFile));
  return loops.filter((_, index) => basename(files[index] ?? '').startsWith(`${id}-`));
}
