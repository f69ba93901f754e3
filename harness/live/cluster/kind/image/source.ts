import { join } from 'node:path';
import { containerd } from '../../../../agent/runtimes/containerd.ts';
import { UsageError } from '../../../../errors.ts';
import { cached } from '../host/cache.ts';
import { allFinished } from '../../../host/all-finished.ts';
import { type Engine, hasImage } from '../host/engine.ts';
import { buildsFromPackages } from '../host/facts.ts';
import { BUILD_PACKAGES, installPackages } from '../host/packages.ts';
import { officialImage } from '../host/releases.ts';
import type { ProgressMonitor } from '../../types.ts';
import { ensureBaseImage } from './base.ts';
import { type BuiltRuntime, ensureContainerd, usualRuntime } from './containerd.ts';
import { inspectImage } from './inspect.ts';
import { copyOutOfImage, ensurePulled, PULLED_WORKLOAD_IMAGE, saveImage } from './official.ts';
import {
  BUSYBOX_IMAGE,
  CONTROL_PLANE_PROGRAMS,
  ensureBusyboxArchives,
  ensureEtcdArchive,
  ensurePrograms,
  NODE_PROGRAMS,
  onNode,
} from './programs.ts';
import { ensureImageStore, type ImageStore } from './store.ts';

/** What nodes are made of: an image, and the host's files that complete it. */
export interface NodeSource {
  image: string;
  /** The image is ours, and has no Kubernetes in it. */
  built: boolean;
  builtRuntime?: BuiltRuntime;
  /** Its container runtime's name, as the agent has it. */
  runtime: string;
  /** Such as `v1.34.3`. */
  version: string;
  /** By their paths on a node, the programs to mount there. */
  programs: Record<string, string>;
  /** Those of them and of the control plane's that are the user's, with any version. */
  ownBuilds?: string[];
  /** By program, the image archives of the control plane. */
  controlPlaneArchives: Record<string, string>;
  /** Image archives for every node. */
  archives: string[];
  store?: ImageStore;
  workloadImage: string;
}

export async function sourceOfRelease(
  engine: Engine,
  release: string,
  monitor: ProgressMonitor,
  builtRuntime = usualRuntime(release),
): Promise<NodeSource> {
  if (!buildsFromPackages()) return sourceOfImage(engine, officialImage(release), monitor);
  const tools = installPackages(BUILD_PACKAGES, monitor);
  const [folder, image, runtime, etcd, { busybox, pause }] = await allFinished([
    ensurePrograms(release, monitor),
    tools.then(() => ensureBaseImage(engine, monitor)),
    tools.then(() => ensureContainerd(builtRuntime, monitor)),
    tools.then(() => ensureEtcdArchive(monitor)),
    tools.then(() => ensureBusyboxArchives(monitor)),
  ]);
  const files = (names: string[], ending = '') => Object.fromEntries(names.map((n) => [n, join(folder, n + ending)]));
  const controlPlaneArchives = { ...files(CONTROL_PLANE_PROGRAMS, '.tar'), etcd };
  const archives = [pause, busybox];
  const programs = Object.entries({ ...files(NODE_PROGRAMS), ...runtime });
  const stored = { image, runtime, everyNode: archives, controlPlane: Object.values(controlPlaneArchives) };
  return {
    image,
    built: true,
    builtRuntime,
    runtime: containerd.name,
    version: `v${release}`,
    programs: Object.fromEntries(programs.map(([name, path]) => [onNode(name), path])),
    controlPlaneArchives,
    archives,
    store: await ensureImageStore(engine, stored, monitor),
    workloadImage: BUSYBOX_IMAGE,
  };
}

export async function sourceOfImage(engine: Engine, image: string, monitor: ProgressMonitor): Promise<NodeSource> {
  if (image.startsWith('localhost/') && !(await hasImage(engine, image))) {
    throw new UsageError(`--image: ${engine} has no image named ${image}`);
  }
  await ensurePulled(engine, image, monitor);
  const contents = await inspectImage(engine, image);
  return {
    image,
    built: false,
    ...contents,
    programs: {},
    controlPlaneArchives: {},
    ...(await workload(engine, monitor)),
  };
}

/** The path, on the host, of a release's kubelet. */
export async function kubeletOf(engine: Engine, release: string, monitor: ProgressMonitor): Promise<string> {
  if (buildsFromPackages()) return join(await ensurePrograms(release, monitor), 'kubelet');
  const image = officialImage(release);
  const folder = await cached(`kubelet-${release}`, image, monitor, async (folder) => {
    await ensurePulled(engine, image, monitor);
    await copyOutOfImage(engine, image, '/usr/bin/kubelet', folder);
  });
  return join(folder, 'kubelet');
}

async function workload(engine: Engine, monitor: ProgressMonitor) {
  if (buildsFromPackages()) {
    await installPackages(['busybox-static'], monitor);
    return { archives: [(await ensureBusyboxArchives(monitor)).busybox], workloadImage: BUSYBOX_IMAGE };
  }
  const folder = await cached('busybox', PULLED_WORKLOAD_IMAGE, monitor, async (folder) => {
    await ensurePulled(engine, PULLED_WORKLOAD_IMAGE, monitor);
    await saveImage(engine, PULLED_WORKLOAD_IMAGE, join(folder, 'busybox.tar'), monitor.signal);
  });
  return { archives: [join(folder, 'busybox.tar')], workloadImage: PULLED_WORKLOAD_IMAGE };
}
