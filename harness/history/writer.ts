import { mkdirSync, readdirSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { EnvironmentError, messageOf } from '../errors.ts';
import type { Event } from './events.ts';
import { type Header, HISTORY_FORMAT } from './header.ts';
import { createSegment, type SegmentFile } from './segment-file.ts';
import { MAX_LINE_LENGTH, SEGMENT_BYTES, segmentName, segmentsAmong } from './segments.ts';

const WRITE_LENGTH = 256 * 1024;

export interface HistoryWriter {
  /** Throws on an event that would make the history unreadable: one out of time order, or over the line limit. */
  append(event: Event): void;
  /** Once it resolves, what was appended is on disk. After one failure, every later call rejects too. */
  flush(): Promise<void>;
  close(): Promise<void>;
  /** On disk, older segments included. */
  readonly bytes: number;
}

/** Starts at the segment after the last one in the folder. A resumed history must keep its `startedAt`. */
export function createHistory(
  folder: string,
  header: Omit<Header, 'history' | 'format' | 'segment'>,
  { segmentBytes = SEGMENT_BYTES } = {},
): HistoryWriter {
  let { segment, finishedBytes } = survey(folder);
  let file: SegmentFile | undefined;
  let pending: string[] = [];
  let lastTime = -Infinity;
  let failed = false;
  let writes = Promise.resolve();
  let closing: Promise<void> | undefined;

  async function startSegment() {
    await file?.finish();
    finishedBytes += file?.bytes.onDisk ?? 0;
    file = undefined;
    file = await createSegment(join(folder, segmentName(++segment)));
    const first: Header = { history: 'kube-teardown', format: HISTORY_FORMAT, ...header, segment };
    await file.write(`${JSON.stringify(first)}\n`);
    return file;
  }

  async function writePending() {
    if (file && pending.length === 0) return;
    const texts = pending;
    pending = [];
    let current = file ?? (await startSegment());
    for (const text of texts) {
      if (current.bytes.ofText >= segmentBytes) current = await startSegment();
      await current.write(text);
    }
    await current.sync();
  }

  function enqueue(work: () => Promise<void>) {
    writes = writes.then(() =>
      work().catch(async (error: unknown) => {
        failed = true;
        await file?.abandon().catch(() => {});
        throw cannotWrite(join(folder, segmentName(segment)), error);
      }),
    );
    return writes;
  }

  return {
    append(event) {
      if (closing) throw new Error(`A ${event.kind} event was appended to a closed history`);
      if (!Number.isFinite(event.t) || event.t < lastTime)
        throw new Error(`A ${event.kind} event at t=${event.t} was appended after one at t=${lastTime}`);
      const line = JSON.stringify(event);
      if (line.length > MAX_LINE_LENGTH)
        throw new Error(`A ${event.kind} event has ${line.length} characters; the limit is ${MAX_LINE_LENGTH}`);
      lastTime = event.t;
      if (failed) return;
      const last = pending.length - 1;
      if (last >= 0 && pending[last]!.length < WRITE_LENGTH) pending[last] += `${line}\n`;
      else pending.push(`${line}\n`);
    },
    flush: () => closing ?? enqueue(writePending),
    close: () => (closing ??= enqueue(() => writePending().then(() => file?.finish()))),
    get bytes() {
      return finishedBytes + (file?.bytes.onDisk ?? 0);
    },
  };
}

function survey(folder: string) {
  try {
    mkdirSync(folder, { recursive: true });
    const segments = segmentsAmong(readdirSync(folder));
    const sizes = segments.map((segment) => statSync(join(folder, segmentName(segment))).size);
    return { segment: segments.at(-1) ?? 0, finishedBytes: sizes.reduce((sum, size) => sum + size, 0) };
  } catch (error) {
    throw cannotWrite(folder, error);
  }
}

function cannotWrite(path: string, error: unknown) {
  const { code } = error as NodeJS.ErrnoException;
  const hint = code === 'ENOSPC' || code === 'EDQUOT' ? 'the disk is full: ' : '';
  return new EnvironmentError(`Cannot write the history to ${path}: ${hint}${messageOf(error)}`, { cause: error });
}
