// Judges whatever the user's command does to one cluster. The harness makes no pod and injects no fault.
import { resolve } from 'node:path';
import { messageOf, UsageError } from '../../../errors.ts';
import type { Untimed } from '../../../history/events.ts';
import { COMMAND_FAILED } from '../../../judging/report/exit-code.ts';
import type { Recorder } from '../../observe/recorder.ts';
import type { ObservedCluster } from '../../scenario/observed-cluster.ts';
import { withCluster, type Session, type Target } from '../../session/with-cluster.ts';
import { runCommand } from './command.ts';

const DEFAULT_WORKERS = 2;

export interface Watch {
  /** Its id in the history. */
  run: string;
  command: string[];
  workers?: number;
}

export async function watchRelease(session: Session, target: Target, watch: Watch): Promise<void> {
  const { recorder, signal } = session;
  let begun = false;
  try {
    await withCluster(session, target, watch.workers ?? DEFAULT_WORKERS, (observed) => {
      begun = true;
      return watchCommand(observed, session, watch);
    });
  } catch (error) {
    if (begun || error instanceof UsageError) throw error;
    const reason = messageOf(signal.aborted ? signal.reason : error);
    const { choices, flags } = target;
    const kubernetes = choices.kubernetes ? `v${choices.kubernetes}` : 'unknown';
    recorder.write({ kind: 'no-cluster', kubernetes, reason, flags });
    recorder.write(beginOf(watch));
    recorder.write({ kind: 'end', run: watch.run, outcome: 'failed', reason });
  }
}

async function watchCommand(
  observed: ObservedCluster,
  { out, progress, signal }: Session,
  watch: Watch,
): Promise<void> {
  const { cluster, recording, recorder } = observed;
  const { run, command } = watch;
  const pods = lookForNewPod(recorder);
  recording.emit(beginOf(watch));
  // Notes only: a live line would be redrawn over the command's output.
  progress.status('');
  progress.note(`Running ${command[0]} on ${cluster.kubernetes}`);
  signal.throwIfAborted();
  const failure = await runCommand(command, {
    KUBECONFIG: resolve(out, 'kubeconfig'),
    KUBE_TEARDOWN_ENGINE: cluster.engine,
    KUBE_TEARDOWN_WORKLOAD_IMAGE: cluster.workloadImage,
  });
  const reason = signal.aborted ? messageOf(signal.reason) : failure && `${COMMAND_FAILED}: ${failure}`;
  progress.note(`\n${command[0]} has ended${failure ? `: ${failure}` : ''}`);

  await recording.caughtUp();
  pods.stop();
  recording.emit({ kind: 'witness', run, what: 'a pod that the command made', seen: pods.seen() });
  recording.emit({ kind: 'end', run, outcome: reason ? 'failed' : 'completed', reason });
}

const beginOf = ({ run, command, workers }: Watch): Untimed => ({
  kind: 'begin',
  run,
  scenario: 'watch',
  attempt: 1,
  again: ['watch', ...(workers === undefined ? [] : ['--workers', String(workers)]), '--', ...command],
  catchAll: true,
});

/** A static pod of the cluster's own keeps its identity when its mirror is made again. */
function lookForNewPod(recorder: Recorder) {
  const earlier = new Set(recorder.world.pods.keys());
  let seen = false;
  const stop = recorder.listen((event) => {
    if (event.kind === 'pod') seen ||= !earlier.has(event.pod.mirrorOf ?? event.pod.uid);
  });
  return { seen: () => seen, stop };
}
