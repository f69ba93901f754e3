import { coherence } from '../../history/coherence.ts';
import { openHistory } from '../../history/reader.ts';
import { Judge } from './judge.ts';
import type { Listed } from './waiver.ts';

/** Judges a saved history, in memory that does not depend on its length. */
export async function judgeHistory(folder: string, knownIssues: readonly Listed[]): Promise<Judge> {
  const history = await openHistory(folder);
  const judge = new Judge({ startedAt: history.header.startedAt, knownIssues });
  for await (const batch of history.batches(coherence())) for (const event of batch) judge.take(event);
  return judge;
}
