// Kubernetes' programs, etcd and busybox from packages, in the forms that nodes take them: files and image archives.
import { rm } from 'node:fs/promises';
import { join } from 'node:path';
import { cached, sha256Of } from '../host/cache.ts';
import { command } from '../host/command.ts';
import { allFinished } from '../../../host/all-finished.ts';
import { linkInto } from '../host/files.ts';
import { extractFromDebian, installFromCondaForge } from '../host/packages.ts';
import type { ProgressMonitor } from '../../types.ts';
import { writeImageArchive } from './archive.ts';

export const NODE_PROGRAMS = ['kubelet', 'kubeadm', 'kubectl'];
export const CONTROL_PLANE_PROGRAMS = ['kube-apiserver', 'kube-controller-manager', 'kube-scheduler'];

export const PAUSE_IMAGE = 'localhost/kube-teardown/pause:1';
export const BUSYBOX_IMAGE = 'localhost/kube-teardown/busybox:1';
/** kubeadm chooses etcd's flags by this tag. Debian 13's etcd 3.5 serves every release from 1.17 to 1.34. */
export const ETCD_TAG = '3.5.16-0';

/** Raise it when a change here alters what is built. */
const FORMAT = 2;
const BUSYBOX = '/bin/busybox';

export const onNode = (program: string): string => `/usr/bin/${program}`;

/** The node gives it the name that its kubeadm expects. */
export const programImage = (program: string): string => `localhost/kube-teardown/${program}:local`;

/** A folder with each of `NODE_PROGRAMS`, and a `.tar` for each of `CONTROL_PLANE_PROGRAMS`. */
export function ensurePrograms(release: string, monitor: ProgressMonitor): Promise<string> {
  return cached(`kubernetes-${release}`, FORMAT, monitor, async (folder) => {
    monitor.progress(`Fetching Kubernetes ${release} from conda-forge (once)`);
    const prefix = join(folder, 'conda');
    // Not every patch release has a client package.
    const specs = [`kubernetes-server==${release}`, `kubernetes-client=${release.replace(/\.\d+$/, '')}`];
    await installFromCondaForge(prefix, specs, monitor.signal);
    await allFinished([
      ...NODE_PROGRAMS.map((name) => linkInto(join(prefix, 'bin', name), join(folder, name))),
      ...CONTROL_PLANE_PROGRAMS.map((name) => packProgram(join(prefix, 'bin'), name, folder)),
    ]);
    await rm(prefix, { recursive: true });
  });
}

export async function ensureEtcdArchive(monitor: ProgressMonitor): Promise<string> {
  const folder = await cached('etcd', [FORMAT, ETCD_TAG], monitor, async (folder) => {
    monitor.progress('Fetching etcd from Debian (once)');
    await extractFromDebian({ suite: 'trixie', name: 'etcd-server', programs: ['etcd'] }, folder, monitor.signal);
    await packProgram(folder, 'etcd', folder);
    await rm(join(folder, 'etcd'));
  });
  return join(folder, 'etcd.tar');
}

export async function ensureBusyboxArchives(monitor: ProgressMonitor): Promise<{ busybox: string; pause: string }> {
  const archives = (folder: string) => ({ busybox: join(folder, 'busybox.tar'), pause: join(folder, 'pause.tar') });
  const folder = await cached('busybox', [FORMAT, await sha256Of(BUSYBOX)], monitor, async (folder) => {
    const { busybox, pause } = archives(folder);
    const recipe = { program: BUSYBOX, aliases: (await command(BUSYBOX, ['--list'])).split('\n') };
    const idle = 'trap exit TERM INT; while :; do sleep 86400 & wait; done';
    await writeImageArchive(busybox, { ...recipe, name: BUSYBOX_IMAGE, command: ['sh'] });
    await writeImageArchive(pause, { ...recipe, name: PAUSE_IMAGE, command: ['sh', '-c', idle] });
  });
  return archives(folder);
}

export const packProgram = (from: string, name: string, into: string): Promise<void> =>
  writeImageArchive(join(into, `${name}.tar`), {
    name: programImage(name),
    program: join(from, name),
    command: [name],
  });
