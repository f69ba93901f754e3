import { readdir } from 'node:fs/promises';
import { join } from 'node:path';
import { messageOf, UsageError } from '../errors.ts';
import type { Event } from './events.ts';
import type { Header } from './header.ts';
import { badLine, linesOf } from './lines.ts';
import { parseEvent, parseHeader } from './parse-line.ts';
import { segmentName, segmentsAmong } from './segments.ts';

export interface History {
  /** Of the newest segment that has one. */
  header: Header;
  /** From the start, on each call. Damage throws a UsageError when it is reached, so trust nothing before the end. */
  batches(): AsyncIterable<Event[]>;
}

/** Opens a folder of segments. A torn segment is read up to its tear. */
export async function openHistory(folder: string): Promise<History> {
  const paths = await listSegments(folder);
  const header = await newestHeader(paths);
  if (!header) throw new UsageError(`${paths[0]}, line 1: the history is empty, with not even a header`);
  return { header, batches: () => batchesOf(paths, header) };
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

async function* batchesOf(paths: string[], newest: Header) {
  let time = -Infinity;
  for (const [index, path] of paths.entries()) {
    let number = 0;
    for await (const lines of linesOf(path)) {
      const events: Event[] = [];
      try {
        for (const line of lines) {
          if (++number === 1) {
            checkPlace(parseHeader(line), index + 1, newest);
            continue;
          }
          const event = parseEvent(line);
          if (event.t < time) throw new Error(`time goes backwards, from t=${time} to t=${event.t}`);
          time = event.t;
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

function checkPlace(header: Header, segment: number, newest: Header) {
  if (header.segment !== segment) throw new Error(`the file is named as segment ${segment}, but is ${header.segment}`);
  if (header.startedAt !== newest.startedAt)
    throw new Error(
      `segments of two histories are mixed: one began at ${header.startedAt}, one at ${newest.startedAt}`,
    );
}
