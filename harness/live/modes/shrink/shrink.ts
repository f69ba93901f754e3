// Shrinks one finding on a new cluster.
import { planId, type Plan } from '../../../judging/grid/plan/plan.ts';
import type { Violation } from '../../../judging/judge/results.ts';
import { plainLine } from '../../../judging/report/plain-text.ts';
import type { ClusterProvider } from '../../cluster/types.ts';
import { planScenario } from '../../scenario/plan-scenario.ts';
import type { ObservedCluster } from '../../scenario/script/observed-cluster.ts';
import { openRunner } from '../../session/runner.ts';
import type { Session } from '../../session/session.ts';
import { settle } from '../../session/settle.ts';
import { withCluster } from '../../session/with-cluster.ts';
import { isSameFinding } from './findings.ts';
import { smallestPlan, type Evidence, type Shrunk } from './smallest.ts';

/** A result only if shrinking stops early. */
const RUN = 'shrink';

export interface Shrinking {
  wanted: Violation;
  origins: Plan[];
  workers: number;
  /** The command's own words. */
  again: string[];
  /** Told as soon as it is known, and not at all if the work stops before any run has shown the finding. */
  conclude(shrunk: Shrunk, kubernetes: string): Promise<void>;
}

export function runShrink(session: Session, provider: ClusterProvider, shrinking: Shrinking): Promise<void> {
  const { workers, again } = shrinking;
  const runs = [{ kind: 'begin', run: RUN, scenario: RUN, attempt: 1, again } as const];
  return withCluster(session, provider, { workers, runs, work: (observed) => shrinkOn(observed, session, shrinking) });
}

async function shrinkOn(observed: ObservedCluster, session: Session, shrinking: Shrinking): Promise<void> {
  const { wanted, origins } = shrinking;
  const { judge } = observed.recorder;
  const runner = openRunner(observed, session);
  const attempts = new Map<string, number>();
  const skips = new Map<string, string>();
  // A result hides a skip behind any other finding.
  const stopListening = observed.recorder.listen((event) => {
    if (event.kind === 'end' && event.outcome === 'skipped') skips.set(event.run, event.reason ?? 'it was skipped');
  });
  let runs = 0;

  async function tryOut(plan: Plan): Promise<Evidence> {
    const [id, run] = [planId(plan), `${RUN}-${++runs}`];
    attempts.set(id, (attempts.get(id) ?? 0) + 1);
    await runner.run({ scenario: planScenario(plan), pattern: id, attempt: attempts.get(id)!, run });
    const hasCome = () => judge.soFar(run)!.violations.some((each) => isSameFinding(wanted, each));
    if (hasCome()) return 'hit';
    session.signal.throwIfAborted();
    // A sandbox is overdue only after its collection, which no scenario waits for.
    if (wanted.invariant === 'nothing-outlives-pod') await settle(observed, session.signal);
    if (hasCome()) return 'hit';
    const doubt = skips.get(run) ?? judge.soFar(run)!.undecided[0];
    if (doubt === undefined) return 'miss';
    session.progress.note(`A run of ${id} is not counted: ${plainLine(doubt)}`);
    return 'none';
  }

  const shrunk = await smallestPlan(origins, tryOut).finally(runner.close).finally(stopListening);
  if (shrunk.smallest || shrunk.errors.length === 0) await shrinking.conclude(shrunk, observed.cluster.kubernetes);
  if (shrunk.errors.length > 0) throw shrunk.errors[0];
}
