import { createHash } from 'node:crypto';
import { rm, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { EnvironmentError, messageOf } from '../../../../errors.ts';
import type { ProgressMonitor } from '../../types.ts';
import { cached } from './cache.ts';
import { buildsFromPackages, goArchitecture } from './facts.ts';
import { linkInto } from './files.ts';
import { installFromCondaForge } from './packages.ts';

const KIND_VERSION = '0.31.0';
const RELEASE_URL = `https://github.com/kubernetes-sigs/kind/releases/download/v${KIND_VERSION}`;
const DOWNLOAD_TIMEOUT_MS = 10 * 60_000;

/** The path of kind's program. One on the PATH is not used: what kind writes for kubeadm differs between versions. */
export async function ensureKind(monitor: ProgressMonitor, releaseUrl = RELEASE_URL): Promise<string> {
  const folder = await cached('kind', [KIND_VERSION, goArchitecture()], monitor, async (folder) => {
    monitor.progress(`Fetching kind ${KIND_VERSION} (once)`);
    if (!buildsFromPackages()) return download(`${releaseUrl}/kind-linux-${goArchitecture()}`, folder, monitor.signal);
    const prefix = join(folder, 'conda');
    await installFromCondaForge(prefix, [`kubernetes-kind==${KIND_VERSION}`], monitor.signal);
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
