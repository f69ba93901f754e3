import { appendFile, readFile } from 'node:fs/promises';
import { join } from 'node:path';
import type { Results } from '../judging/judge/results.ts';
import { annotations, jobSummary } from '../judging/report/github.ts';
import { noteUnwritten } from './output.ts';
import { TABLE_FILE } from './track-record-files.ts';

/** Prints the annotations and, in a job that has a summary, adds to it. */
export async function publishToGitHub(out: string, results: Results, options: { strict: boolean }): Promise<void> {
  for (const line of annotations(results, options)) console.log(line);
  const table = await readFile(join(out, TABLE_FILE), 'utf8').catch(() => '');
  await appendToJobFile('GITHUB_STEP_SUMMARY', `${table && `## Track record\n\n${table}\n`}${jobSummary(results)}`);
}

/** Outside a job the variable is not set, and nothing is written. */
export async function appendToJobFile(variable: 'GITHUB_STEP_SUMMARY' | 'GITHUB_OUTPUT', text: string): Promise<void> {
  const file = process.env[variable];
  if (file) await appendFile(file, text).catch((error: unknown) => noteUnwritten(`${variable} (${file})`, error));
}
