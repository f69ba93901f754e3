import { closeSync, constants, fstatSync, openSync, readSync } from 'node:fs';
import type { NodeReport } from '../../history/events.ts';
import { LEDGER_FILE } from '../paths.ts';
import type { Report } from './inventory.ts';
import { backingKey, type Backing } from './mount-table.ts';

const TAIL_BYTES = 4096;
/** Lines count towards alternation for this many polls. */
const WINDOW_POLLS = 3;
const HEAD_BYTES = 64;
const FIRST_LINE = /^([0-9a-f-]{32,36})\n/;
const UID = /^[0-9a-f-]{32,36}$/;
// The file is a pod's, so it could be a link or a pipe.
const READ_ONLY = constants.O_RDONLY | constants.O_NOFOLLOW | constants.O_NONBLOCK;

interface Ledger {
  offset: number;
  /** The new lines of each recent poll. */
  recent: string[][];
  told?: Extract<NodeReport, { kind: 'ledger' }>;
}

export function observeLedgers(report: Report) {
  const ledgers = new Map<string, Ledger>();

  /** Takes a way into each volume that is in use. */
  function poll(volumes: (Backing & { folder: string })[]) {
    const inUse = new Map(volumes.map((volume) => [backingKey(volume), volume]));
    for (const key of ledgers.keys()) if (!inUse.has(key)) ledgers.delete(key);
    for (const [key, { device, root, folder }] of inUse) {
      const known = ledgers.get(key);
      const tail = readTail(`${folder}/${LEDGER_FILE}`, known?.offset);
      if (!tail) continue;
      const ledger = known ?? { offset: 0, recent: [] };
      ledgers.set(key, ledger);
      ledger.offset = tail.offset;
      ledger.recent = [...ledger.recent, tail.lines].slice(-WINDOW_POLLS);
      if (tail.lines.length === 0) continue;
      const writers = writersOf(ledger.recent.flat());
      if (String(writers) === String(ledger.told?.writers) && tail.first === ledger.told?.first) continue;
      ledger.told = { kind: 'ledger', device, root, writers, first: tail.first };
      report(ledger.told);
    }
  }

  const current = () => [...ledgers.values()].flatMap(({ told, recent }) => (told && recent.flat().length ? told : []));
  return { poll, current };
}

/** The pods whose lines alternate (A, B, A), or else the last to write: A, A, B, B is a hand-over. */
function writersOf(lines: string[]): string[] {
  const turns = lines.filter((uid, index) => uid !== lines[index - 1]);
  const alternating = turns.flatMap((uid, index) => turns.slice(index, turns.lastIndexOf(uid)));
  return alternating.length > 0 ? [...new Set(alternating)].sort() : turns.slice(-1);
}

/** The first line, and the whole lines after `offset`. With no offset, all that the file holds is old. */
function readTail(path: string, offset = Infinity): { first?: string; lines: string[]; offset: number } | undefined {
  let file: number | undefined;
  try {
    file = openSync(path, READ_ONLY);
    const { size } = fstatSync(file);
    const from = Math.min(size, Math.max(offset, size - TAIL_BYTES));
    const text = readAt(file, from, size - from);
    const first = FIRST_LINE.exec(readAt(file, 0, HEAD_BYTES))?.[1];
    const whole = text.slice(0, text.lastIndexOf('\n') + 1);
    return { first, lines: whole.split('\n').filter((line) => UID.test(line)), offset: from + whole.length };
  } catch {
    // The pod is not one of ours, or has just ended.
    return undefined;
  } finally {
    if (file !== undefined) closeSync(file);
  }
}

function readAt(file: number, position: number, bytes: number): string {
  const buffer = Buffer.alloc(bytes);
  return buffer.toString('latin1', 0, readSync(file, buffer, 0, bytes, position));
}
