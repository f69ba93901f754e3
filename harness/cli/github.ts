import { appendFile, readFile } from 'node:fs/promises';
import { join } from 'node:path';
import type { Results } from '../judging/judge/results.ts';
import { annotations, jobSummary } from '../judging/report/github.ts';
import { TABLE_FILE } from './track-record-files.ts';

/** Prints the annotations and, in a job that has a summary, adds to it. */
export async function publishToGitHub(out: string, results: Results, options: { strict: boolean }): Promise<void> {
  for (const line of annotations(results, options)) console.log(line);
  const summary = process.env.GITHUB_STEP_SUMMARY;
  if (!summary) return;
  const table = await readFile(join(out, TABLE_FILE), 'utf8').catch(() => '');
  await appendFile(summary, `${table && `## Track record\n\n${table}\n`}${jobSummary(results)}`);
}
