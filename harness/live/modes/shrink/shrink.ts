// Shrinks one finding on a new cluster.
import { planId, type Plan } from '../../../judging/grid/plan/plan.ts';
import type { Violation } from '../../../judging/judge/results.ts';
import type { ClusterProvider } from '../../cluster/types.ts';
import { planScenario } from '../../scenario/plan-scenario.ts';
import type { ObservedCluster } from '../../scenario/script/observed-cluster.ts';
import { openRunner } from '../../session/runner.ts';
import type { Session } from '../../session/session.ts';
import { settle } from '../../session/settle.ts';
import { withCluster } from '../../session/with-cluster.ts';
import { isSameFinding } from './findings.ts';
import { smallestPlan, type Tried } from './smallest.ts';

/** A result only if shrinking stops early. */
const RUN = 'shrink';

export interface Shrinking {
  wanted: Violation;
  origins: Plan[];
  workers: number;
  /** The command's own words. */
  again: string[];
  /** Told as soon as it is known, and not at all if the work stops early. */
  conclude(smallest: Tried | undefined, kubernetes: string): Promise<void>;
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
  let runs = 0;

  async function shows(plan: Plan): Promise<boolean> {
    const [id, run] = [planId(plan), `${RUN}-${++runs}`];
    attempts.set(id, (attempts.get(id) ?? 0) + 1);
    await runner.run({ scenario: planScenario(plan), pattern: id, attempt: attempts.get(id)!, run });
    session.signal.throwIfAborted();
    const hasCome = () => judge.soFar(run)!.violations.some((each) => isSameFinding(wanted, each));
    // A sandbox is overdue only after its collection, which no scenario waits for.
    if (!hasCome() && wanted.invariant === 'nothing-outlives-pod') await settle(observed, session.signal);
    return hasCome();
  }

  await shrinking.conclude(await smallestPlan(origins, shows).finally(runner.close), observed.cluster.kubernetes);
}
