import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { EnvironmentError, messageOf } from '../../../errors.ts';
import { boot } from './boot.ts';
import { claimNew, claimUnused } from './claim.ts';
import { attachedDisks, diskPool } from './disks.ts';
import { command, succeeds } from './host/command.ts';
import { exportLogs } from '../logs.ts';
import { canServe } from './image/containerd.ts';
import { containerNode } from './node/container.ts';
import { OTHER_KUBELET } from './node/scripts.ts';
import type { Plan } from './node/types.ts';
import { planCluster } from './plan.ts';
import { untilUsable } from './node/readiness.ts';
import { type ClusterRecord, kubeconfigOf, listRecords, nodeNames, saveRecord } from './host/record.ts';
import { availableReleases, previousMinor, whyHostCannotRun } from './host/releases.ts';
import { removeCluster } from './remove.ts';
import type { ClusterChoices, ClusterRequest } from './request.ts';
import { workersThatFit } from './host/inotify.ts';
import type { Owner } from '../../host/process.ts';
import type { Cluster, ClusterProvider, ProgressMonitor, StartOptions } from '../types.ts';

const KEPT_READY_TIMEOUT_MS = 20_000;

export const kindProvider = ({ choices, flags }: { choices: ClusterChoices; flags: string[] }): ClusterProvider => ({
  kubernetes: choices.kubernetes,
  flags,
  whyUnavailable() {
    const { kubernetes } = choices;
    if (kubernetes === undefined) return undefined;
    if (!availableReleases().includes(kubernetes)) return `Kubernetes ${kubernetes} cannot be had on this host`;
    return whyHostCannotRun(kubernetes);
  },
  workersThatFit,
  start: (options) => startCluster({ ...choices, ...options }),
  takeOver,
});

/** Sets up whatever is missing, and gives a cluster whose nodes are Ready. A failure leaves nothing behind. */
export async function startCluster(request: ClusterRequest): Promise<Cluster> {
  const plan = await planCluster(request);
  const kept = await reuse(plan, request);
  if (kept) return kept;
  const record = await claimNew(plan, request);
  try {
    await boot(record, plan, request);
    record.booted = true;
    await saveRecord(record);
    return await clusterOf(record, false, request);
  } catch (error) {
    if (request.bootLogs !== undefined && !request.signal.aborted) {
      const nodes = nodeNames(record).map((name) => containerNode(record, name, request));
      // Some of the nodes may never have been made.
      await succeeds(exportLogs(nodes, join(request.bootLogs, record.name)));
    }
    await removeCluster(record).catch((failure: unknown) =>
      request.progress(`Could not remove ${record.name}; run kube-teardown clean. ${messageOf(failure)}`),
    );
    throw error;
  }
}

/** A worker that was down stays down. A cluster that had not finished booting, or has stopped, is removed. */
async function takeOver(owners: Owner[], monitor: ProgressMonitor): Promise<Cluster[]> {
  const running: Cluster[] = [];
  for (const { name, owner } of await listRecords()) {
    if (!owner || !owners.some(({ pid, started }) => pid === owner.pid && started === owner.started)) continue;
    const record = await claimUnused((candidate) => candidate.name === name, monitor);
    if (!record) throw new EnvironmentError(`The cluster ${name} is in use by another process`);
    await command(record.engine, ['info']);
    const cluster = await clusterOf(record, true, monitor);
    if (record.booted && (await cluster.controlPlane.isRunning())) running.push(cluster);
    else {
      await cluster.remove();
      monitor.progress(`The cluster ${name} was no longer running, and has been removed`);
    }
  }
  return running;
}

async function reuse(plan: Plan, monitor: StartOptions): Promise<Cluster | undefined> {
  const suits = ({ owner, booted, inputs, workers }: ClusterRecord) =>
    !owner && booted && inputs === plan.inputs && workers >= plan.workers;
  const record = await claimUnused(suits, monitor);
  if (!record) return undefined;
  const cluster = await clusterOf(record, true, monitor);
  const isFit = (!record.dirty || record.name === monitor.resumes) && (await isIntact(cluster));
  if (isFit && (await succeeds(untilUsable(record, monitor.signal, KEPT_READY_TIMEOUT_MS)))) {
    monitor.progress(`Reusing the kept cluster ${record.name}`);
    return cluster;
  }
  if (monitor.signal.aborted) await cluster.keep();
  monitor.signal.throwIfAborted();
  monitor.progress(`Removing the kept cluster ${record.name}, whose nodes are not all as they should be`);
  await cluster.remove();
  return reuse(plan, monitor);
}

async function isIntact({ controlPlane, workers }: Cluster) {
  const nodes = [controlPlane, ...workers];
  if (nodes.some(({ exchange }) => existsSync(join(exchange, OTHER_KUBELET)))) return false;
  return (await Promise.all(nodes.map((node) => node.isRunning()))).every(Boolean);
}

async function clusterOf(record: ClusterRecord, reused: boolean, monitor: ProgressMonitor): Promise<Cluster> {
  const { name, engine, kubernetes, createdAt, settings, workloadImage } = record;
  const [first, ...rest] = nodeNames(record);
  const controlPlane = containerNode(record, first, monitor);
  const workers = rest.map((worker) => containerNode(record, worker, monitor));
  const older = previousMinor(kubernetes);
  let removal: Promise<void> | undefined;
  return {
    name,
    engine,
    kubernetes,
    olderRelease: older && canServe(record.runtime, older) ? older : undefined,
    runtimeUnit: record.runtimeUnit,
    createdAt,
    settings,
    workloadImage,
    reused,
    controlPlane,
    workers,
    kubeconfig: kubeconfigOf(record),
    disks: diskPool(controlPlane, record.id, await attachedDisks(record.id)),
    exportLogs: (folder) => exportLogs([controlPlane, ...workers], folder),
    keep: (state) => removal ?? saveRecord({ ...record, ...state, owner: undefined }),
    remove: () => (removal ??= removeCluster(record)),
  };
}
