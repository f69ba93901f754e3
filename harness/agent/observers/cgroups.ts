import { existsSync, readdirSync } from 'node:fs';
import { ifPresent, namesIn, readText } from './files.ts';

const ROOT = '/sys/fs/cgroup';
/** With kind's cgroupRoot and without, under the systemd driver and under cgroupfs. */
const POD_PARENTS = ['kubelet.slice/kubelet-kubepods.slice', 'kubelet/kubepods', 'kubepods.slice', 'kubepods'];
const QOS_CLASS = /(besteffort|burstable)(\.slice)?$/;
/** A uid, in which systemd has `_` for `-`, or the hash that a static pod has for one. */
const POD = /(?:^|[-/])pod([0-9a-f]{8}(?:[-_][0-9a-f]{4}){3}[-_][0-9a-f]{12}|[0-9a-f]{32})/;

/** The one hierarchy of cgroup v2 or, of v1's, one that every kubelet requires. */
export const cgroupHierarchy = (): string => (existsSync(`${ROOT}/cgroup.controllers`) ? ROOT : `${ROOT}/memory`);

export const podOfCgroup = (path: string): string | undefined => POD.exec(path)?.[1]?.replaceAll('_', '-');

export const podOfProcess = (pid: number): string | undefined => podOfCgroup(readText(`/proc/${pid}/cgroup`) ?? '');

/** The folder that an OCI `cgroupsPath` stands for. The systemd driver spells it `slice:prefix:name`. */
export function cgroupFolder(cgroupsPath: string): string {
  const [slice = '', prefix, name] = cgroupsPath.split(':');
  if (name === undefined) return cgroupsPath;
  const words = slice.replace(/\.slice$/, '').split('-');
  const slices = words.map((_, index) => `${words.slice(0, index + 1).join('-')}.slice`);
  return `/${slices.join('/')}/${prefix}-${name}.scope`;
}

export function podCgroups(hierarchy: string): { pod: string; folder: string }[] {
  const pods: { pod: string; folder: string }[] = [];
  const search = (folder: string) => {
    for (const name of namesIn(folder)) {
      if (QOS_CLASS.test(name)) search(`${folder}/${name}`);
      const pod = name.includes('pod') && podOfCgroup(name);
      if (pod) pods.push({ pod, folder: `${folder}/${name}` });
    }
  };
  for (const parent of POD_PARENTS) search(`${hierarchy}/${parent}`);
  return pods;
}

export const processesIn = (folder: string): number[] =>
  (readText(`${folder}/cgroup.procs`)?.match(/\d+/g) ?? []).map(Number);

/** Some process of the cgroup, or of one below it. */
export function anyProcessIn(folder: string): number | undefined {
  if (!existsSync(folder)) return undefined;
  const pid = parseInt(readText(`${folder}/cgroup.procs`) ?? '', 10);
  if (pid > 0) return pid;
  for (const entry of ifPresent(() => readdirSync(folder, { withFileTypes: true })) ?? []) {
    const below = entry.isDirectory() ? anyProcessIn(`${folder}/${entry.name}`) : undefined;
    if (below) return below;
  }
  return undefined;
}
