// Runs a list of scenarios on one release, side by side on one cluster.
import { workersThatFit } from '../../cluster/kind/host/inotify.ts';
import { whyHostCannotRun } from '../../cluster/kind/releases.ts';
import { messageOf, UsageError } from '../../../errors.ts';
import type { Attempt } from '../../../input/catalogue.ts';
import type { Journal } from '../../session/recorder.ts';
import { inStartingOrder, workersFor } from './packing.ts';
import type { Outcome } from '../../scenario/perform.ts';
import { beginOf, openRunner, whyTooOld, type Runner } from './runner.ts';
import { withStage, type Setting, type Target } from '../../session/with-cluster.ts';

export async function runRelease(
  setting: Setting,
  target: Target,
  attempts: Attempt[],
  workers?: number,
  jobs?: number,
): Promise<void> {
  const { journal, signal } = setting;
  const { kubernetes } = target.choices;
  const unfit = ({ scenario }: Attempt) =>
    kubernetes && (whyHostCannotRun(kubernetes) ?? whyTooOld(scenario, kubernetes));
  if (attempts.every(unfit)) return skipRelease(setting, target, attempts, unfit);

  const waiting = new Set(attempts);
  let booted = false;
  try {
    await withStage(setting, target, workers ?? usualWorkers(setting, attempts, jobs), async (stage) => {
      booted = true;
      await runAll(openRunner(stage, setting, jobs), waiting);
    });
  } catch (error) {
    if (error instanceof UsageError || (waiting.size === 0 && !signal.aborted)) throw error;
    const reason = messageOf(signal.aborted ? signal.reason : error);
    if (!booted) noteNoCluster(journal, target, reason);
    for (const attempt of waiting) conclude(journal, attempt, { outcome: 'failed', reason });
  }
}

function usualWorkers({ progress }: Setting, attempts: Attempt[], jobs: number | undefined): number {
  const counts = { wanted: workersFor(attempts, jobs), needed: workersFor(attempts, 1) };
  return workersThatFit(counts, (line) => progress.note(line));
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

export function noteNoCluster(journal: Journal, { choices, flags }: Target, reason: string): void {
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

async function runAll(runner: Runner, waiting: Set<Attempt>): Promise<void> {
  const settled = await Promise.allSettled(
    inStartingOrder([...waiting]).map((attempt) => runner.run({ ...attempt, onBegin: () => waiting.delete(attempt) })),
  );
  runner.close();
  const failure = settled.find((each) => each.status === 'rejected');
  if (failure) throw failure.reason;
}
