import { messageOf, UsageError } from '../../errors.ts';
import type { Result, Verdict } from '../judge/results.ts';

const SUCCESS = 0;
const VIOLATED = 1;
const USAGE = 2;
export const NO_PROOF = 3;

/** Begins the reason of a watch whose command failed, so that `check` and `report` exit as the watch did. */
export const COMMAND_FAILED = 'the command failed';

/** How a command exits when more than the verdicts decides it, and why. */
export interface Exit {
  code: number;
  reasons: string[];
}

export const exitOfError = (error: unknown): Exit => ({
  code: error instanceof UsageError ? USAGE : NO_PROOF,
  reasons: [messageOf(error)],
});

export function exitCodeOf(results: Result[], { strict }: { strict: boolean }): number {
  if (results.some(({ verdict }) => fails(verdict, strict))) return VIOLATED;
  if (results.some(commandFailed)) return VIOLATED;
  if (results.some(({ verdict }) => verdict === 'inconclusive') || !anythingRan(results)) return NO_PROOF;
  return SUCCESS;
}

export const fails = (verdict: Verdict, strict: boolean): boolean =>
  verdict === 'violated' || (strict && (verdict === 'known' || verdict === 'by-design'));

export const commandFailed = ({ scenario, undecided }: Result): boolean =>
  scenario === 'watch' && undecided.some((doubt) => doubt.startsWith(COMMAND_FAILED));

/** The `cluster` result only collects what belongs to no scenario, so it proves no work. */
export const anythingRan = (results: Result[]): boolean =>
  results.some(({ scenario, verdict }) => verdict !== 'skipped' && scenario !== 'cluster');
