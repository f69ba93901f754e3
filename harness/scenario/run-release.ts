// Runs a list of scenarios on one release, side by side on one cluster.
import { whyHostCannotRun } from '../cluster/releases.ts';
import { messageOf, UsageError } from '../errors.ts';
import type { Attempt } from './catalogue.ts';
import type { Journal } from './journal.ts';
import type { Outcome } from './perform.ts';
import { beginOf, openRunner, whyTooOld } from './runner.ts';
import { isSlow } from './scenario.ts';
import type { Stage } from './stage.ts';
import { withStage, type Setting, type Target } from './with-stage.ts';

/** Beyond this, booting another worker costs two processors more than it saves. */
const MOST_WORKERS = 7;

export async function runRelease(
  setting: Setting,
  target: Target,
  attempts: Attempt[],
  workers = workersFor(attempts),
): Promise<void> {
  const { journal, signal } = setting;
  const { kubernetes } = target.choices;
  const unfit = ({ scenario }: Attempt) =>
    kubernetes && (whyHostCannotRun(kubernetes) ?? whyTooOld(scenario, kubernetes));
  if (attempts.every(unfit)) return skipRelease(setting, target, attempts, unfit);

  const waiting = new Set(attempts);
  let booted = false;
  try {
    await withStage(setting, target, workers, async (stage) => {
      booted = true;
      await runAll(stage, setting, waiting);
    });
  } catch (error) {
    if (error instanceof UsageError || (waiting.size === 0 && !signal.aborted)) throw error;
    const reason = messageOf(signal.aborted ? signal.reason : error);
    if (!booted) noteNoCluster(journal, target, reason);
    for (const attempt of waiting) conclude(journal, attempt, { outcome: 'failed', reason });
  }
}

export function skipRelease(
  { journal }: Setting,
  target: Target,
  attempts: Attempt[],
  why: (attempt: Attempt) => string | undefined,
): void {
  noteNoCluster(journal, target, 'nothing could run on it');
  for (const attempt of attempts) conclude(journal, attempt, { outcome: 'skipped', reason: why(attempt) });
}

function noteNoCluster(journal: Journal, { choices, flags }: Target, reason: string): void {
  journal.write({
    kind: 'no-cluster',
    kubernetes: choices.kubernetes ? `v${choices.kubernetes}` : 'unknown',
    reason,
    flags,
  });
}

function conclude(journal: Journal, attempt: Attempt, outcome: Outcome): void {
  const begin = beginOf(attempt);
  journal.write(begin);
  journal.write({ kind: 'end', run: begin.run, ...outcome });
}

async function runAll(stage: Stage, setting: Setting, waiting: Set<Attempt>): Promise<void> {
  const runner = openRunner(stage, setting);
  const ordered = [...waiting].sort((a, b) => priority(b) - priority(a));
  const settled = await Promise.allSettled(
    ordered.map((attempt) => runner.run({ ...attempt, onBegin: () => waiting.delete(attempt) })),
  );
  runner.close();
  const failure = settled.find((each) => each.status === 'rejected');
  if (failure) throw failure.reason;
}

/** Slow ones start first so that their waits overlap the rest. Those that must be alone go last, when nobody waits for them. */
function priority({ scenario }: Attempt): number {
  if (scenario.disturbs === 'cluster') return -1;
  return (isSlow(scenario) ? 10 : 0) + scenario.disturbs;
}

function workersFor(attempts: Attempt[]): number {
  const needs = attempts.map(({ scenario: { workers, disturbs } }) => ({
    workers,
    alone: disturbs === 'cluster' ? 0 : disturbs,
  }));
  const toThemselves = needs.reduce((sum, { alone }) => sum + alone, 0);
  const shared = Math.max(...needs.map(({ workers, alone }) => workers - alone));
  return Math.max(...needs.map(({ workers }) => workers), Math.min(toThemselves + shared, MOST_WORKERS));
}
