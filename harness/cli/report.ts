import { existsSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { messageOf, UsageError } from '../errors.ts';
import { NOT_A_HISTORY } from '../history/header.ts';
import { openHistory } from '../history/reader.ts';
import type { Results } from '../judging/judge/results.ts';
import { toolVersion } from '../package.ts';
import { exitCodeOf, NO_PROOF } from '../judging/report/exit-code.ts';
import { writeReports } from '../judging/report/files.ts';
import { mergeResults } from '../judging/report/merge.ts';
import { readResults } from '../input/read-results.ts';
import { claimOutFolder } from '../live/session/out-folder.ts';
import { publishToGitHub } from './github.ts';
import { printResults } from './print.ts';
import { concludeTrackRecord, readClaims } from './track-record-files.ts';

/** A result's length is rounded to a tenth of a second. */
const ROUNDING_MS = 100;

/** Renders the verdicts that the folders hold, and judges nothing again. */
export async function report(
  folders: string[],
  flags: { out?: string; strict?: boolean; github?: boolean },
): Promise<number> {
  const { strict = false, github = false } = flags;
  const parts: Results[] = [];
  for (const folder of folders) parts.push(await readResults(folder));
  const claims = await readClaims(folders);
  const merged = mergeResults(parts, toolVersion);
  const histories = [...new Set(folders.map((folder) => resolve(folder, 'history')))].filter((each) =>
    existsSync(each),
  );
  const cut: string[] = [];
  for (const [index, folder] of folders.entries()) {
    const history = join(folder, 'history');
    if (!(await isWholeHistory(history, parts[index]!))) cut.push(history);
  }

  const out = await claimOutFolder(flags.out);
  await writeReports(out, merged, { strict, histories });
  printResults(merged, out);
  const ofVerdicts = exitCodeOf(merged.results, { strict });
  const ofClaims = claims.length > 0 ? await concludeTrackRecord(out, claims, merged.results) : 0;
  if (github) await publishToGitHub(out, merged, { strict });
  for (const path of cut)
    console.error(`warning: ${path} was cut short, so it does not bear out the results beside it`);
  // A failure outranks a lack of proof.
  return (ofVerdicts === 1 || ofClaims === 0 ? ofVerdicts : ofClaims) || (cut.length > 0 ? NO_PROOF : 0);
}

/** Results may come without their history, but a history that is there must be theirs, and must have reached its close. */
async function isWholeHistory(path: string, { results }: Results): Promise<boolean> {
  if (!existsSync(path)) return true;
  // Damage costs only the timelines, so `writeReports` refuses it once it has written the rest.
  const history = await openHistory(path).catch((error: unknown) => {
    if (messageOf(error).endsWith(NOT_A_HISTORY)) throw error;
  });
  if (!history) return false;
  const last = await history.lastEvent().catch(() => undefined);
  const from = Date.parse(history.header.startedAt);
  const to = last?.kind === 'close' ? from + last.t : Infinity;
  const times = results.map(({ startedAt }) => Date.parse(startedAt));
  if (times.length > 0 && times.every((time) => time < from || time > to))
    throw new UsageError(
      `${path} began at ${history.header.startedAt}, and is not the history of the results beside it`,
    );
  // Each process of a resumed run writes a close, so a history that has lost its last segments may still end with one.
  return to < Infinity && !results.some(({ seconds }, index) => times[index]! + seconds * 1000 > to + ROUNDING_MS);
}
