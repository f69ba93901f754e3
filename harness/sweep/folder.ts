// What sweep.json holds.
import { z } from 'zod';
import { resumableFolders, targetSchema, type ResumableFolder } from '../scenario/resumable-folder.ts';

const settingsSchema = z.object({
  target: targetSchema,
  workers: z.int().min(2),
  /** Beginnings of cells' ids. With none, every cell is chosen. */
  patterns: z.array(z.string()),
  seed: z.int(),
  shard: z.object({ index: z.int().positive(), count: z.int().positive() }).optional(),
  strict: z.boolean(),
  keep: z.boolean(),
  knownIssues: z.array(z.string()).optional(),
});

export type Settings = z.infer<typeof settingsSchema>;
export type SweepFolder = ResumableFolder<Settings>;

export const { claimFolder, reopenFolder } = resumableFolders('sweep', settingsSchema);
