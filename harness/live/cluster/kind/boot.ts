import { mkdir, writeFile } from 'node:fs/promises';
import { delimiter, join } from 'node:path';
import { EXCHANGE, SPOOL_FOLDER } from '../../../agent/paths.ts';
import { EnvironmentError, messageOf } from '../../../errors.ts';
import { loadClient } from '../api.ts';
import { command } from './host/command.ts';
import { allFinished } from '../../host/all-finished.ts';
import { onPath } from '../../host/path.ts';
import { writeTree } from './host/files.ts';
import { kindConfig } from './kind-config.ts';
import { knownAnswers } from './known-answers.ts';
import { createNetwork, engineShim, KNOWN_ANSWERS } from './network.ts';
import { containerNode } from './node/container.ts';
import { askForStatus, describeCrashLoop, stopAskingForStatus, watchForCrashLoops } from './node/crash-loop.ts';
import { writeNodeHome } from './node/home.ts';
import { KUBEADM_CONFIG } from './node/scripts.ts';
import { writeServingKey } from './node/serving-key.ts';
import type { Plan } from './node/types.ts';
import { untilUsable } from './node/readiness.ts';
import { type ClusterRecord, exchangeOf, folderOf, kubeconfigOf, nodeNames } from './host/record.ts';
import { writeServiceFiles } from './services/node-files.ts';
import { addServices } from './services/start.ts';
import type { ProgressMonitor } from '../types.ts';

const KIND_TIMEOUT_MS = 15 * 60_000;
const PROXY_VARIABLES = ['HTTP_PROXY', 'HTTPS_PROXY', 'NO_PROXY', 'http_proxy', 'https_proxy', 'no_proxy'];
const KIND_STEP = /• (Starting control-plane|Joining worker nodes)/;
/** Much of it is waiting, so the client library is loaded then. */
const QUIET_STEP = 'Starting control-plane';

/** Makes the cluster that `record` describes. Whoever calls this removes the cluster if it throws. */
export async function boot(record: ClusterRecord, plan: Plan, monitor: ProgressMonitor): Promise<void> {
  const workers = `${record.workers} worker${record.workers === 1 ? '' : 's'}`;
  monitor.progress(`Starting ${record.name}: Kubernetes ${record.kubernetes} with ${workers}, on ${record.engine}`);
  await writeInputs(record, plan, monitor.signal);

  const over = new AbortController();
  const signal = AbortSignal.any([monitor.signal, over.signal]);
  // Workers are alike, so one stands for all.
  const watched = nodeNames(record)
    .slice(0, 2)
    .map((name) => containerNode(record, name, monitor));
  await askForStatus(watched);
  const watching = watchForCrashLoops(watched, signal).catch((error: unknown) => over.abort(error));
  const onStep = (step: string) => {
    // A failure is reported to whoever needs the library.
    if (step === QUIET_STEP) loadClient().catch(() => {});
    monitor.progress(step);
  };
  try {
    await runKind(record, plan, { signal, progress: onStep });
    monitor.progress('Waiting for the nodes to be Ready');
    await allFinished([untilUsable(record, signal), addServices(record, plan, { ...monitor, signal })]);
  } catch (error) {
    const crashLoop = signal.aborted ? undefined : await describeCrashLoop(watched[0]!);
    throw crashLoop ? new EnvironmentError(`${crashLoop}\n${messageOf(error)}`) : error;
  } finally {
    over.abort();
    await watching;
    await stopAskingForStatus(watched);
  }
}

/** Makes the cluster's network, and fills its folder with all that kind and the nodes read. */
export async function writeInputs(record: ClusterRecord, plan: Plan, signal: AbortSignal): Promise<void> {
  const folder = folderOf(record);
  const exchanges = nodeNames(record).map((name) => exchangeOf(record, name));
  for (const exchange of exchanges) {
    await mkdir(join(exchange, SPOOL_FOLDER), { recursive: true });
    await writeFile(join(exchange, KUBEADM_CONFIG), '');
  }
  const sealed = !plan.allowEgress;
  const [shared, subnet] = await allFinished([
    writeNodeHome(folder, plan, signal),
    createNetwork(record, sealed),
    allFinished(nodeNames(record).map((name) => writeServingKey(name, exchangeOf(record, name)))),
  ]);
  if (plan.services) shared.push(...(await writeServiceFiles(folder, plan.services)));
  const mounts = exchanges.map((hostPath) => [...shared, { hostPath, containerPath: EXCHANGE }]);
  await writeTree(folder, {
    'kind.json': JSON.stringify(kindConfig(plan, mounts), undefined, 2),
    [`shim/${record.engine}`]: engineShim(record, onPath(record.engine) ?? record.engine, subnet, sealed),
    [`shim/${KNOWN_ANSWERS}`]: knownAnswers(record, subnet, plan.source.version),
  });
}

export async function runKind(
  record: ClusterRecord,
  plan: Plan,
  { signal, progress }: ProgressMonitor,
  flags: string[] = [],
): Promise<void> {
  const folder = folderOf(record);
  const files = [`--config=${join(folder, 'kind.json')}`, `--kubeconfig=${kubeconfigOf(record)}`];
  const env = {
    ...(!plan.allowEgress && Object.fromEntries(PROXY_VARIABLES.map((name) => [name, undefined]))),
    PATH: [join(folder, 'shim'), process.env.PATH].join(delimiter),
    KIND_EXPERIMENTAL_PROVIDER: record.engine,
    [`KIND_EXPERIMENTAL_${record.engine.toUpperCase()}_NETWORK`]: record.name,
  };
  const errors: string[] = [];
  const onErrorLine = (line: string) => {
    const step = KIND_STEP.exec(line)?.[1];
    if (step) progress(step);
    if (/^(ERROR|error)\b/.test(line)) errors.push(line);
  };
  const args = ['create', 'cluster', `--name=${record.name}`, '--retain', ...files, ...flags];
  await command(plan.kind, args, { env, signal, onErrorLine, timeoutMs: KIND_TIMEOUT_MS }).catch((error: unknown) => {
    signal.throwIfAborted();
    // kubeadm ends its output with a stack trace, which would push the cause out of sight.
    const cause = errors.length > 1 ? errors.join('\n') : messageOf(error);
    throw new EnvironmentError(`kind could not start the cluster:\n${cause}`);
  });
}
