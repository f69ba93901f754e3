import { z } from 'zod';

export const HISTORY_FORMAT = 1;
export const NOT_A_HISTORY = 'this is not a kube-teardown history';

/** The first line of every segment. */
export const headerSchema = z.object({
  history: z.literal('kube-teardown'),
  format: z.number(),
  tool: z.string(),
  /** The wall-clock time of `t` = 0. */
  startedAt: z.iso.datetime(),
  /** The host's boot, and its monotonic clock at `t` = 0 in milliseconds. A reboot changes both. */
  bootId: z.string(),
  origin: z.number(),
  /** Counts from 1. */
  segment: z.number(),
});

export type Header = z.infer<typeof headerSchema>;
