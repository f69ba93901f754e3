import { readFile, rm, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { setTimeout as delay } from 'node:timers/promises';
import { EnvironmentError } from '../../../../errors.ts';
import type { ClusterNode } from '../../types.ts';
import { BOOT_STATUS } from './configuration.ts';
import { whyUnmade } from './unmade-pods.ts';

const POLL_MS = 500;
const RESTARTS_THAT_MAKE_A_LOOP = 3;
/** The kubelet's back-off makes each further restart wait 10 s, then 20 s. */
const CONTAINER_RESTARTS_THAT_MAKE_A_LOOP = 2;
/** Causes come before what they break. */
const STATIC_PODS = ['etcd', 'kube-apiserver', 'kube-controller-manager', 'kube-scheduler'];
const LOG_LINES_SHOWN = 12;
const LONGEST_LINE = 400;
/** The forms in which kubelets from 1.17 on, and then other programs, say why they are exiting. */
const FATAL_LINES = [
  /^F\d{4} |^panic: |"command failed"|Failed to (run|start|load)|unknown flag|flag provided but not|"level":"(fatal|panic)"/,
  /^fatal error: |^runtime\/cgo: /,
  /^\w*Error\b|^SIG[A-Z]+: /,
];

type Watched = Pick<ClusterNode, 'name' | 'exchange' | 'run'>;
type Container = { name: string; log: string };

const statusOf = ({ exchange }: Watched) => join(exchange, BOOT_STATUS);

/** Before they boot. They then report in a file, as asking through the engine would slow the boot. */
export const askForStatus = (nodes: Watched[]): Promise<unknown> =>
  Promise.all(nodes.map((node) => writeFile(statusOf(node), '')));

export const stopAskingForStatus = (nodes: Watched[]): Promise<unknown> =>
  Promise.all(nodes.map((node) => rm(statusOf(node), { force: true })));

/** Throws with a daemon's own last words once it keeps failing. kubeadm would wait four minutes and say less. */
export async function watchForCrashLoops(nodes: Watched[], signal: AbortSignal): Promise<never> {
  const excused = new Set<string>();
  for (;;) {
    await delay(POLL_MS, undefined, { signal });
    for (const node of nodes) {
      const status = await readFile(statusOf(node), 'utf8');
      await checkUnits(node, status);
      const unmade = whyUnmade(status, node.name, STATIC_PODS);
      if (unmade) throw new EnvironmentError(unmade);
      for (const container of failingContainers(status).filter(({ log }) => !excused.has(log))) {
        const log = await logOf(node, container);
        if (log !== undefined && !ranOutOfPatience(log)) throw new EnvironmentError(describe(node, container, log));
        excused.add(container.log);
      }
    }
  }
}

/** For a boot that has failed, when even a container that only waited too long is worth showing. */
export async function describeCrashLoop(node: Watched): Promise<string | undefined> {
  const status = await readFile(statusOf(node), 'utf8');
  const [container] = failingContainers(status);
  const log = container && (await logOf(node, container));
  if (container && log !== undefined) return describe(node, container, log);
  return whyUnmade(status, node.name, STATIC_PODS, { hope: false });
}

async function checkUnits(node: Watched, status: string) {
  const unit = failingUnit(status);
  if (!unit) return;
  const journal = await node.run(['journalctl', '--no-pager', '-o', 'cat', '-n', '3000', `_SYSTEMD_UNIT=${unit}`]);
  if (awaitsKubeadm(journal)) return;
  throw new EnvironmentError(`${unit.replace('.service', '')} cannot start on ${node.name}: ${fatalLine(journal)}`);
}

/** Nothing if the kubelet has just collected the file. */
const logOf = (node: Watched, { log }: Container) =>
  node.run(['tail', '-n', '3000', log]).then(
    (text) => text.replaceAll(/^\S+ std(out|err) [FP] ?/gm, ''),
    () => undefined,
  );

const describe = (node: Watched, { name }: Container, log: string) =>
  [
    `${name} is crash-looping on ${node.name}: ${fatalLine(log)}`,
    'Its log ends:',
    ...log
      .split('\n')
      .slice(-LOG_LINES_SHOWN)
      .map((line) => `  ${line}`),
  ]
    .map((line) => line.slice(0, LONGEST_LINE))
    .join('\n');

/** On a starved host each part exits while it waits for the one before, or is stopped for a probe, and then recovers. */
export const ranOutOfPatience = (log: string): boolean =>
  /timed out|deadline exceeded|connection refused|failed to wait for|[Ss]hutting down|[Ss]topp(ed|ing)|closed etcd/.test(
    fatalLine(log),
  );

/** Each with the log of its last run that has ended. */
export function failingContainers(status: string): Container[] {
  const runs = [...status.matchAll(/^(\/var\/log\/pods\/\S+\/([\w-]+))\/(\d+)\.log$/gm)];
  return STATIC_PODS.flatMap((name) => {
    const [, folder, , restarts] = runs.filter((run) => run[2] === name).toSorted((a, b) => +b[3]! - +a[3]!)[0] ?? [];
    const isLooping = Number(restarts) >= CONTAINER_RESTARTS_THAT_MAKE_A_LOOP;
    return isLooping ? { name, log: `${folder}/${Number(restarts) - 1}.log` } : [];
  });
}

export function failingUnit(states: string): string | undefined {
  const failing = (state: string) =>
    /^ActiveState=failed$/m.test(state) || Number(/^NRestarts=(\d+)/m.exec(state)?.[1]) >= RESTARTS_THAT_MAKE_A_LOOP;
  return /^Id=(.*)$/m.exec(states.split('\n\n').find(failing) ?? '')?.[1];
}

/** Before 1.19 kubeadm starts the kubelet and only then makes its keys, which on a slow host takes several restarts. */
export const awaitsKubeadm = (journal: string): boolean =>
  /bootstrap-kubelet\.conf: no such file/.test(fatalLine(journal));

export function fatalLine(journal: string): string {
  const lines = journal.split('\n').filter((line) => line.trim() !== '');
  const fatal = FATAL_LINES.map((pattern) => lines.findLast((line) => pattern.test(line))).find(Boolean);
  return fatal ?? lines.at(-1) ?? 'it printed nothing';
}
