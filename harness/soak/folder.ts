// What soak.json holds.
import { z } from 'zod';
import { resumableFolders, targetSchema, type ResumableFolder } from '../scenario/resumable-folder.ts';

const settingsSchema = z.object({
  target: targetSchema,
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

export type Settings = z.infer<typeof settingsSchema>;
export type SoakFolder = ResumableFolder<Settings>;

export const { claimFolder, reopenFolder } = resumableFolders('soak', settingsSchema);
