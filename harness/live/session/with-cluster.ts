import { copyFile, rm } from 'node:fs/promises';
import { join } from 'node:path';
import type { ClusterChoices } from '../cluster/kind/request.ts';
import { startCluster } from '../cluster/kind/start.ts';
import { messageOf } from '../../errors.ts';
import { CUT_SHORT } from '../../judging/judge/judge.ts';
import type { Progress } from '../../judging/report/progress.ts';
import type { Journal } from './recorder.ts';
import { removeLeftovers } from './leftovers.ts';
import { Scope } from '../scenario/running-script.ts';
import { settleWithStatus } from './settle.ts';
import { openStage, type Stage } from './observed-cluster.ts';

/** What every mode that starts clusters is given. */
export interface Setting {
  out: string;
  journal: Journal;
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
export async function withStage(
  setting: Setting,
  { choices, flags }: Target,
  workers: number,
  work: (stage: Stage) => Promise<void>,
): Promise<void> {
  const { out, journal, progress, signal, keep } = setting;
  const cluster = await startCluster({
    ...choices,
    workers,
    signal,
    bootLogs: join(out, 'logs'),
    progress: (line) => progress.note(line),
  });
  const kubeconfig = join(out, 'kubeconfig');
  const began = journal.clock.now();
  let intact = false;
  try {
    await copyFile(cluster.kubeconfig, kubeconfig);
    const stage = await openStage(cluster, journal, { flags });
    try {
      if (cluster.reused) await removeLeftovers(new Scope(stage, { run: '', workers: [], disturbs: [], signal }));
      await work(stage);
      await settleWithStatus(stage, signal, progress);
    } finally {
      await stage.recording.caughtUp().catch(() => {});
      intact = isIntact(journal);
      await stage.close();
    }
  } finally {
    if (!signal.aborted && needsLogs(journal, began)) {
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
function isIntact(journal: Journal): boolean {
  const mounts = [...journal.world.nodes.values()].flatMap((node) => [...node.mounts.values()]);
  return journal.world.faults.size === 0 && !mounts.some(({ volume }) => journal.breached(volume));
}

function needsLogs({ judge, clock }: Journal, since: number): boolean {
  const from = Date.parse(clock.startedAt) + since;
  return judge
    .results()
    .some(
      ({ verdict, startedAt, reason }) =>
        Date.parse(startedAt) >= from && verdict !== 'passed' && verdict !== 'skipped' && reason !== CUT_SHORT,
    );
}
