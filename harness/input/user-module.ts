import { pathToFileURL } from 'node:url';
import { messageOf, UsageError } from '../errors.ts';
import { statRegularFile } from '../history/regular-file.ts';

export const isScript = (file: string): boolean => /\.[cm]?[jt]s$/.test(file);

/** Runs a user's TypeScript or JavaScript file. What it imports is loaded afresh, this library included. */
export async function defaultExportOf(file: string): Promise<unknown> {
  try {
    await statRegularFile(file);
    const { tsImport } = await import('tsx/esm/api');
    const exported = ((await tsImport(pathToFileURL(file).href, import.meta.url)) as { default?: unknown }).default;
    // In a project that is not of type module, the file is compiled to CommonJS and its default export is one level down.
    const isCompiled = typeof exported === 'object' && exported && ('default' in exported || '__esModule' in exported);
    return isCompiled ? (exported as { default?: unknown }).default : exported;
  } catch (error) {
    throw new UsageError(`Cannot load ${file}: ${messageOf(error)}`);
  }
}
