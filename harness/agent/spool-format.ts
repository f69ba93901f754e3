// The files through which an agent reports: JSON lines in segments, which sort by name in the order of writing.
import { readFileSync } from 'node:fs';
import * as z from 'zod/mini';
import type { NodeReport } from '../history/events.ts';
import { parseJson } from './json.ts';

/** Opens each segment. */
export interface SegmentHeader {
  /** Why the segment was begun: the node booted, the agent alone started again, or the last segment was full. */
  cause: 'boot' | 'restart' | 'rotation';
  /** The boot of the host to whose monotonic clock the times belong. */
  bootId: string;
  /** Wall time less monotonic time, for a reader in another boot of the host. */
  wallOffset: number;
}

/** With neither a report nor a header, it is a heartbeat. */
export interface SpoolLine {
  /** The number of this line's report or, if it has none, of the latest one. */
  seq: number;
  /** Monotonic milliseconds. No later line has an earlier time. */
  at: number;
  report?: NodeReport;
  header?: SegmentHeader;
}

export const segmentName = (index: number, seq: number): string => `${String(index).padStart(10, '0')}-${seq}.jsonl`;

export const segmentsAmong = (names: string[]): string[] =>
  names.filter((name) => /^\d{10}-\d{1,15}\.jsonl$/.test(name)).sort();

const spoolLine = z.object({
  seq: z.int().check(z.gte(0)),
  at: z.number(),
  // The reader checks it, as the history's schemas are too heavy for the agent.
  report: z.optional(z.custom<NodeReport>()),
  header: z.optional(
    z.object({ cause: z.enum(['boot', 'restart', 'rotation']), bootId: z.string(), wallOffset: z.number() }),
  ),
});

/** A line that a crash cut short, or that is damaged, gives nothing. */
export const parseSpoolLine = (text: string): SpoolLine | undefined => parseJson(spoolLine, text);

/** The same in every node and in the harness, as they share a kernel. */
export const monotonicMs = (): number => Number(process.hrtime.bigint() / 1_000_000n);

export const hostBootId = (): string => readFileSync('/proc/sys/kernel/random/boot_id', 'utf8').trim();
