// What sweep.json holds.
import { z } from 'zod';
import { commonSettings, resumableFolders } from '../../session/resumable-folder.ts';

const settingsSchema = commonSettings.extend({
  /** Beginnings of cells' ids. With none, every cell is chosen. */
  patterns: z.array(z.string()),
  /** The most faults in a plan. Without it, or with 1, the sweep is of the grid. */
  depth: z.int().positive().optional(),
  /** How a deep sweep chooses its plans: `guided`, except in a benchmark. */
  choice: z.enum(['guided', 'ordered', 'uniform']).optional(),
  shard: z.object({ index: z.int().positive(), count: z.int().positive() }).optional(),
});

export type SweepSettings = z.infer<typeof settingsSchema>;

export const { claimFolder, reopenFolder } = resumableFolders('sweep', settingsSchema);
