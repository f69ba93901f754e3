import { existsSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { messageOf, UsageError } from '../errors.ts';
import { NOT_A_HISTORY } from '../history/header.ts';
import { openHistory } from '../history/reader.ts';
import type { Result, Results } from '../judging/judge/results.ts';
import { toolVersion } from '../package.ts';
import { exitCodeOf, NO_PROOF } from '../judging/report/exit-code.ts';
import { writeReports } from '../judging/report/files.ts';
import { mergeResults } from '../judging/report/merge.ts';
import { readResults } from '../input/read-results.ts';
import { claimOutFolder } from '../live/session/out-folder.ts';
import { publishToGitHub } from './github.ts';
import { copyHistories, joinedHistoriesIn } from './histories.ts';
import { completed } from './older-results.ts';
import { printResults } from './print.ts';
import { concludeTrackRecord, exitOfClaims, readClaims } from './track-record-files.ts';

/** A result's length is rounded to a tenth of a second. */
const ROUNDING_MS = 100;

/** Renders the verdicts that the folders hold, and judges nothing again. */
export async function report(
  folders: string[],
  flags: { out?: string; strict?: boolean; github?: boolean },
): Promise<number> {
  const { strict = false, github = false } = flags;
  const parts: Results[] = [];
  for (const folder of folders) {
    const part = await readResults(folder);
    parts.push({ ...part, results: await completed(part.results, folder) });
  }
  const claims = await readClaims(folders);
  const merged = mergeResults(parts, toolVersion);
  const { histories, warnings } = await historiesOf(folders, parts);

  const ofVerdicts = exitCodeOf(merged.results, { strict });
  const ofClaims = claims.length > 0 ? exitOfClaims(claims, merged.results) : { code: 0, reasons: [] };
  // A failure outranks a lack of proof.
  const code =
    (ofVerdicts === 1 || ofClaims.code === 0 ? ofVerdicts : ofClaims.code) || (warnings.length > 0 ? NO_PROOF : 0);
  const exit = { code, reasons: [...ofClaims.reasons, ...warnings] };

  const out = await claimOutFolder(flags.out);
  await writeReports(out, merged, { strict, histories, exit });
  await copyHistories(histories, out, { joined: true });
  printResults(merged, out);
  if (claims.length > 0) await concludeTrackRecord(out, claims, merged.results);
  if (github) await publishToGitHub(out, merged, { strict });
  for (const warning of warnings) console.error(`warning: ${warning}`);
  return code;
}

async function historiesOf(folders: string[], parts: Results[]) {
  const histories = new Set<string>();
  const warnings: string[] = [];
  async function add(path: string, results: Result[]) {
    histories.add(resolve(path));
    if (!(await isWholeHistory(path, results)))
      warnings.push(`${path} was cut short, so it does not bear out the results beside it`);
  }
  for (const [index, folder] of folders.entries()) {
    if (existsSync(join(folder, 'history'))) await add(join(folder, 'history'), parts[index]!.results);
    for (const path of await joinedHistoriesIn(folder)) await add(path, []);
  }
  return { histories: [...histories], warnings };
}

/** Results may come without their history, but a history that is there must be theirs, and must have reached its close. */
async function isWholeHistory(path: string, results: Result[]): Promise<boolean> {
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
