// What is written down about a cluster before any of it is made, so that it can be found and removed whatever happens.
import { randomBytes } from 'node:crypto';
import { mkdir, readdir, readFile, rename, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { stateFolder } from './folders.ts';
import type { Cluster } from '../../types.ts';
import type { Owner } from '../../../host/process.ts';

export interface ClusterRecord extends Pick<
  Cluster,
  'name' | 'kubernetes' | 'createdAt' | 'settings' | 'workloadImage'
> {
  /** Labels its containers and network, and names its disks' files. Nothing without it is ever removed. */
  id: string;
  engine: NonNullable<Cluster['engine']>;
  image: string;
  workers: number;
  runtimeUnit?: string;
  /** Of a built node. */
  runtime?: 'containerd-1' | 'containerd-2';
  /** A digest of all that decides what the cluster is, but for the number of workers. */
  inputs: string;
  booted: boolean;
  /** It was kept to be looked at or resumed, and other work must not be judged on it. */
  dirty?: boolean;
  /** The process that uses it. A kept cluster has none. */
  owner?: Owner;
}

export const ID_LABEL = 'kube-teardown.id';
const NAME = /^kt-[0-9a-f]{4}$/;
export const RECORD_FILE = 'cluster.json';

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
