import { cellOf } from '../../../judging/grid/cell.ts';
import type { ClusterProvider } from '../../cluster/types.ts';
import type { Session } from '../../session/session.ts';
import { withCluster } from '../../session/with-cluster.ts';
import type { SweepSettings } from './folder.ts';
import { runGrid } from './run-grid.ts';

/** A sweep has this result only if it has stopped early, so that `check` does not take it for one that ran out of budget. */
const RUN = 'sweep';

/** `endsAt` is when the budget runs out, by `performance.now()`. */
export async function runSweep(
  session: Session,
  provider: ClusterProvider,
  settings: SweepSettings,
  endsAt: number,
): Promise<void> {
  const { out, progress, recorder } = session;
  progress.note(`Sweeping into ${out}, with --seed ${settings.seed}`);
  await withCluster(session, provider, {
    workers: settings.workers,
    runs: [{ kind: 'begin', run: RUN, scenario: RUN, attempt: 1, again: ['sweep'] }],
    settlesItself: true,
    async work(observed) {
      await runGrid(observed, session, settings, endsAt);
      if (!recorder.judge.results().some(({ scenario }) => cellOf(scenario))) throw new Error('no cell was run');
      if (!recorder.judge.soFar(RUN)) return;
      observed.recording.emit({ kind: 'resume', run: RUN });
      observed.recording.emit({ kind: 'end', run: RUN, outcome: 'completed' });
    },
  });
}
