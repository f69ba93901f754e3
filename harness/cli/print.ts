import { join } from 'node:path';
import type { Results } from '../judging/judge/results.ts';
import { formatResult, formatSummary } from '../judging/report/terminal.ts';
import { notableOf } from '../judging/report/wording.ts';

/** Each finding in full, and then the counts. */
export function printResults(results: Results, out: string | undefined): void {
  for (const result of notableOf(results.results)) console.log(`\n${formatResult(result)}`);
  console.log(`\n${formatSummary(results)}`);
  if (out !== undefined) console.log(`Report: ${join(out, 'report.html')}`);
}
