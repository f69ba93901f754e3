import { existsSync } from 'node:fs';
import { resolve } from 'node:path';
import type { Results } from '../judge/results.ts';
import { toolVersion } from '../package.ts';
import { exitCodeOf } from '../report/exit-code.ts';
import { writeReports } from '../report/files.ts';
import { mergeResults } from '../report/merge.ts';
import { readResults } from '../report/read-results.ts';
import { claimOutFolder } from '../scenario/out-folder.ts';
import type { ReportFlags } from './flags.ts';
import { publishToGitHub } from './github.ts';
import { printResults } from './print.ts';
import { concludeTrackRecord, readClaims } from './track-record-files.ts';

/** Renders the verdicts that the folders hold, and judges nothing again. */
export async function report(folders: string[], flags: ReportFlags): Promise<number> {
  const { strict = false, github = false } = flags;
  const parts: Results[] = [];
  for (const folder of folders) parts.push(await readResults(folder));
  const claims = await readClaims(folders);
  const merged = mergeResults(parts, toolVersion);
  const histories = [...new Set(folders.map((folder) => resolve(folder, 'history')))].filter((each) =>
    existsSync(each),
  );

  const out = await claimOutFolder(flags.out);
  await writeReports(out, merged, { strict, histories });
  printResults(merged, out);
  const ofVerdicts = exitCodeOf(merged.results, { strict });
  const ofClaims = claims.length > 0 ? await concludeTrackRecord(out, claims, merged.results) : 0;
  if (github) await publishToGitHub(out, merged, { strict });
  // A failure outranks a lack of proof.
  return ofVerdicts === 1 || ofClaims === 0 ? ofVerdicts : ofClaims;
}
