// Judges whatever the user's command does to one cluster. The harness makes no pod and injects no fault.
import { resolve } from 'node:path';
import { messageOf } from '../../../errors.ts';
import { COMMAND_FAILED } from '../../../judging/report/exit-code.ts';
import type { ClusterProvider } from '../../cluster/types.ts';
import type { ObservedCluster } from '../../scenario/observed-cluster.ts';
import type { Session } from '../../session/session.ts';
import { withCluster, type Begin } from '../../session/with-cluster.ts';
import { runCommand } from './command.ts';
import { NewPods } from './new-pods.ts';

const DEFAULT_WORKERS = 2;

export interface Watch {
  /** Its id in the history. */
  run: string;
  command: string[];
  workers?: number;
}

export async function watchRelease(session: Session, provider: ClusterProvider, watch: Watch): Promise<void> {
  if (session.signal.aborted) return;
  await withCluster(session, provider, {
    workers: watch.workers ?? DEFAULT_WORKERS,
    runs: [beginOf(watch)],
    work: (observed) => watchCommand(observed, session, watch),
  });
}

async function watchCommand(
  { cluster, recording, recorder }: ObservedCluster,
  { out, progress, signal }: Session,
  watch: Watch,
): Promise<void> {
  const { run, command } = watch;
  const pods = new NewPods(recorder.world.pods.keys());
  const stopListening = recorder.listen((event) => pods.take(event));
  recording.emit(beginOf(watch));
  // Notes only: a live line would be redrawn over the command's output.
  progress.status('');
  progress.note(`Running ${command[0]} on ${cluster.kubernetes}`);
  signal.throwIfAborted();
  const failure = await runCommand(command, {
    KUBECONFIG: resolve(out, 'kubeconfig'),
    ...(cluster.engine && { KUBE_TEARDOWN_ENGINE: cluster.engine }),
    KUBE_TEARDOWN_WORKLOAD_IMAGE: cluster.workloadImage,
  });
  const reason = signal.aborted ? messageOf(signal.reason) : failure && `${COMMAND_FAILED}: ${failure}`;
  progress.note(`\n${command[0]} has ended${failure ? `: ${failure}` : ''}`);

  await recording.caughtUp();
  stopListening();
  for (const witness of pods.witnesses()) recording.emit({ kind: 'witness', run, ...witness });
  recording.emit({ kind: 'end', run, outcome: reason ? 'failed' : 'completed', reason });
}

const beginOf = ({ run, command, workers }: Watch): Begin => ({
  kind: 'begin',
  run,
  scenario: 'watch',
  attempt: 1,
  again: ['watch', ...(workers === undefined ? [] : ['--workers', String(workers)]), '--', ...command],
  catchAll: true,
});
