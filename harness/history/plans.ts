// What the harness set out to do: a sweep's cell or plan, or a part of a soak's stretch.
import { z } from 'zod';

export const planRecord = z.object({
  /** The workloads, each with its `kind` and whatever else it needs. */
  work: z.array(z.looseObject({ kind: z.string() })),
  /** The faults and the ending, in order. A step is one of a pod's life or, in a soak, a time into its plan. */
  moves: z.array(
    z.object({ step: z.string(), action: z.string(), node: z.string().optional(), holdMs: z.number().optional() }),
  ),
});

export type PlanRecord = z.infer<typeof planRecord>;
