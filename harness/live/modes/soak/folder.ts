// What soak.json holds.
import { z } from 'zod';
import { commonSettings, resumableFolders } from '../../session/resumable-folder.ts';

const settingsSchema = commonSettings.extend({
  /** Milliseconds of the plan: how many to run, and how many to pass over first. */
  duration: z.number().positive(),
  from: z.number().nonnegative(),
  faults: z.enum(['none', 'safe', 'all']),
  concurrency: z.int().positive().optional(),
  maxDisk: z.number().positive(),
  failFast: z.boolean(),
  /** Raw volumes and more endings are added to its work. A soak begun before they existed goes on without. */
  extras: z.boolean().optional(),
});

export type SoakSettings = z.infer<typeof settingsSchema>;

export const { claimFolder, reopenFolder } = resumableFolders('soak', settingsSchema);
