// The life of a cluster in a session: getting it, observing the work on it, saving its logs and letting go of it.
import { copyFile, rm } from 'node:fs/promises';
import { join } from 'node:path';
import { messageOf, UsageError } from '../../errors.ts';
import type { EventOf } from '../../history/events.ts';
import { CUT_SHORT } from '../../judging/judge/judge.ts';
import type { Cluster, ClusterProvider } from '../cluster/types.ts';
import type { Recorder } from '../observe/recorder.ts';
import { observeCluster, type ObservedCluster } from '../scenario/script/observed-cluster.ts';
import type { Outcome } from '../scenario/perform.ts';
import { RunningScript } from '../scenario/script/running-script.ts';
import { setUpDriver } from './driver/set-up.ts';
import { saveInterimResults } from './interim-results.ts';
import { removeLeftovers } from './leftovers.ts';
import { savePodLogs } from './pod-logs.ts';
import type { Session } from './session.ts';
import { settle } from './settle.ts';

export type Begin = Omit<EventOf<'begin'>, 't'>;

/** What a mode wants done on one cluster. */
export interface Job {
  workers: number;
  /** If the cluster or the work fails, each of these that has not ended is `inconclusive` for that reason. */
  runs: Begin[];
  work(observed: ObservedCluster): Promise<void>;
  /** It goes on with the cluster that its earlier process had, and clears up a reused one itself. */
  carriesOn?: boolean;
  /** It has waited for the open deadlines by the time that it ends. */
  settlesItself?: boolean;
  beforeRelease?(): Promise<void>;
}

/** Throws only a usage error, or a failure that none of the job's runs is left to report. */
export async function withCluster(session: Session, provider: ClusterProvider, job: Job): Promise<void> {
  const { out, folder, recorder, progress, signal } = session;
  const unfinished = new Map(job.runs.map((begin) => [begin.run, begin]));
  let hasCluster = false;
  const stopListening = recorder.listen((event) => {
    hasCluster ||= event.kind === 'cluster';
    if (event.kind === 'end') unfinished.delete(event.run);
  });
  try {
    await useCluster(session, await getCluster(session, provider, job), provider, job);
  } catch (error) {
    const reason = messageOf(signal.aborted ? signal.reason : error);
    const runs = [...unfinished.values()];
    // A run that is being resumed may yet get its cluster back, so what is known of that one must stand.
    if (!hasCluster && !runs.some(({ run }) => recorder.judge.soFar(run))) recordNoCluster(recorder, provider, reason);
    for (const begin of runs) recordEnd(recorder, begin, { outcome: 'failed', reason });
    if (error instanceof UsageError || (runs.length === 0 && !folder)) throw error;
    if (folder && runs.length > 0)
      progress.note(`Stopped early: ${reason}. Carry on with: kube-teardown ${folder.command} --resume ${out}`);
  } finally {
    stopListening();
  }
}

/** For work that had ended when its process was killed. */
export async function releaseEarlierClusters(session: Session, provider: ClusterProvider): Promise<void> {
  const { folder, recorder, progress } = session;
  try {
    for (const cluster of await provider.takeOver(folder?.earlierOwners ?? [], monitorOf(session)))
      await release(session, cluster, conditionOf(recorder));
  } catch (error) {
    progress.note(`Could not let go of the earlier cluster: ${messageOf(error)}`);
  }
}

export function recordNoCluster(recorder: Recorder, { kubernetes, flags }: ClusterProvider, reason: string): void {
  recorder.write({ kind: 'no-cluster', kubernetes: kubernetes ? `v${kubernetes}` : 'unknown', reason, flags });
}

/** Ends a run, begun or not, while no cluster is being recorded. */
export function recordEnd(recorder: Recorder, begin: Begin, outcome: Outcome): void {
  if (!recorder.judge.soFar(begin.run)) recorder.write(begin);
  recorder.write({ kind: 'end', run: begin.run, ...outcome });
}

async function getCluster(session: Session, provider: ClusterProvider, { workers, carriesOn }: Job): Promise<Cluster> {
  const { out, folder, past } = session;
  const monitor = monitorOf(session);
  const earlier = folder ? await provider.takeOver(folder.earlierOwners, monitor) : [];
  const carriedOn = carriesOn ? earlier.shift() : undefined;
  // Their nodes still have the faults that the killed process had in hand.
  for (const cluster of earlier) await cluster.remove();
  const resumes = carriesOn ? past?.cluster : undefined;
  return carriedOn ?? provider.start({ ...monitor, workers, resumes, bootLogs: join(out, 'logs') });
}

async function useCluster(
  session: Session,
  cluster: Cluster,
  { flags, driver }: ClusterProvider,
  job: Job,
): Promise<void> {
  const { out, folder, recorder, progress, signal } = session;
  const began = recorder.clock.now();
  let condition: Condition = 'faulty';
  try {
    // Somebody else's credentials, and what their pods print, stay out of the results.
    if (!cluster.existing) await copyFile(cluster.kubeconfig, join(out, 'kubeconfig'));
    const resume = job.carriesOn ? pastOf(session, cluster) : undefined;
    const observed = await observeCluster(cluster, recorder, { flags, resume, interrupted: signal });
    const stopSavingLogs = cluster.existing
      ? undefined
      : savePodLogs(observed, join(out, 'logs', 'pods'), (line) => progress.note(line));
    const stopSaving = folder && saveInterimResults(recorder, folder);
    try {
      await recorder.history.flush();
      await folder?.markBegun();
      if (cluster.reused && !job.carriesOn)
        await removeLeftovers(new RunningScript(observed, { run: '', workers: [], disturbs: [], signal }));
      if (driver) observed.driver = await setUpDriver(observed, driver, session);
      await job.work(observed);
      if (!job.settlesItself) await settle(observed, signal, progress);
    } finally {
      await observed.recording.caughtUp().catch(() => {});
      condition = conditionOf(recorder);
      await stopSavingLogs?.();
      await Promise.all([observed.close(), stopSaving?.()]);
      // A kill while the cluster goes must not lose the work's end. Closing the history reports a failure.
      await recorder.history.flush().catch(() => {});
    }
  } finally {
    if (!signal.aborted && needsLogs(recorder, began, job)) {
      await cluster
        .exportLogs(join(out, 'logs', `${cluster.kubernetes}-${cluster.name}`))
        .catch((error: unknown) => progress.note(`Could not save the nodes' logs: ${messageOf(error)}`));
    }
    await job.beforeRelease?.();
    await release(session, cluster, condition);
  }
}

/** Where the recording of this cluster broke off. If the history is of another, what became of that one is unknown. */
function pastOf({ past, recorder, progress }: Session, { name }: Cluster): Session['past'] {
  if (past?.cluster === name) {
    progress.note(`Carrying on with the cluster ${name}`);
    return past;
  }
  if (!past) return undefined;
  progress.note(`The earlier cluster, ${past.cluster}, is gone. The work goes on with the new one.`);
  const reason = 'the harness was away, and the cluster went';
  recorder.take({ t: past.t, kind: 'gap', source: 'api', open: true, since: past.t, reason });
  return undefined;
}

/** The history is still open, which by itself is no doubt. */
function needsLogs({ judge, clock }: Recorder, since: number, { runs }: Job): boolean {
  const from = Date.parse(clock.startedAt) + since;
  return judge
    .results()
    .filter(({ run, startedAt }) => Date.parse(startedAt) >= from || runs.some((begin) => begin.run === run))
    .some(({ violations, undecided }) => violations.length > 0 || undecided.some((doubt) => doubt !== CUT_SHORT));
}

/** `faulty` has a fault standing, and `dirty` a mount that Kubernetes is known to have lost. */
type Condition = 'clean' | 'dirty' | 'faulty';

function conditionOf(recorder: Recorder): Condition {
  if (recorder.world.faults.size > 0) return 'faulty';
  const mounts = [...recorder.world.nodes.values()].flatMap((node) => [...node.mounts.values()]);
  return mounts.some(({ volume }) => recorder.breached(volume)) ? 'dirty' : 'clean';
}

async function release({ out, keep, progress }: Session, cluster: Cluster, condition: Condition): Promise<void> {
  const kubeconfig = join(out, 'kubeconfig');
  if (keep && condition !== 'faulty') {
    await cluster.keep({ dirty: condition === 'dirty' });
    progress.note(`Kept the cluster ${cluster.name}: KUBECONFIG=${kubeconfig}. Remove it with kube-teardown clean.`);
    if (condition === 'dirty') progress.note('It has a mount that Kubernetes lost, so the next run will replace it.');
    return;
  }
  if (keep) progress.note(`Removing the cluster ${cluster.name}, which this run left unfit for another`);
  await cluster.remove().catch((error: unknown) => {
    const [what, flag] = cluster.existing ? ['the agents from', ' --kubeconfig'] : ['the cluster', ''];
    progress.note(`Could not remove ${what} ${cluster.name}; run kube-teardown clean${flag}. ${messageOf(error)}`);
    throw error;
  });
  await rm(kubeconfig, { force: true });
}

const monitorOf = ({ signal, progress }: Session) => ({ signal, progress: (line: string) => progress.note(line) });
