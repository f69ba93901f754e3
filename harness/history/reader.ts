import { readdir } from 'node:fs/promises';
import { basename, join } from 'node:path';
import { messageOf, UsageError } from '../errors.ts';
import type { Event } from './events.ts';
import type { Header } from './header.ts';
import { badLine, linesOf } from './lines.ts';
import { parseEvent, parseHeader } from './parse-line.ts';
import { segmentName, segmentsAmong } from './segments.ts';

/** Sees each event, with the number of its segment. What it throws is reported as damage at that line. */
export type Vet = (event: Event, segment: number) => void;

export interface History {
  /** Of the newest segment that has one. */
  header: Header;
  /** From the start, on each call. Damage throws a UsageError when it is reached, so trust nothing before the end. */
  batches(vet?: Vet): AsyncIterable<Event[]>;
  /** Reads only as many segments from the end as it must. */
  lastEvent(): Promise<Event | undefined>;
}

/** Opens a folder of segments. A torn segment is read up to its tear. */
export async function openHistory(folder: string): Promise<History> {
  const paths = await listSegments(folder);
  const header = await newestHeader(paths);
  if (!header) throw new UsageError(`${paths[0]}, line 1: the history is empty, with not even a header`);
  return { header, batches: (vet) => batchesOf(paths, header, vet), lastEvent: () => lastEventOf(paths) };
}

async function listSegments(folder: string) {
  const names = await readdir(folder).catch((error: NodeJS.ErrnoException) => {
    const causes: Record<string, string> = { ENOENT: 'there is no such folder', ENOTDIR: 'it is not a folder' };
    throw new UsageError(`Cannot read a history from ${folder}: ${causes[error.code ?? ''] ?? error.message}`);
  });
  const segments = segmentsAmong(names);
  if (segments.length === 0)
    throw new UsageError(`${folder} holds no history: it has no segment such as ${segmentName(1)}`);
  const missing = segments.findIndex((segment, index) => segment !== index + 1) + 1;
  if (missing > 0)
    throw new UsageError(`${join(folder, segmentName(missing))}: this segment of the history is missing`);
  return segments.map((segment) => join(folder, segmentName(segment)));
}

async function newestHeader(paths: string[]) {
  for (const path of paths.toReversed()) {
    for await (const [first] of linesOf(path)) {
      try {
        return parseHeader(first!);
      } catch (error) {
        throw badLine(path, 1, messageOf(error));
      }
    }
  }
  return undefined;
}

async function* batchesOf(paths: string[], newest: Header, vet?: Vet) {
  let time = -Infinity;
  /** The segment that stopped short, until an event has followed it. */
  let torn: string | undefined;
  for (const [index, path] of paths.entries()) {
    let number = 0;
    for await (const lines of linesOf(path, () => (torn ??= path))) {
      const events: Event[] = [];
      try {
        for (const line of lines) {
          if (++number === 1) {
            checkPlace(parseHeader(line), index + 1, newest);
            continue;
          }
          const event = parseEvent(line);
          const { t } = event;
          if (t < time) throw new Error(`time goes backwards, from t=${time} to t=${t}`);
          if (torn !== undefined && !takesOver(event, time))
            throw new Error(`events are missing before this one, since ${basename(torn)} has been cut short`);
          vet?.(event, index + 1);
          torn = undefined;
          time = t;
          events.push(event);
        }
      } catch (error) {
        throw badLine(path, number, messageOf(error));
      }
      if (events.length > 0) yield events;
    }
  }
  if (time === -Infinity) throw badLine(paths[0]!, 2, 'the history is empty, with a header but no events');
}

/**
 * Only a writer that died tears a segment, so the next event is another process's first. That opens a gap at the very
 * time where the history stopped, or starts afresh, or gives up.
 */
const takesOver = (event: Event, stoppedAt: number): boolean =>
  event.t === stoppedAt ||
  ['cluster', 'no-cluster', 'resume', 'close'].includes(event.kind) ||
  (event.kind === 'end' && event.outcome === 'failed');

async function lastEventOf(paths: string[]) {
  for (const path of paths.toReversed()) {
    let [count, last] = [0, ''];
    for await (const lines of linesOf(path)) [count, last] = [count + lines.length, lines.at(-1)!];
    try {
      if (count > 1) return parseEvent(last);
    } catch (error) {
      throw badLine(path, count, messageOf(error));
    }
  }
  return undefined;
}

function checkPlace(header: Header, segment: number, newest: Header) {
  if (header.segment !== segment) throw new Error(`the file is named as segment ${segment}, but is ${header.segment}`);
  if (header.startedAt !== newest.startedAt)
    throw new Error(
      `segments of two histories are mixed: one began at ${header.startedAt}, one at ${newest.startedAt}`,
    );
}
