// Rebuilds the judge from the history on disk, so that resumed work and a later `check` have seen the same events.
import { UsageError } from '../../errors.ts';
import { openHistory } from '../../history/reader.ts';
import type { Listed } from '../../judging/judge/waiver.ts';
import { resumeClock } from '../observe/clock.ts';
import { historyFolder, Recorder } from '../observe/recorder.ts';

/** Where a history ends. */
export interface Past {
  t: number;
  cluster: string | undefined;
  /** The last report of each of that cluster's nodes. */
  seqs: Record<string, number>;
  /** The observers whose gap is still open. */
  blind: Set<string>;
  /** A soak ran its course, and at most its reports and its cluster's removal are left to do. */
  completed: boolean;
  closed: boolean;
}

export async function reopenRecorder(path: string, knownIssues: readonly Listed[]) {
  const history = await openHistory(historyFolder(path));
  const recorder = new Recorder(path, resumeClock(history.header), knownIssues);
  const past: Past = { t: 0, cluster: undefined, seqs: {}, blind: new Set(), completed: false, closed: false };
  for await (const batch of history.batches()) {
    for (const event of batch) {
      recorder.judge.take(event);
      if (event.kind === 'cluster') Object.assign(past, { cluster: event.name, seqs: {}, blind: new Set() });
      if (event.kind === 'gap') past.blind[event.open ? 'add' : 'delete'](event.source);
      if ('seq' in event && event.seq !== undefined)
        past.seqs[(event.kind === 'call' && event.via) || event.node] = event.seq;
      if (event.kind === 'end') past.completed = event.outcome === 'completed';
      past.closed = event.kind === 'close';
      past.t = event.t;
    }
  }
  if (recorder.clock.now() < past.t)
    throw new UsageError(`Cannot resume ${path}: this host's clock is earlier than the end of its history`);
  return { recorder, past };
}
