// What the commands that start clusters have in common.
import { knownIssuesFor } from '../input/known-issues.ts';
import type { Results } from '../judging/judge/results.ts';
import { exitCodeOf } from '../judging/report/exit-code.ts';
import { formatResult } from '../judging/report/terminal.ts';
import { inSession, type Session, type SessionOptions } from '../live/session/session.ts';
import type { JudgingFlags } from './flags.ts';
import { printResults } from './print.ts';

/** Does the work, prints the results, and gives `conclude`'s exit code unless a signal cut the work short. */
export async function live(
  settings: JudgingFlags & Pick<SessionOptions, 'keep' | 'folder' | 'exitOf'>,
  work: (session: Session) => Promise<void>,
  conclude = async ({ results }: Results, _out: string) => exitCodeOf(results, { strict: settings.strict ?? false }),
): Promise<number> {
  const knownIssues = await knownIssuesFor(settings);
  const { out, results, interruptedWith } = await inSession({ ...settings, knownIssues }, work);
  // A pass is not printed with the findings, and a soak's says how much it covered.
  for (const result of results.results)
    if (result.soak && result.verdict === 'passed') console.log(`\n${formatResult(result)}`);
  printResults(results, out);
  const exitCode = await conclude(results, out);
  return interruptedWith ?? exitCode;
}
