import { readdir, rm } from 'node:fs/promises';
import { join } from 'node:path';
import pRetry from 'p-retry';
import { EnvironmentError } from '../../../errors.ts';
import { attachedDisks, DETACH } from './disks.ts';
import { command } from './host/command.ts';
import { runOnce } from './host/engine.ts';
import { isRoot } from './host/facts.ts';
import { stopStrays } from './host/strays.ts';
import { type ClusterRecord, folderOf, ID_LABEL, nodeNames, RECORD_FILE } from './host/record.ts';

/** The kernel lets go of a device only once its last user has, and a node's mounts go a moment after the node. */
const DETACHING = { retries: 7, minTimeout: 50 };

/** Removes whatever exists of the cluster. The record goes last, so a removal that fails can be tried again. */
export async function removeCluster(record: ClusterRecord): Promise<void> {
  await stopStrays();
  // The engine may be in the middle of clearing up after a node that has just stopped.
  await pRetry(() => removeFromEngine(record), { retries: 3, minTimeout: 1000 });
  await pRetry(() => detachDisks(record), DETACHING);
  await removeAllButRecord(record).catch(() => removeAsRoot(record));
  await rm(folderOf(record), { recursive: true, force: true });
}

async function removeFromEngine(record: ClusterRecord) {
  const { engine } = record;
  const list = async (label: string, ...args: string[]) =>
    (await command(engine, [...args, '--quiet', `--filter=label=${label}`])).split('\n').filter(Boolean);
  const removeAll = async (names: string[], ...args: string[]) => {
    if (names.length > 0) await command(engine, [...args, ...names]);
  };
  const ours = `${ID_LABEL}=${record.id}`;
  const atOnce = engine === 'podman' ? ['--time=0'] : [];
  await removeAll(await list(ours, 'ps', '--all'), 'rm', '--force', '--volumes', ...atOnce);
  if (engine === 'podman') {
    // There kind makes each node's volume beforehand, labelled with the node's name.
    const volumes = await Promise.all(nodeNames(record).map((name) => list(`${name}=true`, 'volume', 'ls')));
    await removeAll(volumes.flat(), 'volume', 'rm');
  }
  await removeAll(await list(ours, 'network', 'ls'), 'network', 'rm');
}

async function detachDisks({ id, engine, image }: ClusterRecord) {
  const disks = await attachedDisks(id);
  if (disks.length === 0) return;
  const args = ['-c', DETACH, 'detach', id, ...disks];
  await (isRoot() ? command('sh', args) : runOnce(engine, image, ['sh', ...args], { privileged: true }));
  const left = await attachedDisks(id);
  if (left.length > 0) throw new EnvironmentError(`Something still uses its loop devices: ${left.join(', ')}`);
}

async function removeAllButRecord(record: ClusterRecord) {
  for (const name of await readdir(folderOf(record)).catch(() => [])) {
    if (name !== RECORD_FILE) await rm(join(folderOf(record), name), { recursive: true, force: true, maxRetries: 3 });
  }
}

/** Nodes run as root, so a folder that one made in its exchange cannot be emptied by another user. */
function removeAsRoot(record: ClusterRecord) {
  const empty: [string, ...string[]] = ['find', '/state', '-mindepth', '2', '-delete'];
  return runOnce(record.engine, record.image, empty, { privileged: true, volumes: [`${folderOf(record)}:/state`] });
}
