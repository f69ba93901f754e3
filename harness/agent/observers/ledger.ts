import { closeSync, constants, fstatSync, openSync, readSync } from 'node:fs';
import type { NodeReport } from '../../history/events.ts';
import type { Report } from './inventory.ts';

const TAIL_BYTES = 4096;
/** Lines count towards alternation for this many polls. */
const WINDOW_POLLS = 3;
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

  /** Takes a path to the ledger of each device that a live container has mounted. */
  function poll(paths: Map<string, string>) {
    for (const device of ledgers.keys()) if (!paths.has(device)) ledgers.delete(device);
    for (const [device, path] of paths) {
      const known = ledgers.get(device);
      const tail = readTail(path, known?.offset);
      if (!tail) continue;
      const ledger = known ?? { offset: 0, recent: [] };
      ledgers.set(device, ledger);
      ledger.offset = tail.offset;
      ledger.recent = [...ledger.recent, tail.lines].slice(-WINDOW_POLLS);
      if (tail.lines.length === 0) continue;
      const writers = writersOf(ledger.recent.flat());
      if (String(writers) === String(ledger.told?.writers)) continue;
      ledger.told = { kind: 'ledger', device, writers };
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

/** The whole lines after `offset`. With no offset, all that the file holds is old. */
function readTail(path: string, offset = Infinity): { lines: string[]; offset: number } | undefined {
  let file: number | undefined;
  try {
    file = openSync(path, READ_ONLY);
    const { size } = fstatSync(file);
    const from = Math.min(size, Math.max(offset, size - TAIL_BYTES));
    const buffer = Buffer.alloc(size - from);
    const text = buffer.toString('latin1', 0, readSync(file, buffer, 0, buffer.length, from));
    const whole = text.slice(0, text.lastIndexOf('\n') + 1);
    return { lines: whole.split('\n').filter((line) => UID.test(line)), offset: from + whole.length };
  } catch {
    // The pod is not one of ours, or has just ended.
    return undefined;
  } finally {
    if (file !== undefined) closeSync(file);
  }
}
