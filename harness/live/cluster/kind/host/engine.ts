import { mkdir } from 'node:fs/promises';
import { release } from 'node:os';
import { EnvironmentError, messageOf, UsageError } from '../../../../errors.ts';
import type { Cluster, ProgressMonitor } from '../../types.ts';
import { command, type CommandOptions, succeeds } from './command.ts';
import { buildsFromPackages, canRaiseLimits, hardLimit, hasCgroupV2, isDebianLike, isRoot } from './facts.ts';
import { onPath } from '../../../host/path.ts';
import { BUILD_PACKAGES, installPackages, PODMAN_PACKAGES } from './packages.ts';

export type Engine = NonNullable<Cluster['engine']>;
export type EngineSearch = { engine: Engine } | { engine?: undefined; problems: string[] };

const PROBE_TIMEOUT_MS = 30_000;
const ROOTLESS = 'it is rootless, so it cannot attach disks';
const MAX_OPEN_FILES = 1_048_576;
const MAX_PROCESSES = 32_768;

/** A working engine. As root on Debian or Ubuntu, installs Podman if there is none. */
export async function ensureEngine(monitor: ProgressMonitor): Promise<Engine> {
  if (process.platform !== 'linux') throw new EnvironmentError(`Clusters need a Linux host, not ${process.platform}`);
  let search = await findEngine();
  if (!search.engine && canInstallPodman()) {
    monitor.progress('No container engine works here, so Podman will be installed');
    await installPackages([...PODMAN_PACKAGES, ...(buildsFromPackages() ? BUILD_PACKAGES : [])], monitor);
    search = await findEngine();
  }
  if (!search.engine) {
    throw new EnvironmentError(`No container engine works here (${search.problems.join('; ')}). ${engineRemedy()}`);
  }
  // kind mounts it, and Podman does not create it.
  if (isRoot()) await mkdir('/lib/modules', { recursive: true });
  return search.engine;
}

/** Changes nothing on the host. */
export async function findEngine(): Promise<EngineSearch> {
  const problems: string[] = [];
  for (const engine of candidates()) {
    const problem = await problemWith(engine);
    if (problem === undefined) return { engine };
    problems.push(`${engine}: ${problem}`);
  }
  return { problems };
}

export const canInstallPodman = (): boolean =>
  isRoot() && isDebianLike() && candidates().includes('podman') && onPath('podman') === undefined;

export function engineRemedy(): string {
  if (onPath('docker') && !isRoot()) {
    return 'Run this, then log in again: sudo systemctl start docker && sudo usermod -aG docker "$USER"';
  }
  if (isDebianLike() && !isRoot()) {
    return 'Run this, then log in again: sudo apt-get install -y docker.io && sudo usermod -aG docker "$USER"';
  }
  return 'Install and start Docker, or install Podman and run as root.';
}

/** What comes before an image's name in a command that starts a privileged container on this host. */
export function runArguments(engine: Engine): string[] {
  if (engine === 'docker') return ['run'];
  // crun refuses hybrid cgroups.
  const runtime = !hasCgroupV2() && onPath('runc') ? ['--runtime=runc'] : [];
  // Podman asks for limits above the host's own, and fails if it may not have them.
  const limits = canRaiseLimits()
    ? []
    : [
        `--ulimit=nofile=${Math.min(hardLimit('open files'), MAX_OPEN_FILES)}`,
        `--ulimit=nproc=${Math.min(hardLimit('processes'), MAX_PROCESSES)}`,
      ];
  // Its default of 2048 tasks is too few for a node.
  return [...runtime, 'run', ...limits, `--pids-limit=${MAX_PROCESSES}`];
}

/** Runs one program in a throwaway container that has no network. */
export function runOnce(
  engine: Engine,
  image: string,
  [program, ...args]: [string, ...string[]],
  options: CommandOptions & { privileged?: boolean; volumes?: string[] } = {},
): Promise<string> {
  const flags = ['--rm', '--pull=never', '--network=none', ...(options.privileged ? ['--privileged'] : [])];
  flags.push(...(options.volumes ?? []).map((volume) => `--volume=${volume}`));
  return command(engine, [...runArguments(engine), ...flags, `--entrypoint=${program}`, image, ...args], options);
}

export const imageId = (engine: Engine, image: string): Promise<string> =>
  command(engine, ['image', 'inspect', '--format={{.Id}}', image]);

export const hasImage = (engine: Engine, image: string): Promise<boolean> => succeeds(imageId(engine, image));

function candidates(): Engine[] {
  const chosen = process.env.KUBE_TEARDOWN_ENGINE;
  if (!chosen) return ['podman', 'docker'];
  if (chosen === 'podman' || chosen === 'docker') return [chosen];
  throw new UsageError(`KUBE_TEARDOWN_ENGINE must be docker or podman, got "${chosen}"`);
}

async function problemWith(engine: Engine) {
  if (!onPath(engine)) return 'not installed';
  const asking = engine === 'podman' ? problemWithPodman() : problemWithDocker();
  return asking.catch((error: unknown) => messageOf(error).split('\n').at(-1));
}

async function problemWithPodman() {
  // Asking would set up rootless storage in the user's home.
  if (!isRoot()) return ROOTLESS;
  const info = await ask('podman', 'info', '--format', 'rootless={{.Host.Security.Rootless}}');
  return info.includes('rootless=true') ? ROOTLESS : undefined;
}

async function problemWithDocker() {
  if (/podman/i.test(await ask('docker', '--version'))) return 'it is Podman under another name';
  // With a format, Docker 26's `info` exits 0 although it could not reach the daemon. `version` does not.
  await ask('docker', 'version');
  const info = await ask('docker', 'info', '--format', 'kernel={{.KernelVersion}} {{.SecurityOptions}}');
  if (info.includes('name=rootless')) return ROOTLESS;
  // Agents share this host's clock and sockets, which those in Docker Desktop's machine or on another host cannot.
  const kernel = /^kernel=(\S+)/.exec(info)?.[1] ?? release();
  return kernel === release() ? undefined : `it runs on another machine, with Linux ${kernel}`;
}

const ask = (engine: Engine, ...args: string[]) => command(engine, args, { timeoutMs: PROBE_TIMEOUT_MS });
