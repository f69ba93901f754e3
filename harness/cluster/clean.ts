import { messageOf } from '../errors.ts';
import { claimUnused } from './claim.ts';
import { isInUse, listRecords } from './record.ts';
import { removeCluster } from './remove.ts';
import type { SetUp } from './types.ts';

export type Cleaned =
  | { name: string; outcome: 'removed' }
  | { name: string; outcome: 'in use'; pid: number | undefined }
  | { name: string; outcome: 'failed'; reason: string };

/** Removes kept clusters, and those whose process died. One that cannot be removed does not stop the rest. */
export async function* cleanClusters(setUp: SetUp): AsyncGenerator<Cleaned> {
  for (const listed of await listRecords()) {
    const { name } = listed;
    const record = isInUse(listed) ? undefined : await claimUnused((other) => other.name === name, setUp);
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
