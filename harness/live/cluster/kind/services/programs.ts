import { rm } from 'node:fs/promises';
import { join } from 'node:path';
import { allFinished } from '../../../host/all-finished.ts';
import type { ProgressMonitor } from '../../types.ts';
import { cached } from '../host/cache.ts';
import { linkInto } from '../host/files.ts';
import { installFromCondaForge } from '../host/packages.ts';

export const SERVICE_PROGRAMS = ['kube-proxy', 'coredns'];
const COREDNS = 'coredns==1.8.4';

/** A folder with each of `SERVICE_PROGRAMS`, for built nodes. An official image has its own. */
export function ensureServicePrograms(release: string, monitor: ProgressMonitor): Promise<string> {
  return cached(`services-${release}`, COREDNS, monitor, async (folder) => {
    monitor.progress(`Fetching kube-proxy ${release} and CoreDNS from conda-forge (once)`);
    const prefix = join(folder, 'conda');
    await installFromCondaForge(prefix, [`kubernetes-node==${release}`, COREDNS], monitor.signal);
    await allFinished(SERVICE_PROGRAMS.map((name) => linkInto(join(prefix, 'bin', name), join(folder, name))));
    await rm(prefix, { recursive: true });
  });
}
