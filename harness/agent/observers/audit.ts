import { fstatSync, statSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { LineFile } from '../line-file.ts';
import { monotonicMs } from '../spool-format.ts';
import type { Spool } from '../spool.ts';
import type { State } from '../state.ts';
import { isUnreadable, parseAuditEntry } from './audit-entry.ts';
import type { Check } from './blindness.ts';
import { ifPresent, namesIn } from './files.ts';

interface Position {
  inode: number;
  offset: number;
}

/** Gives the function that reads what is new in the log, which may not exist yet. */
export function observeAudit(
  path: string,
  spool: Pick<Spool, 'append' | 'stampFor'>,
  state: State<Position>,
  check: Check,
) {
  let log: { file: LineFile; inode: number } | undefined;

  function open(name: string, offset = 0) {
    log?.file.close();
    const file = ifPresent(() => new LineFile(name, offset));
    log = file && { file, inode: fstatSync(file.descriptor).ino };
  }

  function drain() {
    if (!log) return;
    for (let lines = log.file.read(); lines.length > 0; lines = log.file.read()) {
      const wallOffset = Date.now() - monotonicMs();
      for (const line of lines) {
        const audited = parseAuditEntry(line);
        check(!audited && isUnreadable(line) ? `${path} has an entry that cannot be parsed` : undefined);
        if (!audited) continue;
        const { request, receivedAt, answeredAt } = audited;
        const at = spool.stampFor(answeredAt - wallOffset);
        spool.append({ ...request, tookMs: Math.max(0, at - (receivedAt - wallOffset)) }, at);
      }
      state.save({ inode: log.inode, offset: log.file.offset });
    }
  }

  // The file that was being read may have been rotated meanwhile, and others after it. Their names sort by age.
  const saved = state.load();
  const rotated = namesIn(dirname(path)).filter((name) => name.startsWith(`${basename(path, '.log')}-`));
  const files = [...rotated.sort().map((name) => join(dirname(path), name)), path];
  const first = files.findIndex((name) => saved && statSync(name, { throwIfNoEntry: false })?.ino === saved.inode);
  for (const [index, name] of (first < 0 ? [] : files.slice(first)).entries()) {
    open(name, index === 0 ? saved?.offset : 0);
    drain();
  }

  return function poll(): void {
    const now = statSync(path, { throwIfNoEntry: false });
    if (now && now.ino === log?.inode && now.size === log.file.offset) return;
    drain();
    if (!now || (now.ino === log?.inode && fstatSync(log.file.descriptor).size >= log.file.offset)) return;
    open(path);
    drain();
  };
}
