// A soak from its folder to its reports. Whatever stops it, short of SIGKILL, the reports are written.
import { copyFile, rm } from 'node:fs/promises';
import { join } from 'node:path';
import { attachCluster, startCluster } from '../../cluster/kind/start.ts';
import type { Cluster, ProgressMonitor } from '../../cluster/types.ts';
import { messageOf, UsageError } from '../../../errors.ts';
import type { Untimed } from '../../../history/events.ts';
import type { KnownIssue } from '../../../judging/judge/known-issue.ts';
import type { Results } from '../../../judging/judge/results.ts';
import { spelledDuration } from '../../../judging/judge/span.ts';
import { writeReports } from '../../../judging/report/files.ts';
import type { Progress } from '../../../judging/report/progress.ts';
import { historyFolder, type Recorder } from '../../observe/recorder.ts';
import { openRecorder, type Past } from '../../session/reopen-recorder.ts';
import { noteNoCluster } from '../run/run-release.ts';
import { observeCluster } from '../../scenario/observed-cluster.ts';
import { reserveRoom } from './disk.ts';
import type { SoakSettings, SoakFolder } from './folder.ts';
import { runPlan } from './run-plan.ts';
import { RUN } from './running-soak.ts';

/** Each resume leaves undecided the pods that were alive across it, which in a short soak is many. The share is reported. */
const UNDECIDED_SHARE = 0.25;

interface Options {
  knownIssues: readonly KnownIssue[];
  progress: Progress;
  signal: AbortSignal;
}

export async function runSoak(folder: SoakFolder, options: Options): Promise<Results> {
  const { path, settings } = folder;
  const { progress, signal } = options;
  const monitor: ProgressMonitor = { signal, progress: (line) => progress.note(line) };
  if (folder.begun) progress.note(`Reading the history in ${path}`);
  else progress.note(`Soaking into ${path}, with --seed ${settings.seed} and --faults ${settings.faults}`);
  const { recorder, past } = await openRecorder(folder, options.knownIssues);
  const freeRoom = await reserveRoom(path, settings.maxDisk);
  let cluster: Cluster | undefined;
  let failure: string | undefined;
  let misuse: UsageError | undefined;

  if (past?.completed) progress.note('This soak has ended already. Writing its reports again.');
  try {
    cluster = await earlierCluster(folder, past, monitor);
    if (!past?.completed) {
      cluster ??= await startCluster({ ...settings.target.choices, workers: settings.workers, ...monitor });
      if (past && cluster.name !== past.cluster) noteLostCluster(recorder, past, progress);
      await copyFile(cluster.kubeconfig, join(path, 'kubeconfig'));
      await soakOn(cluster, folder, recorder, past, options);
    }
  } catch (error) {
    failure = messageOf(signal.aborted ? signal.reason : error);
    if (error instanceof UsageError) misuse = error;
    // The folder is not marked as begun, so a resume starts this history afresh.
    if (!recorder.judge.soFar(RUN)) {
      noteNoCluster(recorder, settings.target, failure);
      recorder.write(beginOf(settings));
    }
  }
  progress.stop();
  await freeRoom();
  if (!past?.completed)
    recorder.write({ kind: 'end', run: RUN, outcome: failure ? 'failed' : 'completed', reason: failure });
  if (!(past?.completed && past.closed)) await recorder.close();
  if (cluster) await letGo(cluster, folder, recorder, progress);
  const results = recorder.results();
  await writeReports(path, results, { strict: settings.strict, histories: [historyFolder(path)] });
  if (misuse) throw misuse;
  if (failure && !past?.completed)
    progress.note(`Stopped early: ${failure}. Carry on with: kube-teardown soak --resume ${path}`);
  return results;
}

async function soakOn(
  cluster: Cluster,
  folder: SoakFolder,
  recorder: Recorder,
  past: Past | undefined,
  options: Options,
) {
  const resume = past?.cluster === cluster.name ? past : undefined;
  if (resume) options.progress.note(`Carrying on with the cluster ${cluster.name}`);
  const observed = await observeCluster(cluster, recorder, { flags: folder.settings.target.flags, resume });
  try {
    observed.recording.emit(past ? { kind: 'resume', run: RUN } : beginOf(folder.settings));
    await observed.recording.caughtUp();
    await recorder.history.flush();
    await folder.markBegun();
    await runPlan(observed, folder, options);
  } finally {
    await observed.close();
  }
}

function beginOf({ seed, faults, workers, concurrency, from, duration }: SoakSettings): Untimed {
  const choices = Object.entries({ seed, faults, workers, concurrency });
  const command = [
    'soak',
    ...choices.flatMap(([flag, value]) => (value === undefined ? [] : [`--${flag}`, `${value}`])),
  ];
  const again = [
    ...command,
    ...(from > 0 ? ['--from', spelledDuration(from)] : []),
    '--duration',
    spelledDuration(duration),
  ];
  const fields = { catchAll: true, undecidedShare: UNDECIDED_SHARE, plan: { command, from } };
  return { kind: 'begin', run: RUN, scenario: 'soak', attempt: 1, again, ...fields };
}

/** The cluster that an earlier process of this soak owned. One that it had not finished booting is removed. */
async function earlierCluster(folder: SoakFolder, past: Past | undefined, monitor: ProgressMonitor) {
  for (const name of await folder.earlierClusters()) {
    const cluster = await attachCluster(name, monitor);
    if (cluster) return cluster;
    if (name === past?.cluster) monitor.progress(`The cluster ${name} was no longer running, and has been removed`);
  }
  return undefined;
}

function noteLostCluster(recorder: Recorder, { t, cluster }: Past, progress: Progress): void {
  progress.note(`The earlier cluster, ${cluster}, is gone. The soak goes on with the new one.`);
  recorder.take({
    t,
    kind: 'gap',
    source: 'api',
    open: true,
    since: t,
    reason: 'the harness was away, and the cluster went',
  });
}

async function letGo(cluster: Cluster, { path, settings }: SoakFolder, recorder: Recorder, progress: Progress) {
  const kubeconfig = join(path, 'kubeconfig');
  try {
    if (settings.keep && recorder.world.faults.size === 0) {
      await cluster.keep();
      progress.note(`Kept the cluster ${cluster.name}: KUBECONFIG=${kubeconfig}. Remove it with kube-teardown clean.`);
    } else await Promise.all([cluster.remove(), rm(kubeconfig, { force: true })]);
  } catch (error) {
    progress.note(`Could not let go of ${cluster.name}; run kube-teardown clean. ${messageOf(error)}`);
  }
}
