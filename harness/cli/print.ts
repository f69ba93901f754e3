import { join } from 'node:path';
import { gridsOf } from '../judging/grid/grid.ts';
import type { Results } from '../judging/judge/results.ts';
import { formatResult, formatSummary } from '../judging/report/terminal.ts';
import { notableOf } from '../judging/report/wording.ts';

/** Each finding in full, and then the counts. */
export function printResults({ results, unusedWaivers }: Results, out: string | undefined): void {
  const grids = gridsOf(results);
  for (const result of notableOf(results, grids)) console.log(`\n${formatResult(result)}`);
  console.log(`\n${formatSummary(results, { grids, unusedWaivers })}`);
  if (out !== undefined) console.log(`Report: ${join(out, 'report.html')}`);
}
