import { statSync } from 'node:fs';
import * as z from 'zod/mini';
import { parseJson } from '../json.ts';
import { ifPresent, readText, versionOf } from './files.ts';

/** The CPU manager's checkpoint, from 1.18. Only its static policy has entries. */
const cpuAssignments = z.object({ entries: z.record(z.string(), z.record(z.string(), z.string())) });

/** Gives what lists the pods that have CPUs of their own. It reads the checkpoint only when that has changed. */
export function cpuOwnerLister(): (checkpoint: string) => string[] {
  let known: { version: string; pods: string[] } | undefined;
  return (checkpoint) => {
    const stat = ifPresent(() => statSync(checkpoint, { throwIfNoEntry: false }));
    if (!stat) return [];
    const version = versionOf(stat);
    if (known?.version === version) return known.pods;
    const text = readText(checkpoint);
    if (text === undefined) return [];
    known = { version, pods: Object.keys(parseJson(cpuAssignments, text)?.entries ?? {}) };
    return known.pods;
  };
}
