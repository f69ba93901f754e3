import { createHash } from 'node:crypto';
import { rm, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { EnvironmentError, messageOf } from '../../../../errors.ts';
import { atLeast } from '../../../../judging/kubernetes/version.ts';
import type { ProgressMonitor } from '../../types.ts';
import { cached } from './cache.ts';
import { buildsFromPackages, goArchitecture } from './facts.ts';
import { linkInto } from './files.ts';
import { BUILD_PACKAGES, extractFromDebian, installFromCondaForge, installPackages, NEXT_DEBIAN } from './packages.ts';

/** conda-forge's newest. The newest that it writes for kubeadm is v1beta3, which 1.37 no longer reads. */
const USUAL_KIND = '0.31.0';
/** From 1.36 on it writes v1beta4, and turns patches that name no version into that. */
const NEWER_KIND = '0.33.0';
const RELEASES_URL = 'https://github.com/kubernetes-sigs/kind/releases/download';
const DOWNLOAD_TIMEOUT_MS = 10 * 60_000;

export const kindFor = (kubernetes: string): string => (atLeast(kubernetes, '1.36') ? NEWER_KIND : USUAL_KIND);

/** The path of kind's program. One on the PATH is not used: what kind writes for kubeadm differs between versions. */
export async function ensureKind(
  monitor: ProgressMonitor,
  version = USUAL_KIND,
  releasesUrl = RELEASES_URL,
): Promise<string> {
  const { signal } = monitor;
  const folder = await cached('kind', [version, goArchitecture()], monitor, async (folder) => {
    monitor.progress(`Fetching kind ${version} (once)`);
    if (!buildsFromPackages())
      return download(`${releasesUrl}/v${version}/kind-linux-${goArchitecture()}`, folder, signal);
    // Debian has this version or, in time, a later one.
    if (version === NEWER_KIND) {
      await installPackages(BUILD_PACKAGES, monitor);
      return extractFromDebian({ suite: NEXT_DEBIAN, name: 'kind', programs: ['kind'] }, folder, signal);
    }
    const prefix = join(folder, 'conda');
    await installFromCondaForge(prefix, [`kubernetes-kind==${version}`], signal);
    await linkInto(join(prefix, 'bin/kind'), join(folder, 'kind'));
    await rm(prefix, { recursive: true });
  });
  return join(folder, 'kind');
}

async function download(url: string, folder: string, signal: AbortSignal) {
  const [published] = (await get(`${url}.sha256sum`, signal)).toString().trim().split(/\s/);
  const program = await get(url, signal);
  const actual = createHash('sha256').update(program).digest('hex');
  if (actual !== published) {
    throw new EnvironmentError(`${url} has the SHA-256 ${actual}, but its published checksum is ${published}`);
  }
  await writeFile(join(folder, 'kind'), program, { mode: 0o755 });
}

async function get(url: string, signal: AbortSignal) {
  try {
    const response = await fetch(url, { signal: AbortSignal.any([signal, AbortSignal.timeout(DOWNLOAD_TIMEOUT_MS)]) });
    if (!response.ok) throw new Error(`HTTP ${response.status}`);
    return Buffer.from(await response.arrayBuffer());
  } catch (error) {
    signal.throwIfAborted();
    throw new EnvironmentError(`Could not download ${url}: ${messageOf((error as Error).cause ?? error)}`);
  }
}
