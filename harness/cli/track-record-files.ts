// A track record's claims are saved beside its results, so that `report` can join its shards into one table.
import { existsSync } from 'node:fs';
import { readFile, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { z } from 'zod';
import { messageOf, UsageError } from '../errors.ts';
import type { Result } from '../judging/judge/results.ts';
import { statRegularFile } from '../history/regular-file.ts';
import type { Exit } from '../judging/report/exit-code.ts';
import { plainLine, plainLines } from '../judging/report/plain-text.ts';
import { claimSchema, type Claim } from '../live/modes/track-record/claims.ts';
import { type ClaimOutcome, exitCodeOfTrackRecord, outcomeOf } from '../live/modes/track-record/outcome.ts';
import { trackRecordTable } from '../live/modes/track-record/table.ts';

export const TABLE_FILE = 'track-record.md';
const CLAIMS_FILE = 'track-record.json';

/** Saves the claims and their table, prints it, and gives the exit code. */
export async function concludeTrackRecord(out: string, claims: Claim[], results: Result[]): Promise<number> {
  const outcomes = claims.map((claim) => outcomeOf(claim, results));
  const table = plainLines(trackRecordTable(outcomes)).join('\n');
  await writeFile(join(out, CLAIMS_FILE), `${JSON.stringify(claims, undefined, 2)}\n`);
  await writeFile(join(out, TABLE_FILE), `${table}\n`);
  console.log(`\n${table}`);
  for (const problem of problemsOf(outcomes)) console.log(plainLine(problem));
  return exitCodeOfTrackRecord(outcomes, results);
}

export function exitOfClaims(claims: Claim[], results: Result[]): Exit {
  const outcomes = claims.map((claim) => outcomeOf(claim, results));
  const failedFirst = outcomes.toSorted((a, b) => Number(b.status === 'fails') - Number(a.status === 'fails'));
  const reasons = problemsOf(failedFirst).map((problem) => `Proof of a known issue, ${problem}`);
  return { code: exitCodeOfTrackRecord(outcomes, results), reasons };
}

const problemsOf = (outcomes: ClaimOutcome[]) =>
  outcomes.flatMap(({ scenario, release, colour, status, problem }) =>
    problem ? `${status}: ${scenario}, ${colour} on ${release}: ${problem}` : [],
  );

/** The claims of those folders that are from a track record. Claims about one issue share its object, as the table expects. */
export async function readClaims(folders: string[]): Promise<Claim[]> {
  const files = folders.map((folder) => join(folder, CLAIMS_FILE)).filter((file) => existsSync(file));
  const claims = (await Promise.all(files.map(claimsIn))).flat();
  const issues = new Map(claims.map(({ issue }) => [JSON.stringify(issue), issue]));
  const distinct = new Map(claims.map((claim) => [JSON.stringify(claim), claim]));
  return [...distinct.values()].map((claim) => ({ ...claim, issue: issues.get(JSON.stringify(claim.issue))! }));
}

async function claimsIn(file: string): Promise<Claim[]> {
  try {
    await statRegularFile(file);
    return z.array(claimSchema).parse(JSON.parse(await readFile(file, 'utf8')));
  } catch (error) {
    const cause = error instanceof z.ZodError ? z.prettifyError(error) : messageOf(error);
    throw new UsageError(`${file} is damaged: ${plainLines(cause).join('\n')}`);
  }
}
