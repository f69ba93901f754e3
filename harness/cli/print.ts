import { join } from 'node:path';
import { gridsOf } from '../judging/grid/grid.ts';
import type { Results } from '../judging/judge/results.ts';
import { formatResult, formatSummary } from '../judging/report/terminal.ts';
import { notableOf } from '../judging/report/wording.ts';

/** Each finding in full, and then the counts. */
export function printResults({ results, unusedWaivers }: Results, out: string | undefined): void {
  const grids = gridsOf(results);
  const notable = notableOf(results, grids);
  for (const [index, result] of notable.entries())
    console.log(`\n${formatResult(result, { after: notable[index - 1] })}`);
  console.log(`\n${formatSummary(results, { grids, unusedWaivers })}`);
  if (out !== undefined) console.log(`Report: ${join(out, 'report.html')}`);
}
