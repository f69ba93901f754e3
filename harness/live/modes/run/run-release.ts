// Runs a list of scenarios on one release, side by side on one cluster.
import { workersThatFit } from '../../cluster/kind/host/inotify.ts';
import { whyHostCannotRun } from '../../cluster/kind/releases.ts';
import { messageOf, UsageError } from '../../../errors.ts';
import type { Attempt } from '../../session/attempt.ts';
import type { Recorder } from '../../observe/recorder.ts';
import { inStartingOrder, workersFor } from './packing.ts';
import type { Outcome } from '../../scenario/perform.ts';
import { beginOf, openRunner, whyTooOld, type Runner } from '../../session/runner.ts';
import { withCluster, type Session, type Target } from '../../session/with-cluster.ts';

export async function runRelease(
  session: Session,
  target: Target,
  attempts: Attempt[],
  workers?: number,
  jobs?: number,
): Promise<void> {
  const { recorder, signal } = session;
  const { kubernetes } = target.choices;
  const unfit = ({ scenario }: Attempt) =>
    kubernetes && (whyHostCannotRun(kubernetes) ?? whyTooOld(scenario, kubernetes));
  if (attempts.every(unfit)) return skipRelease(session, target, attempts, unfit);

  const waiting = new Set(attempts);
  let booted = false;
  try {
    await withCluster(session, target, workers ?? usualWorkers(session, attempts, jobs), async (observed) => {
      booted = true;
      await runAll(openRunner(observed, session, jobs), waiting);
    });
  } catch (error) {
    if (error instanceof UsageError || (waiting.size === 0 && !signal.aborted)) throw error;
    const reason = messageOf(signal.aborted ? signal.reason : error);
    if (!booted) noteNoCluster(recorder, target, reason);
    for (const attempt of waiting) conclude(recorder, attempt, { outcome: 'failed', reason });
  }
}

function usualWorkers({ progress }: Session, attempts: Attempt[], jobs: number | undefined): number {
  const counts = { wanted: workersFor(attempts, jobs), needed: workersFor(attempts, 1) };
  return workersThatFit(counts, (line) => progress.note(line));
}

export function skipRelease(
  { recorder }: Session,
  target: Target,
  attempts: Attempt[],
  why: (attempt: Attempt) => string | undefined,
): void {
  noteNoCluster(recorder, target, 'nothing could run on it');
  for (const attempt of attempts) conclude(recorder, attempt, { outcome: 'skipped', reason: why(attempt) });
}

export function noteNoCluster(recorder: Recorder, { choices, flags }: Target, reason: string): void {
  recorder.write({
    kind: 'no-cluster',
    kubernetes: choices.kubernetes ? `v${choices.kubernetes}` : 'unknown',
    reason,
    flags,
  });
}

function conclude(recorder: Recorder, attempt: Attempt, outcome: Outcome): void {
  const begin = beginOf(attempt);
  recorder.write(begin);
  recorder.write({ kind: 'end', run: begin.run, ...outcome });
}

async function runAll(runner: Runner, waiting: Set<Attempt>): Promise<void> {
  const settled = await Promise.allSettled(
    inStartingOrder([...waiting]).map((attempt) => runner.run({ ...attempt, onBegin: () => waiting.delete(attempt) })),
  );
  runner.close();
  const failure = settled.find((each) => each.status === 'rejected');
  if (failure) throw failure.reason;
}
