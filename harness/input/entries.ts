// Reads a user's list from YAML, JSON or a module.
import { UsageError } from '../errors.ts';
import { type Piped, readUserFile } from './user-file.ts';
import { defaultExportOf, isScript } from './user-module.ts';
import { type Located, parseYaml } from './yaml.ts';

/** Each document, or the default export, is one entry or a list of them. */
export async function readEntries(file: string, piped?: Piped): Promise<Located[]> {
  if (isScript(file)) return entriesOfModule(file);
  const text = readUserFile(file, piped);
  if (text === '') throw new UsageError(`${file} is empty; for a list with nothing in it, write []`);
  return parseYaml(file, text).flatMap(entriesOfDocument);
}

async function entriesOfModule(file: string): Promise<Located[]> {
  const exported = await defaultExportOf(file);
  if (exported === undefined) throw new UsageError(`${file} must have the list as its default export`);
  return [exported].flat().map((value, index) => ({
    value,
    placeOf: () => `${file}, entry ${index + 1}`,
    sourceOf: () => undefined,
  }));
}

function entriesOfDocument(document: Located): Located[] {
  if (!Array.isArray(document.value)) return [document];
  return document.value.map((value: unknown, index) => ({
    value,
    placeOf: (path) => document.placeOf([index, ...path]),
    sourceOf: (path) => document.sourceOf([index, ...path]),
  }));
}
