import { closeSync, fchmodSync, mkdirSync, openSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import type { NodeReport } from '../history/events.ts';
import { Redactor } from './redactor.ts';
import { hostBootId, monotonicMs, parseSpoolLine, segmentName, segmentsAmong } from './spool-format.ts';
import type { SegmentHeader, SpoolLine } from './spool-format.ts';

const LIMITS = { segmentBytes: 1 << 20, segments: 128 };

/** Numbers and stores an agent's reports. What cannot be kept leaves a hole in the numbers, for the reader to see. */
export class Spool {
  /** What it knows is not written. */
  readonly secrets = new Redactor();
  readonly #folder: string;
  readonly #limits: typeof LIMITS;
  #cause: SegmentHeader['cause'];
  #index = 0;
  #seq = 0;
  #at = monotonicMs();
  #file: number | undefined;
  #bytes = 0;

  constructor(folder: string, cause: 'boot' | 'restart', limits = LIMITS) {
    this.#folder = folder;
    this.#cause = cause;
    this.#limits = limits;
    mkdirSync(folder, { recursive: true });
    const last = segmentsAmong(readdirSync(folder)).at(-1);
    if (last) {
      const [index = 0, seq = 0] = last.split('-').map((part) => parseInt(part, 10));
      const lines = readFileSync(join(folder, last), 'utf8').split('\n').slice(0, -1);
      this.#index = index;
      this.#seq = parseSpoolLine(lines.findLast(parseSpoolLine) ?? '')?.seq ?? seq;
    }
    this.heartbeat(this.#at);
  }

  get nextSeq(): number {
    return this.#seq + 1;
  }

  /** The time that a report of something that happened at `at` would carry. */
  stampFor(at: number): number {
    return Math.max(this.#at, Math.min(at, monotonicMs()));
  }

  append(report: NodeReport, at = monotonicMs()): void {
    this.#write({ seq: this.#seq + 1, at: this.stampFor(at), report: this.secrets.event(report) });
  }

  /** Promises that all that was seen before `at` has been appended. */
  heartbeat(at: number): void {
    this.#write({ seq: this.#seq, at: this.stampFor(at) });
  }

  close(): void {
    if (this.#file !== undefined) closeSync(this.#file);
    this.#file = undefined;
  }

  #write(line: SpoolLine) {
    try {
      if (this.#bytes >= this.#limits.segmentBytes) this.close();
      const text = `${JSON.stringify(line)}\n`;
      writeFileSync(this.#file ?? this.#beginSegment(), text);
      this.#bytes += text.length;
    } catch (error) {
      // A full disk must not take the CRI proxy down. The line may be torn, so nothing more goes in this segment.
      console.error(`Cannot write to the spool: ${String(error)}`);
      this.close();
    }
    this.#seq = line.seq;
    this.#at = line.at;
  }

  #beginSegment(): number {
    const earlier = segmentsAmong(readdirSync(this.#folder));
    for (const name of earlier.slice(0, 1 - this.#limits.segments)) rmSync(join(this.#folder, name), { force: true });
    this.#file = openSync(join(this.#folder, segmentName(++this.#index, this.#seq)), 'a');
    fchmodSync(this.#file, 0o644);
    const header = { cause: this.#cause, bootId: hostBootId(), wallOffset: Date.now() - monotonicMs() };
    writeFileSync(this.#file, `${JSON.stringify({ seq: this.#seq, at: this.#at, header })}\n`);
    this.#cause = 'rotation';
    this.#bytes = 0;
    return this.#file;
  }
}
