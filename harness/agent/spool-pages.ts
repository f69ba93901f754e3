// Hands a spool over a page at a time, to a harness that cannot read its folder.
import { readdirSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { LineFile } from './line-file.ts';
import { segmentsAmong } from './spool-format.ts';

export interface Cursor {
  segment: string;
  offset: number;
}

export interface Page {
  lines: string[];
  next: Cursor;
  /** The next page need not be waited for. */
  hasMore: boolean;
}

/** A page that is this long was probably cut off by the reader's buffer. */
const FULL_BYTES = 64 << 10;

/** Asking from a cursor says that all before it has arrived. With none, the newest segment is read. */
export function readPage(folder: string, from?: Cursor): Page {
  const all = segmentsAmong(readdirSync(folder));
  // A segment that was dropped to stay within bounds shows as a hole in the numbers.
  const segment = (from && all.find((name) => name >= from.segment)) ?? all.at(-1)!;
  for (const name of all) if (name < segment) rmSync(join(folder, name), { force: true });
  const start = segment === from?.segment ? from.offset : 0;
  const file = new LineFile(join(folder, segment), start);
  try {
    const lines = file.read();
    const later = all.find((name) => name > segment);
    if (lines.length === 0 && later) return { lines, next: { segment: later, offset: 0 }, hasMore: true };
    const hasMore = later !== undefined || file.offset - start > FULL_BYTES;
    return { lines, next: { segment, offset: file.offset }, hasMore };
  } finally {
    file.close();
  }
}
