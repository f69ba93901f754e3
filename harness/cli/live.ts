// What the commands that start clusters have in common.
import type { Results } from '../judging/judge/results.ts';
import { createProgress } from '../judging/report/progress.ts';
import { interruptions } from '../live/session/interruption.ts';
import { inSession } from '../live/session/session.ts';
import type { Session } from '../live/session/with-cluster.ts';
import type { ClusterFlags, JudgingFlags } from './flags.ts';
import { knownIssuesFor } from '../input/known-issues.ts';
import { printResults } from './print.ts';

/** Does the work, prints the results, and gives `conclude`'s exit code unless a signal cut the work short. */
export async function live(
  flags: JudgingFlags & ClusterFlags,
  work: (session: Session) => Promise<void>,
  conclude: (results: Results, out: string) => number | Promise<number>,
): Promise<number> {
  const { keep = false, strict = false } = flags;
  const knownIssues = await knownIssuesFor(flags);
  const interruption = interruptions();
  const { signal } = interruption;
  const progress = createProgress(process.stdout);
  const { out, results } = await inSession({ out: flags.out, progress, signal, keep, strict, knownIssues }, work);
  printResults(results, out);
  const exitCode = await conclude(results, out);
  return signal.aborted ? interruption.exitCode() : exitCode;
}
