// Runs attempts side by side on one cluster. More may be handed in while others run.
import type { Untimed } from '../../history/events.ts';
import { atLeast } from '../../judging/kubernetes/version.ts';
import { formatResult } from '../../judging/report/terminal.ts';
import { perform, type Outcome } from '../scenario/perform.ts';
import type { Scenario } from '../scenario/scenario.ts';
import { servesAllFrom, whyUnable } from '../scenario/script/driver.ts';
import type { ClusterNode } from '../cluster/types.ts';
import { Scheduler, type Needs } from './scheduler.ts';
import type { ObservedCluster } from '../scenario/script/observed-cluster.ts';
import type { Session } from './session.ts';

export interface Selected {
  scenario: Scenario;
  /** What selects it alone. */
  pattern: string;
}

export interface Attempt extends Selected {
  attempt: number;
  /** Asked once, when its workers are ready. After a no, nothing is recorded of it. */
  stillWanted?: () => boolean;
  /** Unique in the history. */
  run: string;
  /** The id of an earlier attempt that proved nothing. */
  replaces?: string;
}

/** Attempts start in the order in which they come, as workers allow, and at most `jobs` at once. */
export function openRunner(
  observed: ObservedCluster,
  { progress, signal }: Pick<Session, 'progress' | 'signal'>,
  jobs?: number,
) {
  const { cluster, recorder, recording } = observed;
  const scheduler = new Scheduler(cluster.workers, jobs);
  const stopped = AbortSignal.any([signal, observed.broken]);
  stopped.addEventListener('abort', () => scheduler.cancel(stopped.reason));
  const stopPacing = recorder.listen((event) => event.kind === 'tick' && scheduler.tick(event.load));

  /**
   * Resolves once the judge has taken its `end` event, or it was no longer wanted. Throws if it could not begin: the
   * work was interrupted, observing failed, or too few workers are left in service.
   */
  async function runOne(attempt: Attempt): Promise<void> {
    stopped.throwIfAborted();
    const { scenario, run } = attempt;
    const unfit = whyTooOld(scenario, cluster.kubernetes) ?? whyUnable(observed.driver, scenario.needs);
    const lease = unfit ? undefined : await scheduler.lease(needsOf(scenario, observed));
    if (attempt.stillWanted?.() === false) return lease?.decline();
    recording.emit(beginOf(attempt));
    progress.started(run, `${scenario.id} on ${cluster.kubernetes}`);
    const onStep = (what: string) => progress.step(run, what);
    const outcome: Outcome = lease
      ? await perform(observed, scenario, lease, { run, signal, onStep })
      : { outcome: 'skipped', reason: unfit };
    recording.emit({ kind: 'end', run, ...outcome });
    lease?.leave();
    await recording.caughtUp();
    progress.finished(run, formatResult(recorder.judge.soFar(run)!).split('\n')[0]!);
  }

  return { run: runOne, close: stopPacing };
}

/** A scenario's volumes begin on its first worker. */
function needsOf({ workers, disturbs }: Scenario, { driver, recorder }: ObservedCluster): Needs<ClusterNode> {
  if (!driver) return { workers, disturbs };
  const movesAmong = driver.lacks.move ? 1 : driver.workers.length;
  return {
    workers,
    disturbs,
    suits: ({ name }, place) => place >= movesAmong || driver.workers.includes(name),
    isSpared: ({ name }) => servesAllFrom(recorder.world, driver, name),
  };
}

export const beginOf = ({ scenario, attempt, pattern, run, replaces }: Attempt) =>
  ({
    kind: 'begin',
    run,
    scenario: scenario.id,
    title: scenario.title,
    attempt,
    replaces,
    again: ['run', pattern],
  }) satisfies Untimed;

export const whyTooOld = ({ minimumKubernetes }: Scenario, kubernetes: string): string | undefined =>
  minimumKubernetes && !atLeast(kubernetes, minimumKubernetes)
    ? `it needs Kubernetes ${minimumKubernetes} or later`
    : undefined;
