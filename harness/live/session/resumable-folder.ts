// The output folder of a soak or a sweep: the lock on it, and the file that holds what a resume cannot learn from the history.
import { existsSync } from 'node:fs';
import { readFile, stat } from 'node:fs/promises';
import { join } from 'node:path';
import { z } from 'zod';
import { ownerFor, type Owner } from '../host/process.ts';
import { messageOf, UsageError } from '../../errors.ts';
import { tryLock } from '../host/lock.ts';
import { claimLiveFolder } from './out-folder.ts';
import { writeAtomically } from '../../judging/report/files.ts';

const KEPT_OWNERS = 20;

const text = z.string().optional();
/** The text of each file that was a pipe, by its path. */
const piped = z.record(z.string(), z.string()).optional();
const targetSchema = z.object({
  choices: z.object({
    kubernetes: text,
    image: text,
    runtime: z.enum(['containerd-1', 'containerd-2']).optional(),
    binaries: text,
    featureGates: z.record(z.string(), z.boolean()).optional(),
    loadImages: z.array(z.string()).optional(),
    allowEgress: z.boolean().optional(),
    services: z.boolean().optional(),
    requiresServices: z.boolean().optional(),
    kindConfig: text,
    driverFile: text,
  }),
  flags: z.array(z.string()),
});
/** The settings that a soak and a sweep both save. */
export const commonSettings = z.object({
  target: targetSchema,
  workers: z.int().min(2),
  seed: z.int(),
  strict: z.boolean(),
  keep: z.boolean(),
  knownIssues: z.array(z.string()).optional(),
  pipedKnownIssues: piped,
  pipedKindConfig: piped,
  pipedDriverFile: piped,
});
export type CommonSettings = z.infer<typeof commonSettings>;
const envelopeSchema = z.object({
  format: z.literal(1),
  owners: z.array(z.object({ pid: z.number(), started: z.string() })),
  begun: z.boolean(),
});

export interface ResumableFolder<Settings> {
  path: string;
  /** The command that resumes it, which is also the id of the run that says how it ended. */
  command: string;
  settings: Settings;
  /** Its history has reached the disk. Until then there is nothing to carry on from. */
  begun: boolean;
  markBegun(): Promise<void>;
  /** Its earlier processes. A cluster that one of them was still booting is known only by its owner. */
  earlierOwners: Owner[];
  release(): void;
}

/** `kind` names the work, and its file `KIND.json`. */
export function resumableFolders<Settings>(kind: string, settingsSchema: z.ZodType<Settings>) {
  type Saved = z.infer<typeof envelopeSchema> & { settings: Settings };
  const fileIn = (path: string) => join(path, `${kind}.json`);

  async function claimFolder(chosen: string | undefined, settings: Settings): Promise<ResumableFolder<Settings>> {
    const refuseEarlier = (path: string) => {
      if (!existsSync(fileIn(path))) return;
      throw new UsageError(`${path} already holds a ${kind}. Carry on with --resume ${path}, or choose another --out.`);
    };
    if (chosen !== undefined) refuseEarlier(chosen);
    const path = await claimLiveFolder(chosen);
    return open(path, async () => {
      refuseEarlier(path);
      return { format: 1, settings, owners: [], begun: false };
    });
  }

  async function reopenFolder(path: string, changes: Partial<Settings>): Promise<ResumableFolder<Settings>> {
    const file = fileIn(path);
    if (!existsSync(file)) throw new UsageError(`There is no ${kind} to resume in ${path}: it has no ${kind}.json`);
    return open(path, async () => {
      try {
        const saved = envelopeSchema
          .extend({ settings: settingsSchema })
          .parse(JSON.parse(await readFile(file, 'utf8')));
        return { ...saved, settings: { ...saved.settings, ...changes } };
      } catch (error) {
        throw new UsageError(
          `Cannot read ${file}: ${error instanceof z.ZodError ? z.prettifyError(error) : messageOf(error)}`,
        );
      }
    });
  }

  async function open(path: string, read: () => Promise<Saved>): Promise<ResumableFolder<Settings>> {
    const { dev, ino } = await stat(path, { bigint: true });
    const release = await tryLock(`${kind}-${dev}-${ino}`);
    if (!release) throw new UsageError(`Another process is running the ${kind} in ${path}`);
    try {
      const saved = await read();
      const owners = [...saved.owners, ownerFor()].slice(-KEPT_OWNERS);
      const save = (begun: boolean) =>
        writeAtomically(path, `${kind}.json`, `${JSON.stringify({ ...saved, owners, begun }, undefined, 2)}\n`);
      await save(saved.begun);
      const { settings, begun, owners: earlierOwners } = saved;
      return { path, command: kind, settings, begun, markBegun: () => save(true), earlierOwners, release };
    } catch (error) {
      release();
      throw error;
    }
  }

  return { claimFolder, reopenFolder };
}
