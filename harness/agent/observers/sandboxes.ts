import * as z from 'zod/mini';
import { parseJson } from '../json.ts';
import type { Runtime } from '../runtimes/runtime.ts';
import { namesIn, readText } from './files.ts';

const annotated = z.object({ annotations: z.optional(z.record(z.string(), z.string())) });

/** Gives a function that lists the ids of the sandboxes that the runtime has not removed. */
export function sandboxLister(runtime: Runtime, root = ''): () => string[] {
  const folder = root + runtime.sandboxes;
  if (!runtime.isSandbox) return () => namesIn(folder);
  let known = new Map<string, boolean | undefined>();
  /** Undefined until its configuration has been written. */
  const examine = (id: string) => {
    const spec = parseJson(annotated, readText(`${folder}/${id}/${runtime.specFile}`) ?? '');
    return spec && runtime.isSandbox?.(spec.annotations ?? {});
  };
  return () => {
    known = new Map(namesIn(folder).map((id) => [id, known.get(id) ?? examine(id)]));
    return [...known.keys()].filter((id) => known.get(id));
  };
}
