// Judges whatever the user's command does to one cluster. The harness makes no pod, and only the faults that it asks for.
import { once } from 'node:events';
import { resolve } from 'node:path';
import prettyMs from 'pretty-ms';
import { messageOf } from '../../../errors.ts';
import { COMMAND_FAILED } from '../../../judging/report/exit-code.ts';
import type { ClusterProvider } from '../../cluster/types.ts';
import type { ObservedCluster } from '../../scenario/script/observed-cluster.ts';
import { environmentFor, environmentForExisting } from '../../session/command-environment.ts';
import type { Session } from '../../session/session.ts';
import { withCluster, type Begin } from '../../session/with-cluster.ts';
import { injectAsked } from './asked-fault.ts';
import { runCommand } from './command.ts';
import { Marks } from './marks.ts';
import { NewPods } from './new-pods.ts';
import { serve } from './socket.ts';
import { timeLimit } from './time-limit.ts';
import { noteUnfamiliarNodes } from './unfamiliar-nodes.ts';

const DEFAULT_WORKERS = 2;
const DEFAULT_DURATION_MS = 3_600_000;

export interface Watch {
  /** Its id in the history. */
  run: string;
  /** With none, a cluster that exists is watched until the time is up. */
  command: string[];
  durationMs?: number;
  workers?: number;
  /** The words that start this program, for `$KUBE_TEARDOWN`. */
  program: string[];
}

export async function watchRelease(session: Session, provider: ClusterProvider, watch: Watch): Promise<void> {
  const { out, progress, signal } = session;
  if (signal.aborted) return;
  const { run, command, durationMs, workers, program } = watch;
  const again = [
    'watch',
    ...(workers === undefined ? [] : ['--workers', String(workers)]),
    ...(durationMs === undefined ? [] : ['--duration', `${durationMs / 1000}s`]),
    ...(command.length > 0 ? ['--', ...command] : []),
  ];
  const begin: Begin = { kind: 'begin', run, scenario: 'watch', attempt: 1, again, catchAll: true };
  await withCluster(session, provider, { workers: workers ?? DEFAULT_WORKERS, runs: [begin], work });

  async function work(observed: ObservedCluster): Promise<void> {
    const { cluster, recording, recorder } = observed;
    if (cluster.existing) noteUnfamiliarNodes(recorder.world, (line) => progress.note(line));
    const marks = new Marks(begin, recording);
    const pods = new NewPods(recorder.world.pods.keys());
    const stopListening = recorder.listen((event) => {
      pods.take(event);
      marks.take(event);
    });
    recording.emit(begin);
    // Notes only: a live line would be redrawn over the command's output.
    progress.status('');
    signal.throwIfAborted();
    const failure = await (command.length > 0 ? underCommand(observed, marks) : untilTimeIsUp(observed));
    const reason = signal.aborted ? messageOf(signal.reason) : failure && `${COMMAND_FAILED}: ${failure}`;

    await recording.caughtUp();
    stopListening();
    marks.end(reason);
    // A drain or an upgrade need make no pod.
    for (const witness of cluster.existing ? [] : pods.witnesses())
      recording.emit({ kind: 'witness', run, ...witness });
    recording.emit({ kind: 'end', run, outcome: reason ? 'failed' : 'completed', reason });
  }

  async function underCommand(observed: ObservedCluster, marks: Marks): Promise<string | undefined> {
    const { cluster } = observed;
    progress.note(`Running ${command[0]} on ${cluster.kubernetes}`);
    const kubeconfig = resolve(out, 'kubeconfig');
    const env = cluster.existing
      ? await environmentForExisting(cluster, kubeconfig)
      : environmentFor(cluster, kubeconfig);
    const socket = await serve(program, (request, say, asking) =>
      request.verb === 'mark'
        ? marks.begin(request.name)
        : injectAsked(observed, request, { run: marks.run, say, signal: AbortSignal.any([signal, asking]) }),
    );
    const timeIsUp = timeLimit(durationMs);
    const failure = await runCommand(command, { ...socket.env, ...env }, undefined, timeIsUp).finally(socket.close);
    const how = timeIsUp.aborted ? 'its time was up' : failure;
    progress.note(`\n${command[0]} has ended${how ? `: ${how}` : ''}`);
    return failure;
  }

  async function untilTimeIsUp({ cluster, broken }: ObservedCluster): Promise<undefined> {
    const ms = durationMs ?? DEFAULT_DURATION_MS;
    progress.note(`Watching ${cluster.name} (${cluster.kubernetes}) for ${prettyMs(ms)}`);
    await Promise.race([signal, broken, timeLimit(ms)].map(async (each) => each.aborted || once(each, 'abort')));
    broken.throwIfAborted();
  }
}
