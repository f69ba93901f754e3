// Judges whatever the user's command does to one cluster. The harness makes no pod, and only the faults that it asks for.
import { resolve } from 'node:path';
import { messageOf } from '../../../errors.ts';
import { COMMAND_FAILED } from '../../../judging/report/exit-code.ts';
import type { ClusterProvider } from '../../cluster/types.ts';
import type { ObservedCluster } from '../../scenario/script/observed-cluster.ts';
import { environmentFor } from '../../session/command-environment.ts';
import type { Session } from '../../session/session.ts';
import { withCluster, type Begin } from '../../session/with-cluster.ts';
import { injectAsked } from './asked-fault.ts';
import { runCommand } from './command.ts';
import { Marks } from './marks.ts';
import { NewPods } from './new-pods.ts';
import { serve } from './socket.ts';

const DEFAULT_WORKERS = 2;

export interface Watch {
  /** Its id in the history. */
  run: string;
  command: string[];
  workers?: number;
  /** The words that start this program, for `$KUBE_TEARDOWN`. */
  program: string[];
}

export async function watchRelease(session: Session, provider: ClusterProvider, watch: Watch): Promise<void> {
  const { out, progress, signal } = session;
  if (signal.aborted) return;
  const { run, command, workers, program } = watch;
  const again = ['watch', ...(workers === undefined ? [] : ['--workers', String(workers)]), '--', ...command];
  const begin: Begin = { kind: 'begin', run, scenario: 'watch', attempt: 1, again, catchAll: true };
  await withCluster(session, provider, { workers: workers ?? DEFAULT_WORKERS, runs: [begin], work });

  async function work(observed: ObservedCluster): Promise<void> {
    const { cluster, recording, recorder } = observed;
    const marks = new Marks(begin, recording);
    const pods = new NewPods(recorder.world.pods.keys());
    const stopListening = recorder.listen((event) => {
      pods.take(event);
      marks.take(event);
    });
    recording.emit(begin);
    // Notes only: a live line would be redrawn over the command's output.
    progress.status('');
    progress.note(`Running ${command[0]} on ${cluster.kubernetes}`);
    signal.throwIfAborted();
    const socket = await serve(program, (request, say, asking) =>
      request.verb === 'mark'
        ? marks.begin(request.name)
        : injectAsked(observed, request, { run: marks.run, say, signal: AbortSignal.any([signal, asking]) }),
    );
    const failure = await runCommand(command, {
      ...socket.env,
      ...environmentFor(cluster, resolve(out, 'kubeconfig')),
    }).finally(socket.close);
    const reason = signal.aborted ? messageOf(signal.reason) : failure && `${COMMAND_FAILED}: ${failure}`;
    progress.note(`\n${command[0]} has ended${failure ? `: ${failure}` : ''}`);

    await recording.caughtUp();
    stopListening();
    marks.end(reason);
    for (const witness of pods.witnesses()) recording.emit({ kind: 'witness', run, ...witness });
    recording.emit({ kind: 'end', run, outcome: reason ? 'failed' : 'completed', reason });
  }
}
