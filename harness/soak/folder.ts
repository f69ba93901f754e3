// A soak's output folder: the lock on it, and soak.json, which holds what a resume cannot learn from the history.
import { once } from 'node:events';
import { existsSync } from 'node:fs';
import { readFile, rename, stat, writeFile } from 'node:fs/promises';
import { createServer } from 'node:net';
import { join } from 'node:path';
import { z } from 'zod';
import { ownerFor, type Owner } from '../cluster/record.ts';
import { EnvironmentError, messageOf, UsageError } from '../errors.ts';
import { claimOutFolder } from '../scenario/out-folder.ts';

const FILE = 'soak.json';
const KEPT_OWNERS = 20;

const text = z.string().optional();
const settingsSchema = z.object({
  target: z.object({
    choices: z.object({
      kubernetes: text,
      image: text,
      binaries: text,
      featureGates: z.record(z.string(), z.boolean()).optional(),
      loadImages: z.array(z.string()).optional(),
      allowEgress: z.boolean().optional(),
      kindConfig: text,
    }),
    flags: z.array(z.string()),
  }),
  workers: z.int().min(2),
  /** Milliseconds of the plan: how many to run, and how many to pass over first. */
  duration: z.number().positive(),
  from: z.number().nonnegative(),
  seed: z.int(),
  faults: z.enum(['none', 'safe', 'all']),
  concurrency: z.int().positive().optional(),
  maxDisk: z.number().positive(),
  failFast: z.boolean(),
  strict: z.boolean(),
  keep: z.boolean(),
  knownIssues: z.array(z.string()).optional(),
});
const fileSchema = z.object({
  format: z.literal(1),
  settings: settingsSchema,
  owners: z.array(z.object({ pid: z.number(), started: z.string() })),
  begun: z.boolean(),
});

export type Settings = z.infer<typeof settingsSchema>;

export interface SoakFolder {
  path: string;
  settings: Settings;
  /** The processes that ran it before. A cluster that one of them was still booting is known only by its owner. */
  earlierOwners: Owner[];
  /** Its history has reached the disk. Until then there is nothing to carry on from. */
  begun: boolean;
  markBegun(): Promise<void>;
  release(): void;
}

export async function claimFolder(chosen: string | undefined, settings: Settings): Promise<SoakFolder> {
  const refuseEarlier = (path: string) => {
    if (existsSync(join(path, FILE)))
      throw new UsageError(`${path} already holds a soak. Carry on with --resume ${path}, or choose another --out.`);
  };
  if (chosen !== undefined) refuseEarlier(chosen);
  const path = await claimOutFolder(chosen);
  return open(path, async () => {
    refuseEarlier(path);
    return { format: 1, settings, owners: [], begun: false };
  });
}

export async function reopenFolder(path: string, changes: Partial<Settings>): Promise<SoakFolder> {
  const file = join(path, FILE);
  if (!existsSync(file)) throw new UsageError(`There is no soak to resume in ${path}: it has no ${FILE}`);
  return open(path, async () => {
    try {
      const saved = fileSchema.parse(JSON.parse(await readFile(file, 'utf8')));
      return { ...saved, settings: { ...saved.settings, ...changes } };
    } catch (error) {
      throw new UsageError(
        `Cannot read ${file}: ${error instanceof z.ZodError ? z.prettifyError(error) : messageOf(error)}`,
      );
    }
  });
}

async function open(path: string, read: () => Promise<z.infer<typeof fileSchema>>): Promise<SoakFolder> {
  const release = await lock(path);
  try {
    const saved = await read();
    const owners = [...saved.owners, ownerFor()].slice(-KEPT_OWNERS);
    const save = (begun: boolean) => replace(join(path, FILE), { ...saved, owners, begun });
    await save(saved.begun);
    const { settings, begun } = saved;
    return { path, settings, earlierOwners: saved.owners, begun, markBegun: () => save(true), release };
  } catch (error) {
    release();
    throw error;
  }
}

/** The kernel frees an abstract socket with its process, so unlike a lock file it is never stale after a SIGKILL. */
async function lock(path: string): Promise<() => void> {
  const { dev, ino } = await stat(path, { bigint: true });
  const server = createServer((socket) => socket.destroy()).unref();
  await once(server.listen(`\0kube-teardown-soak-${dev}-${ino}`), 'listening').catch((error: NodeJS.ErrnoException) => {
    throw error.code === 'EADDRINUSE' ? new UsageError(`Another process is running the soak in ${path}`) : error;
  });
  return () => void server.close();
}

async function replace(file: string, value: unknown): Promise<void> {
  try {
    await writeFile(`${file}.new`, `${JSON.stringify(value, undefined, 2)}\n`, { flush: true });
    await rename(`${file}.new`, file);
  } catch (error) {
    throw new EnvironmentError(`Cannot write ${file}: ${messageOf(error)}`, { cause: error });
  }
}
