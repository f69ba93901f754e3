import { existsSync } from 'node:fs';
import { dirname, join, relative } from 'node:path';
import { UsageError } from '../errors.ts';
import { judgeHistory } from '../judging/judge/check.ts';
import { RESULTS_FORMAT, type Results } from '../judging/judge/results.ts';
import { toolVersion } from '../package.ts';
import { exitCodeOf } from '../judging/report/exit-code.ts';
import { writeReports } from '../judging/report/files.ts';
import { claimOutFolder } from '../live/session/out-folder.ts';
import type { JudgingFlags } from './flags.ts';
import { knownIssuesFor } from '../input/known-issues.ts';
import { copyHistories } from './histories.ts';
import { completed } from './older-results.ts';
import { printResults } from './print.ts';

/** Takes a run's folder, or its history folder itself, and changes nothing in it. */
export async function check(folder: string, flags: JudgingFlags): Promise<number> {
  const { out, strict = false } = flags;
  if (out !== undefined && !/^\.\.(\/|$)/.test(relative(folder, out))) {
    throw new UsageError(`check leaves ${folder} unchanged, so --out must be a folder outside it`);
  }
  const history = existsSync(join(folder, 'history')) ? join(folder, 'history') : folder;
  const judge = await judgeHistory(history, await knownIssuesFor(flags));
  const results: Results = {
    format: RESULTS_FORMAT,
    tool: toolVersion,
    results: await completed(judge.results(), dirname(history)),
    unusedWaivers: judge.waivers.unused(),
  };
  if (out !== undefined) {
    await writeReports(await claimOutFolder(out), results, { strict, histories: [history] });
    await copyHistories([history], out, { joined: false });
  }
  printResults(results, out);
  return exitCodeOf(results.results, { strict });
}
