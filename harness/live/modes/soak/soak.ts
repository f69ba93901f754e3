import { spelledDuration } from '../../../judging/judge/span.ts';
import type { ClusterProvider } from '../../cluster/types.ts';
import type { Session } from '../../session/session.ts';
import { releaseEarlierClusters, withCluster, type Begin } from '../../session/with-cluster.ts';
import { reserveRoom } from './disk.ts';
import type { SoakSettings } from './folder.ts';
import { runPlan } from './run-plan.ts';
import { RUN } from './running-soak.ts';

/** Each resume leaves undecided the pods that were alive across it, which in a short soak is many. The share is reported. */
const UNDECIDED_SHARE = 0.25;

export async function runSoak(session: Session, provider: ClusterProvider, settings: SoakSettings): Promise<void> {
  const { out, past, progress, recorder } = session;
  if (past?.completed) {
    progress.note('This soak has ended already. Writing its reports again.');
    return releaseEarlierClusters(session, provider);
  }
  if (!past) progress.note(`Soaking into ${out}, with --seed ${settings.seed} and --faults ${settings.faults}`);
  const begin = beginOf(settings);
  const freeRoom = await reserveRoom(out, settings.maxDisk);
  await withCluster(session, provider, {
    workers: settings.workers,
    runs: [begin],
    carriesOn: true,
    settlesItself: true,
    beforeRelease: freeRoom,
    async work(observed) {
      observed.recording.emit(recorder.judge.soFar(RUN) ? { kind: 'resume', run: RUN } : begin);
      await observed.recording.caughtUp();
      await runPlan(observed, session, settings);
      observed.recording.emit({ kind: 'end', run: RUN, outcome: 'completed' });
    },
  }).finally(freeRoom);
}

function beginOf({ seed, faults, workers, concurrency, from, duration }: SoakSettings): Begin {
  const fixed = concurrency === undefined ? [] : ['--concurrency', `${concurrency}`];
  const command = ['soak', '--seed', `${seed}`, '--faults', faults, '--workers', `${workers}`, ...fixed];
  const start = from > 0 ? ['--from', spelledDuration(from)] : [];
  const again = [...command, ...start, '--duration', spelledDuration(duration)];
  const fields = { catchAll: true, undecidedShare: UNDECIDED_SHARE, plan: { command, from } };
  return { kind: 'begin', run: RUN, scenario: 'soak', attempt: 1, again, ...fields };
}
