import { join } from 'node:path';
import { UsageError } from '../../../../errors.ts';
import { cached } from '../host/cache.ts';
import { allFinished } from '../host/command.ts';
import { type Engine, hasImage, runOnce } from '../host/engine.ts';
import { buildsFromPackages } from '../host/facts.ts';
import { BUILD_PACKAGES, installPackages } from '../host/packages.ts';
import { officialImage } from '../releases.ts';
import type { SetUp } from '../../types.ts';
import { ensureBaseImage } from './base.ts';
import { copyOutOfImage, ensurePulled, PULLED_WORKLOAD_IMAGE, saveImage } from './official.ts';
import {
  BUSYBOX_IMAGE,
  CONTROL_PLANE_PROGRAMS,
  ensureBusyboxArchives,
  ensureEtcdArchive,
  ensurePrograms,
  NODE_PROGRAMS,
} from './programs.ts';

/** What nodes are made of: an image, and the host's files that complete it. */
export interface NodeSource {
  image: string;
  /** The image is ours, and has no Kubernetes in it. */
  built: boolean;
  /** Such as `v1.34.3`. */
  version: string;
  /** By name, the programs to mount in /usr/bin. */
  programs: Record<string, string>;
  /** By program, the image archives of the control plane. */
  controlPlaneArchives: Record<string, string>;
  /** Image archives for every node. */
  archives: string[];
  workloadImage: string;
}

export async function sourceOfRelease(engine: Engine, release: string, setUp: SetUp): Promise<NodeSource> {
  if (!buildsFromPackages()) return sourceOfImage(engine, officialImage(release), setUp);
  const tools = installPackages(BUILD_PACKAGES, setUp);
  const [folder, image, etcd, { busybox, pause }] = await allFinished([
    ensurePrograms(release, setUp),
    tools.then(() => ensureBaseImage(engine, setUp)),
    tools.then(() => ensureEtcdArchive(setUp)),
    tools.then(() => ensureBusyboxArchives(setUp)),
  ]);
  const files = (names: string[], ending = '') => Object.fromEntries(names.map((n) => [n, join(folder, n + ending)]));
  return {
    image,
    built: true,
    version: `v${release}`,
    programs: files(NODE_PROGRAMS),
    controlPlaneArchives: { ...files(CONTROL_PLANE_PROGRAMS, '.tar'), etcd },
    archives: [pause, busybox],
    workloadImage: BUSYBOX_IMAGE,
  };
}

export async function sourceOfImage(engine: Engine, image: string, setUp: SetUp): Promise<NodeSource> {
  if (image.startsWith('localhost/') && !(await hasImage(engine, image))) {
    throw new UsageError(`--image: ${engine} has no image named ${image}`);
  }
  await ensurePulled(engine, image, setUp);
  // Not interrupted: a container that was made but never started would stay.
  const version = (await runOnce(engine, image, ['sh', '-c', 'cat /kind/version || true'])).trim();
  if (!/^v1\.\d+\.\d+/.test(version)) {
    throw new UsageError(`--image: ${image} is not a kind node image: it has no version in /kind/version`);
  }
  return { image, built: false, version, programs: {}, controlPlaneArchives: {}, ...(await workload(engine, setUp)) };
}

/** The path, on the host, of a release's kubelet. */
export async function kubeletOf(engine: Engine, release: string, setUp: SetUp): Promise<string> {
  if (buildsFromPackages()) return join(await ensurePrograms(release, setUp), 'kubelet');
  const image = officialImage(release);
  const folder = await cached(`kubelet-${release}`, image, setUp, async (folder) => {
    await ensurePulled(engine, image, setUp);
    await copyOutOfImage(engine, image, '/usr/bin/kubelet', folder);
  });
  return join(folder, 'kubelet');
}

async function workload(engine: Engine, setUp: SetUp) {
  if (buildsFromPackages()) {
    await installPackages(['busybox-static'], setUp);
    return { archives: [(await ensureBusyboxArchives(setUp)).busybox], workloadImage: BUSYBOX_IMAGE };
  }
  const folder = await cached('busybox', PULLED_WORKLOAD_IMAGE, setUp, async (folder) => {
    await ensurePulled(engine, PULLED_WORKLOAD_IMAGE, setUp);
    await saveImage(engine, PULLED_WORKLOAD_IMAGE, join(folder, 'busybox.tar'), setUp.signal);
  });
  return { archives: [join(folder, 'busybox.tar')], workloadImage: PULLED_WORKLOAD_IMAGE };
}
