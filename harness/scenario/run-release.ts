// Runs a list of scenarios on one release, side by side on one cluster.
import { whyHostCannotRun } from '../cluster/releases.ts';
import { messageOf, UsageError } from '../errors.ts';
import type { Untimed } from '../history/events.ts';
import { atLeast } from '../kubernetes/version.ts';
import { formatResult } from '../report/terminal.ts';
import type { Attempt } from './catalogue.ts';
import type { Journal } from './journal.ts';
import { perform, type Outcome } from './perform.ts';
import { isSlow, type Scenario } from './scenario.ts';
import { Scheduler } from './scheduler.ts';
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

async function runAll(stage: Stage, { progress, signal, journal }: Setting, waiting: Set<Attempt>): Promise<void> {
  const { cluster, recording } = stage;
  const scheduler = new Scheduler(cluster.workers);
  const stopped = AbortSignal.any([signal, stage.broken]);
  stopped.addEventListener('abort', () => scheduler.cancel(stopped.reason));

  async function runOne(attempt: Attempt): Promise<void> {
    const { scenario } = attempt;
    const tooOld = whyTooOld(scenario, cluster.kubernetes);
    const lease = tooOld ? undefined : await scheduler.lease(scenario);
    const begin = beginOf(attempt);
    const { run } = begin;
    waiting.delete(attempt);
    recording.emit(begin);
    progress.started(run, `${scenario.id} on ${cluster.kubernetes}`);
    const onStep = (what: string) => progress.step(run, what);
    const outcome: Outcome = lease
      ? await perform(stage, scenario, lease, { run, signal, onStep })
      : { outcome: 'skipped', reason: tooOld };
    recording.emit({ kind: 'end', run, ...outcome });
    lease?.leave();
    await recording.caughtUp();
    progress.finished(run, formatResult(journal.judge.soFar(run)!).split('\n')[0]!);
  }

  stopped.throwIfAborted();
  const stopPacing = journal.listen((event) => event.kind === 'tick' && scheduler.tick(event.load));
  const settled = await Promise.allSettled([...waiting].sort((a, b) => priority(b) - priority(a)).map(runOne));
  stopPacing();
  const failure = settled.find((each) => each.status === 'rejected');
  if (failure) throw failure.reason;
}

let runs = 0;

const beginOf = ({ scenario, attempt, pattern }: Attempt) =>
  ({ kind: 'begin', run: `run-${++runs}`, scenario: scenario.id, attempt, again: ['run', pattern] }) satisfies Untimed;

const whyTooOld = ({ minimumKubernetes }: Scenario, kubernetes: string): string | undefined =>
  minimumKubernetes && !atLeast(kubernetes, minimumKubernetes)
    ? `it needs Kubernetes ${minimumKubernetes} or later`
    : undefined;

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
