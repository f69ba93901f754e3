import { rm } from 'node:fs/promises';
import pRetry from 'p-retry';
import { attachedDisks, DETACH } from './disks.ts';
import { command } from './host/command.ts';
import { runOnce } from './host/engine.ts';
import { isRoot } from './host/facts.ts';
import { type ClusterRecord, folderOf, ID_LABEL, nodeNames } from './record.ts';

/** Removes whatever exists of the cluster. The record goes last, so a removal that fails can be tried again. */
export async function removeCluster(record: ClusterRecord): Promise<void> {
  // An engine that was still starting a node when kind was stopped goes on for a moment.
  await pRetry(() => removeFromEngine(record), { retries: 3, minTimeout: 1000 });
  await detachDisks(record);
  await rm(folderOf(record), { recursive: true, force: true, maxRetries: 3 }).catch(async () => {
    await removeAsRoot(record);
    await rm(folderOf(record), { recursive: true, force: true });
  });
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
}

/** Nodes run as root, so a folder that one made in its exchange cannot be emptied by another user. */
function removeAsRoot(record: ClusterRecord) {
  const empty: [string, ...string[]] = ['find', '/state', '-mindepth', '2', '-delete'];
  return runOnce(record.engine, record.image, empty, { privileged: true, volume: `${folderOf(record)}:/state` });
}
