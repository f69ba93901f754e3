import { readFileSync, statSync } from 'node:fs';
import { resolve } from 'node:path';
import { legacyHookDecode } from '@exodus/bytes/encoding-lite.js';
import { messageOf, UsageError } from '../errors.ts';

/** What came through pipes, by absolute path. A soak or a sweep saves it, as a resume cannot ask for it again. */
export type Piped = Record<string, string>;

/** Whatever is behind these, another process finds something else there. */
const OWN_DESCRIPTOR = /^\/(dev|proc)\//;
const drained: Piped = {};

/** The text of a file that a flag names. A pipe, such as the shell's `<(…)`, gives the same text each time. */
export function readUserFile(file: string, saved: Piped = {}): string {
  const path = resolve(file);
  const known = saved[path] ?? drained[path];
  if (known !== undefined) return known;
  try {
    const isPipe = OWN_DESCRIPTOR.test(path) || !statSync(path).isFile();
    // The Encoding Standard's decode: UTF-8, unless a byte-order mark says UTF-16, as Windows PowerShell's does.
    const text = legacyHookDecode(readFileSync(path));
    if (isPipe) drained[path] = text;
    return text;
  } catch (error) {
    throw new UsageError(`Cannot read ${file}: ${messageOf(error)}`);
  }
}

/** Those of these files, already read, that were pipes. */
export function pipedAmong(files: (string | undefined)[]): Piped | undefined {
  const found = Object.entries(drained).filter(([path]) => files.includes(path));
  return found.length > 0 ? Object.fromEntries(found) : undefined;
}
