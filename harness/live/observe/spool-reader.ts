import { readdirSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { LineFile } from '../../agent/line-file.ts';
import { parseSpoolLine, segmentsAmong, type SpoolLine } from '../../agent/spool-format.ts';
import { eventSchema, type NodeReport } from '../../history/events.ts';

export type SpoolSource = Pick<SpoolReader, 'segment' | 'skipToNewest' | 'read' | 'deleteBefore' | 'close'>;

/** Reads a node's spool from the host's side, whatever state the node is in. */
export class SpoolReader {
  readonly #folder: string;
  #name = '';
  #file: LineFile | undefined;

  constructor(folder: string) {
    this.#folder = folder;
  }

  /** The segment being read. Those before it have been read or passed over. */
  get segment(): string {
    return this.#name;
  }

  /** Passes over every segment but the newest. */
  skipToNewest(): void {
    const newest = this.#segments().at(-1);
    if (newest) this.#open(newest);
  }

  /** The next lines, all of one segment, and none once it has caught up. */
  read(): SpoolLine[] {
    for (;;) {
      let texts = this.#file?.read() ?? [];
      if (texts.length === 0) {
        const next = this.#segments().find((name) => name > this.#name);
        if (!next) return [];
        // Only now is it certain that the agent has done with this segment.
        texts = this.#file?.read() ?? [];
        if (texts.length === 0) this.#open(next);
      }
      const lines = texts.flatMap((text) => checked(parseSpoolLine(text)) ?? []);
      if (lines.length > 0) return lines;
    }
  }

  deleteBefore(segment: string): void {
    for (const name of this.#segments()) if (name < segment) rmSync(join(this.#folder, name), { force: true });
  }

  close(): void {
    this.#file?.close();
    this.#file = undefined;
  }

  #segments(): string[] {
    return segmentsAmong(readdirSync(this.#folder));
  }

  #open(name: string) {
    this.close();
    this.#name = name;
    try {
      this.#file = new LineFile(join(this.#folder, name));
    } catch (error) {
      // The agent has just dropped it to stay within bounds, which shows as a hole in the numbers.
      if ((error as NodeJS.ErrnoException).code !== 'ENOENT') throw error;
    }
  }
}

/** A damaged report must not reach the history. Without its line the numbers have a hole, which is recorded as a gap. */
export function checked(line: SpoolLine | undefined): SpoolLine | undefined {
  if (line?.report === undefined) return line;
  const { data } = eventSchema.safeParse({ ...line.report, t: 0, node: '', seq: 0 });
  if (!data || !('seq' in data)) return undefined;
  const { t: _t, node: _node, seq: _seq, ...report } = data;
  return { ...line, report: report as NodeReport };
}
