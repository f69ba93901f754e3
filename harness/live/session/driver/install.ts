// Applies a driver's manifests, and runs its command.
import { execa } from 'execa';
import { EnvironmentError } from '../../../errors.ts';
import type { DriverDefinition } from '../../cluster/driver-definition.ts';
import { signalGroup } from '../../host/process.ts';
import { applyObject } from '../../scenario/apply.ts';
import { setTaint } from '../../scenario/faults/administration.ts';
import { podSpecOf, type Manifest } from '../../scenario/manifests.ts';
import type { RunningScript } from '../../scenario/script/running-script.ts';
import { environmentFor } from '../command-environment.ts';

const STEERING = { key: 'kube-teardown.test/disturbed', effect: 'PreferNoSchedule' };
/** Others are in these, or of these, wherever they come in a folder. */
const FIRST = ['Namespace', 'CustomResourceDefinition'];
const SNAPSHOTS = 'snapshot.storage.k8s.io';

/** `output` is given what the command prints. */
export async function install(
  script: RunningScript,
  { install: { manifests, images, command, folder, timeoutMs } }: DriverDefinition,
  output: (text: string) => void,
): Promise<void> {
  const isFirst = ({ kind }: Manifest) => Number(FIRST.includes(kind));
  // Snapshots are not exercised, and their kinds are served only where somebody has installed them.
  const definesSnapshots = manifests.some(({ metadata }) => metadata.name.endsWith(`.${SNAPSHOTS}`));
  const wanted = manifests.filter(({ apiVersion }) => definesSnapshots || !apiVersion.startsWith(`${SNAPSHOTS}/`));
  for (const manifest of structuredClone(wanted).sort((a, b) => isFirst(b) - isFirst(a))) {
    const { containers = [], initContainers = [] } = podSpecOf(manifest) ?? {};
    // With `Always`, or the tag `latest`, a node would look for a registry although it has the image.
    for (const container of [containers, initContainers].flat().filter(Boolean))
      if (Object.hasOwn(images, container.image ?? '')) container.imagePullPolicy = 'IfNotPresent';
    await applyObject(script, manifest, 'default');
  }
  if (!command) return;

  const [program = '', ...words] = command;
  const { cluster } = script.observed;
  const env = environmentFor(cluster, cluster.kubeconfig);
  const child = execa(program, words, { cwd: folder, env, stdin: 'ignore', all: true, detached: true, reject: false });
  const stop = () => signalGroup(child.pid, 'SIGKILL');
  const [timeout, { signal }] = [AbortSignal.timeout(timeoutMs), script];
  for (const source of [timeout, signal]) source.addEventListener('abort', stop);
  // What it leaves in the background would hold its output open.
  child.once('exit', stop);
  const { failed, exitCode, all, originalMessage } = await child;
  for (const source of [timeout, signal]) source.removeEventListener('abort', stop);
  signal.throwIfAborted();
  output(all);
  if (!failed) return;
  if (timeout.aborted) throw new EnvironmentError(`its command did not end within ${timeoutMs / 1000} s`);
  const ending = exitCode === undefined ? `failed (${originalMessage || 'a signal'})` : `exited with code ${exitCode}`;
  throw new EnvironmentError(`its command ${ending}`);
}

/** Meanwhile the scheduler prefers the last worker, so that faults on the others do not take the controller with them. */
export async function preferringLastWorker<Value>(script: RunningScript, work: () => Promise<Value>): Promise<Value> {
  const others = script.workers.slice(0, -1);
  const setAll = (on: boolean) => Promise.all(others.map(({ name }) => setTaint(script, name, STEERING, on)));
  await setAll(true);
  return work().finally(() => setAll(false));
}
