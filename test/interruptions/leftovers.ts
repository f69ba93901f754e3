// Looks over the host without the harness's records or labels. Others may be using the host, so it goes by names.
import { readdirSync, readFileSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { command } from '../../harness/live/cluster/kind/host/command.ts';
import { findEngine } from '../../harness/live/cluster/kind/host/engine.ts';

/** They change by themselves, or reading them does something. */
const RESTLESS_SYSCTLS = /ns_last_pid|perf_event_max_sample_rate|stat_refresh|drop_caches|binfmt_misc|random\//;
const OWNER_MAY_READ_AND_WRITE = 0o600;

/** All that is known to be one home's. */
export interface Traces {
  home: string;
  clusters: Set<string>;
  /** Their ids and their volumes', which the engine's mounts and cgroups are named after. */
  containers: Set<string>;
}

const sysctlsBefore = sysctls();
let search: ReturnType<typeof findEngine> | undefined;
export const engineName = async () => (await (search ??= findEngine())).engine!;
export const engine = async (...args: string[]) => command(await engineName(), args);

/** Adds what exists now, as it may have no telling name once its container has gone. */
export async function tracesOf({ clusters, containers }: Traces): Promise<void> {
  for (const line of (await engine('ps', '--all', '--no-trunc', '--format={{.ID}} {{.Names}}')).split('\n')) {
    const [id = '', name = ''] = line.split(' ');
    if (![...clusters].some((cluster) => name.startsWith(`${cluster}-`))) continue;
    const volumes = await engine('inspect', '--format={{range .Mounts}}{{.Name}} {{end}}', id).catch(() => '');
    for (const trace of [id, ...volumes.split(' ')]) if (trace) containers.add(trace);
  }
}

export async function leftoversOf({ home, clusters, containers }: Traces): Promise<string[]> {
  const words = [`${home}/`, `=${home}\0`, ...clusters, ...containers];
  const isOurs = (text: string) => words.some((word) => text.includes(word));
  const listed = async (...args: string[]) => (await engine(...args)).split('\n').filter(isOurs);
  const pids = entries('/proc').filter((name) => /^\d+$/.test(name));
  const found = {
    process: pids
      .filter((pid) => isOurs(read(`/proc/${pid}/cmdline`) + read(`/proc/${pid}/environ`)))
      .map((pid) => `${pid} ${read(`/proc/${pid}/cmdline`).replaceAll('\0', ' ')}`),
    mount: read('/proc/self/mountinfo').split('\n').filter(isOurs),
    'loop device': entries('/sys/block')
      .map((name) => `${name} ${read(`/sys/block/${name}/loop/backing_file`)}`)
      .filter(isOurs),
    container: await listed('ps', '--all', '--format={{.Names}}'),
    volume: await listed('volume', 'ls', '--format={{.Name}}'),
    network: await listed('network', 'ls', '--format={{.Name}}'),
    state: [...entries(join(home, 'state')), ...entries(join(home, 'state/commands'))].filter((n) => n !== 'commands'),
    'cache entry': entries(join(home, 'cache')).filter((name) => !/-[0-9a-f]{12}$/.test(name)),
    'temporary file': entries(join(home, 'tmp')),
    sysctl: sysctls().filter((setting) => !sysctlsBefore.includes(setting)),
  };
  return Object.entries(found).flatMap(([kind, each]) => each.map((what) => `${kind}: ${what}`));
}

/** Not `net`, where each engine turns forwarding on for itself and every interface has a folder. */
function sysctls(folders = ['/proc/sys/kernel', '/proc/sys/vm', '/proc/sys/fs']): string[] {
  return folders
    .flatMap((folder) => entries(folder).map((name) => join(folder, name)))
    .filter((path) => !RESTLESS_SYSCTLS.test(path))
    .flatMap((path) => {
      const status = statSync(path);
      if (status.isDirectory()) return sysctls([path]);
      return (status.mode & OWNER_MAY_READ_AND_WRITE) === OWNER_MAY_READ_AND_WRITE ? `${path}=${read(path)}` : [];
    });
}

export function read(path: string): string {
  try {
    return readFileSync(path, 'latin1');
  } catch {
    return '';
  }
}

export function entries(folder: string): string[] {
  try {
    return readdirSync(folder);
  } catch {
    return [];
  }
}
