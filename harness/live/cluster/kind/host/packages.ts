import { rename, rm } from 'node:fs/promises';
import { join } from 'node:path';
import type { ProgressMonitor } from '../../types.ts';
import { locked } from './cache.ts';
import { command, type CommandOptions, LONG_TIMEOUT_MS } from './command.ts';
import { cacheFolder } from './folders.ts';

export const PODMAN_PACKAGES = ['podman', 'netavark', 'aardvark-dns', 'runc', 'iptables'];
export const BUILD_PACKAGES = ['mmdebstrap', 'debian-archive-keyring', 'busybox-static'];

/** Debian 14. Its Go programs need no newer C library than Debian 12 has. */
export const NEXT_DEBIAN = 'forky';
/** A mirror may lag, and whether that is acceptable is the host's to say. */
const MIRROR_SETTINGS = ['Acquire::Check-Valid-Until', 'Acquire::Check-Date'];

let listsAreFresh = false;

/** Installs those of the Debian packages that the host lacks. Needs root. */
export async function installPackages(wanted: string[], monitor: ProgressMonitor): Promise<void> {
  if ((await missingPackages(wanted)).length === 0) return;
  await locked(join(cacheFolder(), 'apt'), 'installing packages', monitor, async () => {
    const missing = await missingPackages(wanted);
    if (missing.length === 0) return;
    monitor.progress(`Installing on this host, with apt-get: ${missing.join(' ')}`);
    const options = { timeoutMs: LONG_TIMEOUT_MS, env: { DEBIAN_FRONTEND: 'noninteractive' } };
    if (!listsAreFresh) {
      // One unreachable source fails the update. If it was one that matters, the install says so.
      await command('apt-get', ['update', '-q'], { ...options, signal: monitor.signal }).catch(() => {});
      listsAreFresh = true;
    }
    monitor.signal.throwIfAborted();
    // Not interrupted: that would leave dpkg half way.
    const flags = ['-qy', '--no-install-recommends', '-o', 'DPkg::Lock::Timeout=300'];
    await command('apt-get', ['install', ...flags, ...missing], options);
  });
}

export async function missingPackages(wanted: string[]): Promise<string[]> {
  const listing = await command('dpkg-query', ['--show', '--showformat=${Package} ${db:Status-Status}\\n']);
  const installed = new Set(listing.split('\n'));
  return wanted.filter((name) => !installed.has(`${name} installed`));
}

/**
 * Runs mmdebstrap with its temporary files in `work`. It mounts /proc, /sys and /dev into the tree that it builds, and
 * leaves them there if it is killed. In namespaces of its own they end with it, as do its processes.
 */
export async function bootstrapDebian(
  work: string,
  args: string[],
  { signal, env }: Pick<CommandOptions, 'signal' | 'env'>,
): Promise<void> {
  const apart = ['--mount', '--propagation=slave', '--pid', '--kill-child', '--mount-proc'];
  const options = { signal, env: { ...env, TMPDIR: work }, timeoutMs: LONG_TIMEOUT_MS };
  await command('unshare', [...apart, 'mmdebstrap', ...args], options);
}

/** Puts programs of one package of a Debian suite in `folder`. apt checks its signature. */
export async function extractFromDebian(
  { suite, name, programs }: { suite: string; name: string; programs: string[] },
  folder: string,
  signal: AbortSignal,
): Promise<void> {
  const root = join(folder, 'root');
  const settings = (await command('apt-config', ['dump', ...MIRROR_SETTINGS])).split('\n').filter(Boolean);
  const flags = ['--variant=extract', `--include=${name}`, ...settings.map((line) => `--aptopt=${line}`)];
  await bootstrapDebian(folder, [...flags, suite, root], { signal });
  for (const program of programs) await rename(join(root, 'usr/bin', program), join(folder, program));
  await rm(root, { recursive: true });
}

/** Puts conda-forge packages under `prefix`. */
export async function installFromCondaForge(prefix: string, specs: string[], signal: AbortSignal): Promise<void> {
  const args = ['create', '--quiet', '--yes', '--prefix', prefix, '--override-channels', '-c', 'conda-forge'];
  await command('micromamba', [...args, ...specs], { signal, timeoutMs: LONG_TIMEOUT_MS });
}
