// Runs a list of scenarios on one release, side by side on one cluster.
import type { ClusterProvider } from '../../cluster/types.ts';
import { allFinished } from '../../host/all-finished.ts';
import { beginOf, openRunner, type Selected, whyTooOld } from '../../session/runner.ts';
import type { Session } from '../../session/session.ts';
import { recordEnd, recordNoCluster, withCluster } from '../../session/with-cluster.ts';
import { inStartingOrder, workersFor } from './packing.ts';

let runs = 0;

export async function runRelease(
  session: Session,
  provider: ClusterProvider,
  selected: Selected[],
  { workers, jobs, repeat = 1 }: { repeat?: number; workers?: number; jobs?: number } = {},
): Promise<void> {
  const { recorder, progress, signal } = session;
  if (signal.aborted) return;
  const attempts = Array.from({ length: repeat }).flatMap((_, index) =>
    selected.map((each) => ({ ...each, attempt: index + 1, run: `run-${++runs}` })),
  );
  const whyUnfit = ({ scenario }: Selected) =>
    provider.whyUnavailable() ?? (provider.kubernetes && whyTooOld(scenario, provider.kubernetes));
  if (attempts.every(whyUnfit)) {
    recordNoCluster(recorder, provider, 'nothing could run on it');
    for (const each of attempts) recordEnd(recorder, beginOf(each), { outcome: 'skipped', reason: whyUnfit(each) });
    return;
  }

  const counts = { wanted: workersFor(attempts, jobs, provider.driver ? 1 : 0), needed: workersFor(attempts, 1) };
  await withCluster(session, provider, {
    workers: workers ?? provider.workersThatFit(counts, (line) => progress.note(line)),
    runs: attempts.map(beginOf),
    async work(observed) {
      const runner = openRunner(observed, session, jobs);
      await allFinished(inStartingOrder(attempts).map(runner.run)).finally(runner.close);
    },
  });
}
