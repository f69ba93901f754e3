import { copyFile, rm } from 'node:fs/promises';
import { join } from 'node:path';
import type { ClusterChoices } from '../cluster/kind/request.ts';
import { startCluster } from '../cluster/kind/start.ts';
import { messageOf } from '../../errors.ts';
import { CUT_SHORT } from '../../judging/judge/judge.ts';
import type { Progress } from '../../judging/report/progress.ts';
import type { Recorder } from '../observe/recorder.ts';
import { removeLeftovers } from './leftovers.ts';
import { RunningScript } from '../scenario/running-script.ts';
import { settleWithStatus } from './settle.ts';
import { observeCluster, type ObservedCluster } from '../scenario/observed-cluster.ts';

/** What every mode that starts clusters is given. */
export interface Session {
  out: string;
  recorder: Recorder;
  progress: Progress;
  signal: AbortSignal;
  keep: boolean;
}

export interface Target {
  choices: Omit<ClusterChoices, 'workers'>;
  /** The flags that would give this cluster again. */
  flags: string[];
}

/** Starts a cluster, does the work under observation, waits for the open deadlines, and removes or keeps the cluster. */
export async function withCluster(
  session: Session,
  { choices, flags }: Target,
  workers: number,
  work: (observed: ObservedCluster) => Promise<void>,
): Promise<void> {
  const { out, recorder, progress, signal, keep } = session;
  const cluster = await startCluster({
    ...choices,
    workers,
    signal,
    bootLogs: join(out, 'logs'),
    progress: (line) => progress.note(line),
  });
  const kubeconfig = join(out, 'kubeconfig');
  const began = recorder.clock.now();
  let intact = false;
  try {
    await copyFile(cluster.kubeconfig, kubeconfig);
    const observed = await observeCluster(cluster, recorder, { flags });
    try {
      if (cluster.reused)
        await removeLeftovers(new RunningScript(observed, { run: '', workers: [], disturbs: [], signal }));
      await work(observed);
      await settleWithStatus(observed, signal, progress);
    } finally {
      await observed.recording.caughtUp().catch(() => {});
      intact = isIntact(recorder);
      await observed.close();
    }
  } finally {
    if (!signal.aborted && needsLogs(recorder, began)) {
      const folder = join(out, 'logs', `${cluster.kubernetes}-${cluster.name}`);
      await cluster
        .exportLogs(folder)
        .catch((error: unknown) => progress.note(`Could not save the nodes' logs: ${messageOf(error)}`));
    }
    if (keep && intact) {
      await cluster.keep();
      progress.note(`Kept the cluster ${cluster.name}: KUBECONFIG=${kubeconfig}. Remove it with kube-teardown clean.`);
    } else {
      if (keep) progress.note(`Removing the cluster ${cluster.name}, which this run left unfit for another`);
      await cluster.remove().catch((error: unknown) => {
        progress.note(`Could not remove the cluster ${cluster.name}; run kube-teardown clean. ${messageOf(error)}`);
        throw error;
      });
      await rm(kubeconfig, { force: true });
    }
  }
}

/** No fault stands, and no node has a mount that Kubernetes is known to have lost. */
function isIntact(recorder: Recorder): boolean {
  const mounts = [...recorder.world.nodes.values()].flatMap((node) => [...node.mounts.values()]);
  return recorder.world.faults.size === 0 && !mounts.some(({ volume }) => recorder.breached(volume));
}

function needsLogs({ judge, clock }: Recorder, since: number): boolean {
  const from = Date.parse(clock.startedAt) + since;
  return judge
    .results()
    .some(
      ({ verdict, startedAt, reason }) =>
        Date.parse(startedAt) >= from && verdict !== 'passed' && verdict !== 'skipped' && reason !== CUT_SHORT,
    );
}
