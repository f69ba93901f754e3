import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { messageOf } from '../../../errors.ts';
import { claimUnused, discardUnrecorded } from './claim.ts';
import { folderOf, listNames, listRecords, RECORD_FILE } from './host/record.ts';
import { isInUse } from '../../host/process.ts';
import { removeCluster } from './remove.ts';
import type { ProgressMonitor } from '../types.ts';

export type Cleaned =
  | { name: string; outcome: 'removed' }
  | { name: string; outcome: 'in use'; pid: number | undefined }
  | { name: string; outcome: 'failed'; reason: string };

/** Removes kept clusters, and those whose process died. One that cannot be removed does not stop the rest. */
export async function* cleanClusters(monitor: ProgressMonitor): AsyncGenerator<Cleaned> {
  if ((await listNames()).length === 0) return;
  await discardUnrecorded(monitor);
  const [names, records] = [await listNames(), await listRecords()];
  for (const name of names) {
    const listed = records.find((record) => record.name === name);
    if (!listed) {
      const path = join(folderOf({ name }), RECORD_FILE);
      const isDamaged = existsSync(path) && !(await listRecords()).some((record) => record.name === name);
      if (isDamaged) yield { name, outcome: 'failed', reason: `its record, ${path}, cannot be read` };
      continue;
    }
    const record = isInUse(listed) ? undefined : await claimUnused((other) => other.name === name, monitor);
    if (!record) {
      yield { name, outcome: 'in use', pid: listed.owner?.pid };
      continue;
    }
    yield await removeCluster(record).then(
      (): Cleaned => ({ name, outcome: 'removed' }),
      (error: unknown): Cleaned => ({ name, outcome: 'failed', reason: messageOf(error) }),
    );
  }
}
