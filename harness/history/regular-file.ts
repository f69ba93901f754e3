import type { Stats } from 'node:fs';
import { stat } from 'node:fs/promises';

/** Call it before opening a path, as a FIFO would wait for ever. The caller adds the path to what it throws. */
export async function statRegularFile(path: string): Promise<Stats> {
  const entry = await stat(path);
  if (!entry.isFile()) throw new Error('it is not a regular file');
  return entry;
}
