import { existsSync, readFileSync } from 'node:fs';
import { onPath } from '../../../host/path.ts';

const CAP_SYS_RESOURCE = 24n;

export const isRoot = (): boolean => process.getuid?.() === 0;
export const isDebianLike = (): boolean => existsSync('/etc/debian_version') && onPath('apt-get') !== undefined;
export const hasCgroupV2 = (): boolean => existsSync('/sys/fs/cgroup/cgroup.controllers');
export const goArchitecture = (): string => (process.arch === 'x64' ? 'amd64' : process.arch);

/** Whether nodes are made from Debian's and conda-forge's packages, and not from the official images. */
export function buildsFromPackages(): boolean {
  if (process.env.KUBE_TEARDOWN_NODES === 'official') return false;
  return isRoot() && isDebianLike() && onPath('micromamba') !== undefined;
}

export function canRaiseLimits(): boolean {
  const bounding = /^CapBnd:\s*(\w+)/m.exec(readFileSync('/proc/self/status', 'utf8'))?.[1] ?? '0';
  return ((BigInt(`0x${bounding}`) >> CAP_SYS_RESOURCE) & 1n) === 1n;
}

export function hardLimit(name: 'open files' | 'processes'): number {
  const value = new RegExp(`^Max ${name}\\s+\\S+\\s+(\\d+)`, 'm').exec(readFileSync('/proc/self/limits', 'utf8'))?.[1];
  return value === undefined ? Infinity : Number(value);
}
