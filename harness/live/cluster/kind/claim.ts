// Who owns which cluster. Every change of owner happens under one lock.
import { randomBytes } from 'node:crypto';
import { existsSync } from 'node:fs';
import { rm } from 'node:fs/promises';
import { join } from 'node:path';
import { locked } from './host/cache.ts';
import { command } from './host/command.ts';
import { stateFolder } from './host/folders.ts';
import type { Plan } from './node/types.ts';
import {
  type ClusterRecord,
  folderOf,
  listNames,
  listRecords,
  newName,
  RECORD_FILE,
  saveRecord,
} from './host/record.ts';
import { isInUse, ownerFor } from '../../host/process.ts';
import type { ProgressMonitor } from '../types.ts';

/** Writes down a cluster that is about to be made, under a name that nothing has. */
export async function claimNew(plan: Plan, monitor: ProgressMonitor): Promise<ClusterRecord> {
  const { engine, source, workers, inputs, settings, kubernetes } = plan;
  const networks = await command(engine, ['network', 'ls', '--format={{.Name}}']);
  return exclusively(monitor, async () => {
    let name = newName();
    while (networks.includes(name) || existsSync(folderOf({ name }))) name = newName();
    const record: ClusterRecord = {
      name,
      id: `${name}-${randomBytes(6).toString('hex')}`,
      engine,
      image: source.image,
      workloadImage: source.workloadImage,
      runtimeUnit: source.runtime,
      runtime: source.builtRuntime,
      kubernetes,
      workers,
      inputs,
      settings,
      createdAt: new Date().toISOString(),
      booted: false,
      owner: ownerFor(),
    };
    await saveRecord(record);
    return record;
  });
}

/** Takes over the smallest of the wanted clusters that no live process owns. */
export function claimUnused(
  wanted: (record: ClusterRecord) => boolean,
  monitor: ProgressMonitor,
): Promise<ClusterRecord | undefined> {
  return exclusively(monitor, async () => {
    const unused = (await listRecords()).filter((record) => !isInUse(record) && wanted(record));
    const [found] = unused.toSorted((a, b) => a.workers - b.workers);
    if (!found) return undefined;
    const record = { ...found, owner: ownerFor() };
    await saveRecord(record);
    return record;
  });
}

/** Removes the folders of clusters whose process died just before it wrote the record, or just after it removed it. */
export function discardUnrecorded(monitor: ProgressMonitor): Promise<void> {
  return exclusively(monitor, async () => {
    for (const name of await listNames()) {
      const folder = folderOf({ name });
      if (!existsSync(join(folder, RECORD_FILE))) await rm(folder, { recursive: true, force: true });
    }
  });
}

const exclusively = <T>(monitor: ProgressMonitor, work: () => Promise<T>) =>
  locked(join(stateFolder(), 'owners'), 'the list of clusters', monitor, work);
