import { mkdirSync, readdirSync, rmSync, statSync, symlinkSync } from 'node:fs';
import type { Handlers } from './control.ts';
import type { AgentCalls } from './protocol.ts';
import { runProgram } from './run.ts';
import { hostBootId } from './spool-format.ts';
import { lastingState } from './state.ts';

type Disk = Parameters<AgentCalls['presentDisk']>[0];

const BY_PATH = '/dev/disk/by-path';
const SPARE_LOOP_FILES = 24;

/** Makes again the device files and links that the node had before it rebooted. */
export async function restoreDisks(): Promise<Pick<Handlers, 'presentDisk' | 'withdrawDisk'>> {
  const state = lastingState<{ bootId: string; disks: Disk[] }>('disks');
  const bootId = hostBootId();
  const saved = state.load();
  // Once the host has rebooted, the same loop device may be somebody else's.
  let disks = saved?.bootId === bootId ? saved.disks : [];
  for (const disk of disks) await present(disk);

  return {
    async presentDisk(disk) {
      await present(disk);
      const replaced = (other: Disk) => other.wwn === disk.wwn && (disk.wwn !== undefined || other.path === disk.path);
      disks = [...disks.filter((other) => !replaced(other)), disk];
      state.save({ bootId, disks });
    },
    withdrawDisk({ wwn }) {
      rmSync(linkOf(wwn), { force: true });
      disks = disks.filter((disk) => disk.wwn !== wwn);
      state.save({ bootId, disks });
    },
  };
}

async function present({ path, device, wwn, block }: Disk) {
  if (!/^\/dev\/[\w-]+$/.test(path)) throw new Error(`Expected a path such as /dev/loop3, not ${path}`);
  if (!/^\d+:\d+$/.test(device)) throw new Error(`Expected a device such as 7:3, not ${device}`);
  const link = wwn === undefined ? undefined : linkOf(wwn);
  await makeDeviceFile(path, device);
  if (block) await makeSpareLoopFiles();
  if (!link) return;
  mkdirSync(BY_PATH, { recursive: true });
  rmSync(link, { force: true });
  symlinkSync(path, link);
}

async function makeDeviceFile(path: string, device: string) {
  if (isBlockDevice(path)) return;
  const { stderr } = await runProgram({ argv: ['mknod', '-m', '660', path, 'b', ...device.split(':')] });
  if (!isBlockDevice(path)) throw new Error(`Cannot make ${path}: ${stderr.trim()}`);
}

/** The kubelet locks a raw volume by attaching it to the host's next free loop device, and needs a file for that. */
async function makeSpareLoopFiles() {
  const count = readdirSync('/sys/block').filter((name) => name.startsWith('loop')).length + SPARE_LOOP_FILES;
  for (let minor = 0; minor < count; minor++) await makeDeviceFile(`/dev/loop${minor}`, `7:${minor}`);
}

const isBlockDevice = (path: string) => statSync(path, { throwIfNoEntry: false })?.isBlockDevice() ?? false;

/** The name that udev would give LUN 0 of the target, which is where the kubelet's plugin looks. */
function linkOf(wwn: string): string {
  if (!/^[0-9a-f]+$/i.test(wwn)) throw new Error(`Expected a WWN of hexadecimal digits, not ${wwn}`);
  return `${BY_PATH}/pci-0000:00:00.0-fc-0x${wwn}-lun-0`;
}
