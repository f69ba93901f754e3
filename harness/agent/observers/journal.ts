import * as z from 'zod/mini';
import { parseJson } from '../json.ts';
import { RUNTIME_DAEMON } from '../runtimes/installed.ts';
import type { Runtime } from '../runtimes/runtime.ts';
import { monotonicMs } from '../spool-format.ts';
import type { State } from '../state.ts';
import type { Check } from './blindness.ts';
import { busyPathIn } from './busy.ts';
import { follow } from './follow.ts';
import type { Report } from './inventory.ts';
import { logFilter, shortened, type LogLine } from './log-filter.ts';

interface Options {
  report: Report;
  runtime: Runtime;
  check: Check;
  onBusy: (path: string, at: number) => void;
  /** Hears each of the runtime's lines, whether it is kept or not. */
  onRuntimeLine?: (text: string) => void;
  cursor: State<string>;
  /** Gives what may be kept of a line. */
  censor?: (text: string) => string;
}

const journalEntry = z.object({
  __CURSOR: z.string().check(z.regex(/^[\w=;]+$/)),
  __MONOTONIC_TIMESTAMP: z.string().check(z.regex(/^\d{1,18}$/)),
  /** Bytes, if it is not printable text. */
  MESSAGE: z.union([z.string(), z.array(z.number())]),
  _SYSTEMD_UNIT: z.optional(z.string()),
  _PID: z.optional(z.string()),
});

/** journald's own limit on a line of a unit's output. It bounds the time that the filter's patterns can take. */
const LONGEST_MESSAGE = 48 << 10;
const FOLLOW = [
  '--follow',
  '--no-tail',
  '--all',
  '--quiet',
  '--output=json',
  '--output-fields=MESSAGE,_SYSTEMD_UNIT,_PID',
];

export function observeJournal(
  { report, runtime, check, onBusy, onRuntimeLine, cursor, censor }: Options,
  run = follow,
) {
  const keep = logFilter(runtime);
  const units = ['kubelet', runtime.name].map((name) => `--unit=${name}.service`);
  const startedAt = Math.floor(Date.now() / 1000 - process.uptime());
  let last = cursor.load();
  let owesProof = true;

  function onLines(lines: string[]) {
    let reported = false;
    for (const entry of lines.flatMap((line) => parseJournalEntry(line, runtime) ?? [])) {
      last = entry.cursor;
      const fromKubelet = entry.unit === 'kubelet';
      const text = censor?.(entry.text) ?? entry.text;
      const line = keep({ ...entry, text }) ?? (fromKubelet && owesProof ? shortened(text) : undefined);
      const busy = fromKubelet ? busyPathIn(entry.text) : undefined;
      if (fromKubelet) owesProof = false;
      if (line) report({ kind: 'log', unit: entry.unit, line, ageMs: Math.max(0, monotonicMs() - entry.at) });
      if (entry.unit === RUNTIME_DAEMON) onRuntimeLine?.(entry.text);
      if (busy) onBusy(busy, entry.at);
      reported ||= Boolean(line ?? busy);
    }
    // Lines that gave no report can be read again after a restart at no harm.
    if (reported && last) cursor.save(last);
  }

  run(
    () => ['journalctl', ...FOLLOW, ...units, last ? `--after-cursor=${last}` : `--since=@${startedAt}`],
    onLines,
    check,
  );
  /** Keeps the kubelet's next line whatever it is, so that a history can tell a quiet journal from a lost one. */
  return { proveAlive: () => void (owesProof = true) };
}

export function parseJournalEntry(json: string, runtime: Runtime): (LogLine & { cursor: string }) | undefined {
  const entry = parseJson(journalEntry, json);
  if (!entry?.MESSAGE) return undefined;
  const { MESSAGE: message, _PID: pid = '', _SYSTEMD_UNIT: unit } = entry;
  return {
    unit: unit === 'kubelet.service' ? 'kubelet' : unit === `${runtime.name}.service` ? RUNTIME_DAEMON : 'systemd',
    pid,
    text: (typeof message === 'string' ? message : Buffer.from(message).toString()).slice(0, LONGEST_MESSAGE),
    at: Math.floor(Number(entry.__MONOTONIC_TIMESTAMP) / 1000),
    cursor: entry.__CURSOR,
  };
}
