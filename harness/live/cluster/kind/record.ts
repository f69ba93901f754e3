// What is written down about a cluster before any of it is made, so that it can be found and removed whatever happens.
import { randomBytes } from 'node:crypto';
import { readFileSync } from 'node:fs';
import { mkdir, readdir, readFile, rename, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { stateFolder } from './host/folders.ts';
import type { Cluster } from '../types.ts';

export interface ClusterRecord extends Pick<
  Cluster,
  'name' | 'engine' | 'kubernetes' | 'createdAt' | 'settings' | 'workloadImage'
> {
  /** Labels its containers and network, and names its disks' files. Nothing without it is ever removed. */
  id: string;
  image: string;
  workers: number;
  /** A digest of all that decides what the cluster is, but for the number of workers. */
  inputs: string;
  booted: boolean;
  /** The process that uses it. A kept cluster has none. */
  owner?: Owner;
}

/** A process id alone could be another process's by now. */
export interface Owner {
  pid: number;
  started: string;
}

export const ID_LABEL = 'kube-teardown.id';
const NAME = /^kt-[0-9a-f]{4}$/;
export const RECORD_FILE = 'cluster.json';
const GROUP_FIELD = 2;
const START_TIME_FIELD = 19;

type Named = Pick<ClusterRecord, 'name'>;

export const newName = (): string => `kt-${randomBytes(2).toString('hex')}`;
export const folderOf = ({ name }: Named): string => join(stateFolder(), name);
export const kubeconfigOf = (record: Named): string => join(folderOf(record), 'kubeconfig');
export const exchangeOf = (record: Named, node: string): string =>
  join(folderOf(record), node.slice(record.name.length + 1));

/** As kind names them. The control plane is first. */
export const nodeNames = ({ name, workers }: Pick<ClusterRecord, 'name' | 'workers'>): [string, ...string[]] => [
  `${name}-control-plane`,
  ...Array.from({ length: workers }, (_, index) => `${name}-worker${index === 0 ? '' : index + 1}`),
];

export async function saveRecord(record: ClusterRecord): Promise<void> {
  // The folder will hold the kubeconfig and the agents' sockets.
  await mkdir(folderOf(record), { recursive: true, mode: 0o700 });
  const path = join(folderOf(record), RECORD_FILE);
  await writeFile(`${path}.new`, JSON.stringify(record, undefined, 2), { flush: true });
  await rename(`${path}.new`, path);
}

/** Of the clusters' folders, whether or not they hold a record. */
export const listNames = async (): Promise<string[]> =>
  (await readdir(stateFolder()).catch(() => [])).filter((name) => NAME.test(name));

export async function listRecords(): Promise<ClusterRecord[]> {
  const names = await listNames();
  const read = async (name: string) =>
    JSON.parse(await readFile(join(folderOf({ name }), RECORD_FILE), 'utf8')) as ClusterRecord;
  const records = await Promise.all(names.map((name) => read(name).catch(() => undefined)));
  return records.filter((record) => record !== undefined);
}

export const ownerFor = (pid = process.pid): Owner => ({ pid, started: startOf(pid) ?? '' });

export const isInUse = ({ owner }: Pick<ClusterRecord, 'owner'>): boolean =>
  owner !== undefined && startOf(owner.pid) === owner.started;

/** Undefined for a process that has ended. */
export function statusOf(pid: number): { group: number; startTime: string } | undefined {
  try {
    const stat = readFileSync(`/proc/${pid}/stat`, 'utf8');
    const fields = stat.slice(stat.lastIndexOf(')') + 2).split(' ');
    return fields[0] === 'Z' ? undefined : { group: Number(fields[GROUP_FIELD]), startTime: fields[START_TIME_FIELD]! };
  } catch {
    return undefined;
  }
}

function startOf(pid: number) {
  const status = statusOf(pid);
  return status && `${readFileSync('/proc/sys/kernel/random/boot_id', 'utf8').trim()}/${status.startTime}`;
}
