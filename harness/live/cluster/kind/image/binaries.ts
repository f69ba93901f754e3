// The user's own build of Kubernetes or of a container runtime.
import { readdirSync, statSync } from 'node:fs';
import { basename, join, resolve } from 'node:path';
import { messageOf, UsageError } from '../../../../errors.ts';
import { cached, sha256Of } from '../host/cache.ts';
import { command } from '../host/command.ts';
import { type Engine, runOnce } from '../host/engine.ts';
import { isExecutable } from '../../../host/path.ts';
import { copyInto } from '../host/files.ts';
import type { ProgressMonitor } from '../../types.ts';
import { CONTAINERD_PROGRAMS } from './containerd.ts';
import { CONTROL_PLANE_PROGRAMS, NODE_PROGRAMS, onNode, packProgram } from './programs.ts';
import type { NodeSource } from './source.ts';

const RUNTIME_PROGRAMS = [...CONTAINERD_PROGRAMS, 'crio', 'pinns', 'conmon', 'runc', 'crun'];
const REPLACEABLE = [...CONTROL_PLANE_PROGRAMS, ...NODE_PROGRAMS, ...RUNTIME_PROGRAMS];
const VERSION_ARGUMENTS: Record<string, string[]> = {
  kubeadm: ['version', '-o', 'short'],
  kubectl: ['version', '--client'],
};

export interface Binaries {
  folder: string;
  /** By program of Kubernetes', what it reports. The API server comes first. */
  versions: Record<string, string>;
  /** The runtime's programs, which need not run on the host. */
  runtime: string[];
}

export function programsIn(folder: string): string[] {
  const found = statSync(folder, { throwIfNoEntry: false });
  if (!found?.isDirectory())
    throw new UsageError(`--binaries: ${folder} ${found ? 'is not a folder' : 'does not exist'}`);
  const files = readdirSync(folder);
  const names = REPLACEABLE.filter((name) => files.includes(name));
  if (names.every((name) => name === 'kubectl')) {
    const wanted = REPLACEABLE.filter((name) => name !== 'kubectl');
    throw new UsageError(`--binaries: ${folder} holds none of ${wanted.join(', ')}`);
  }
  const unusable = names.map((name) => join(folder, name)).find((path) => !isExecutable(path));
  if (unusable) throw new UsageError(`--binaries: ${unusable} is not executable`);
  return names;
}

export async function readBinaries(typed: string): Promise<Binaries> {
  const folder = resolve(typed);
  const names = programsIn(folder);
  const runtime = names.filter((name) => RUNTIME_PROGRAMS.includes(name));
  const versions = names
    .filter((name) => !runtime.includes(name))
    .map(async (name) => [name, await versionOf(folder, name)] as const);
  return { folder, versions: Object.fromEntries(await Promise.all(versions)), runtime };
}

/** Works from copies, so that the user may rebuild while the cluster lives. */
export async function withBinaries(
  engine: Engine,
  source: NodeSource,
  binaries: Binaries,
  monitor: ProgressMonitor,
): Promise<NodeSource> {
  const programs = { ...source.programs };
  const controlPlaneArchives = { ...source.controlPlaneArchives };
  const places = await placesOfRuntime(engine, source, binaries, monitor);
  for (const name of [...Object.keys(binaries.versions), ...places.keys()]) {
    const path = join(binaries.folder, name);
    const runsOnNode = !CONTROL_PLANE_PROGRAMS.includes(name);
    const copy = await cached(`own-${name}`, await sha256Of(path), monitor, (folder) =>
      runsOnNode ? copyInto(path, join(folder, name)) : packProgram(binaries.folder, name, folder),
    );
    if (runsOnNode) programs[places.get(name) ?? onNode(name)] = join(copy, name);
    else controlPlaneArchives[name] = join(copy, `${name}.tar`);
  }
  // kubeadm refuses a version far from its own, and an official image has control-plane images for its own version only.
  const complete = CONTROL_PLANE_PROGRAMS.every((name) => name in controlPlaneArchives);
  const version = (complete && binaries.versions.kubeadm) || source.version;
  const ownBuilds = [...Object.entries(binaries.versions).map((each) => each.join(' ')), ...places.keys()];
  return { ...source, version, programs, controlPlaneArchives, ownBuilds };
}

/** By name, where the image has each. Images differ in that, and a unit may name the path. */
async function placesOfRuntime(engine: Engine, { image }: NodeSource, binaries: Binaries, monitor: ProgressMonitor) {
  if (binaries.runtime.length === 0) return new Map<string, string>();
  const look = 'for name; do command -v "$name"; done; true';
  const found = await runOnce(engine, image, ['sh', '-c', look, 'sh', ...binaries.runtime]);
  const places = new Map(found.match(/^\/.+/gm)?.map((path) => [basename(path), path]));
  const unused = binaries.runtime.filter((name) => !places.has(name));
  const problem = `--binaries: the nodes have no ${unused.join(' or ')} to replace. --image chooses another runtime.`;
  if (places.size + Object.keys(binaries.versions).length === 0) throw new UsageError(problem);
  if (unused.length > 0) monitor.progress(`Warning: ${problem}`);
  return places;
}

async function versionOf(folder: string, name: string) {
  const path = join(folder, name);
  const output = await command(path, VERSION_ARGUMENTS[name] ?? ['--version']).catch((error: unknown) => {
    throw new UsageError(`--binaries: ${path} does not run on this host: ${messageOf(error)}`);
  });
  const version = /v1\.\d+\.\d+[\w.+-]*/.exec(output)?.[0];
  if (version) return version;
  throw new UsageError(`--binaries: ${path} reports "${output.trim()}", and not a version such as v1.34.3`);
}
