// Runs a list of scenarios on one release, side by side on one cluster.
import type { ClusterProvider } from '../../cluster/types.ts';
import { allFinished } from '../../host/all-finished.ts';
import type { Attempt } from '../../session/attempt.ts';
import { beginOf, openRunner, whyTooOld } from '../../session/runner.ts';
import type { Session } from '../../session/session.ts';
import { recordEnd, recordNoCluster, withCluster } from '../../session/with-cluster.ts';
import { inStartingOrder, workersFor } from './packing.ts';

let runs = 0;

export async function runRelease(
  session: Session,
  provider: ClusterProvider,
  attempts: Attempt[],
  { workers, jobs }: { workers?: number; jobs?: number } = {},
): Promise<void> {
  const { recorder, progress, signal } = session;
  if (signal.aborted) return;
  const submissions = attempts.map((attempt) => ({ ...attempt, run: `run-${++runs}` }));
  const whyUnfit = ({ scenario }: Attempt) =>
    provider.whyUnavailable() ?? (provider.kubernetes && whyTooOld(scenario, provider.kubernetes));
  if (attempts.every(whyUnfit)) {
    recordNoCluster(recorder, provider, 'nothing could run on it');
    for (const each of submissions) recordEnd(recorder, beginOf(each), { outcome: 'skipped', reason: whyUnfit(each) });
    return;
  }

  const counts = { wanted: workersFor(attempts, jobs), needed: workersFor(attempts, 1) };
  await withCluster(session, provider, {
    workers: workers ?? provider.workersThatFit(counts, (line) => progress.note(line)),
    runs: submissions.map(beginOf),
    async work(observed) {
      const runner = openRunner(observed, session, jobs);
      await allFinished(inStartingOrder(submissions).map(runner.run)).finally(runner.close);
    },
  });
}
