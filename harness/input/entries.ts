// Reads a user's list from YAML, JSON or a module, and remembers where each part of it was written.
import { readFile } from 'node:fs/promises';
import { type Document, isScalar, LineCounter, parseAllDocuments } from 'yaml';
import { decodeText } from './decode-text.ts';
import { messageOf, UsageError } from '../errors.ts';
import { plainLine } from '../judging/report/plain-text.ts';
import { defaultExportOf, isScript } from './user-module.ts';
import { offsetOf } from './yaml-offset.ts';

const QUOTED_CHARACTERS = 80;

export interface Entry {
  value: unknown;
  /** Such as `ours.yaml:12`. */
  placeOf(path: PropertyKey[]): string;
  /** A value as it was typed, where that is known. */
  sourceOf(path: PropertyKey[]): string | undefined;
}

/** Each document, or the default export, is one entry or a list of them. */
export async function readEntries(file: string): Promise<Entry[]> {
  const bytes = await readFile(file).catch((error: unknown) => {
    throw new UsageError(`Cannot read ${file}: ${messageOf(error)}`);
  });
  if (bytes.length === 0) throw new UsageError(`${file} is empty; for a list with nothing in it, write []`);
  if (isScript(file)) return entriesOfModule(file);
  return entriesOfYaml(file, decodeText(bytes));
}

async function entriesOfModule(file: string): Promise<Entry[]> {
  const exported = await defaultExportOf(file);
  if (exported === undefined) throw new UsageError(`${file} must have the list as its default export`);
  return [exported].flat().map((value, index) => ({
    value,
    placeOf: () => `${file}, entry ${index + 1}`,
    sourceOf: () => undefined,
  }));
}

/** JSON is YAML too. */
function entriesOfYaml(file: string, text: string): Entry[] {
  const lineCounter = new LineCounter();
  const placeAt = (offset: number) => `${file}:${lineCounter.linePos(offset).line}`;
  const lines = text.split(/\r\n?|\n/);
  const documents = parseAllDocuments(lines.join('\n'), { lineCounter, prettyErrors: false, merge: true });
  return [...documents].flatMap((document) => {
    const [broken] = document.errors;
    if (broken) {
      const line = lines[lineCounter.linePos(broken.pos[0]).line - 1]?.slice(0, QUOTED_CHARACTERS);
      throw new UsageError(plainLine(`${placeAt(broken.pos[0])}: not YAML or JSON: ${broken.message}, in "${line}"`));
    }
    const entry = (value: unknown, root: PropertyKey[]): Entry => ({
      value,
      placeOf: (path) => placeAt(offsetOf(document, [...root, ...path])),
      sourceOf(path) {
        const node = document.getIn([...root, ...path], true);
        return isScalar(node) ? node.source : undefined;
      },
    });
    const value = valueOf(document, placeAt(offsetOf(document, [])));
    if (value === undefined || value === null) return [];
    return Array.isArray(value) ? Array.from(value, (each, index) => entry(each, [index])) : [entry(value, [])];
  });
}

function valueOf(document: Document, place: string): unknown {
  try {
    return document.toJS();
  } catch (error) {
    throw new UsageError(plainLine(`${place}: ${messageOf(error)}`));
  }
}
