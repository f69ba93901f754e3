import { pathToFileURL } from 'node:url';
import { messageOf, UsageError } from '../errors.ts';
import { statRegularFile } from '../history/regular-file.ts';
import { onStrayFailure } from '../live/session/process-guard.ts';
import { loadLimit } from './load-limit.ts';

export const isScript = (file: string): boolean => /\.[cm]?[jt]s$/.test(file);

/** Runs a user's TypeScript or JavaScript file. What it imports is loaded afresh, this library included. */
export async function defaultExportOf(file: string): Promise<unknown> {
  const { tsImport } = await import('tsx/esm/api');
  const { ms, reason } = loadLimit();
  let timer: NodeJS.Timeout | undefined;
  let stopListening: (() => void) | undefined;
  try {
    await statRegularFile(file);
    return await new Promise((resolve, reject) => {
      timer = setTimeout(() => reject(new Error(reason)), ms).unref();
      stopListening = onStrayFailure(reject);
      tsImport(pathToFileURL(file).href, import.meta.url)
        .then(defaultOf)
        .then(resolve, reject);
    });
  } catch (error) {
    throw new UsageError(`Cannot load ${file}: ${messageOf(error)}`);
  } finally {
    clearTimeout(timer);
    stopListening?.();
  }
}

/** In a project that is not of type module, the file is compiled to CommonJS and its default export is one level down. */
function defaultOf({ default: exported }: { default?: unknown }): unknown {
  const isCompiled = typeof exported === 'object' && exported && ('default' in exported || '__esModule' in exported);
  return isCompiled ? (exported as { default?: unknown }).default : exported;
}
