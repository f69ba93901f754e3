import { existsSync } from 'node:fs';
import { mkdir } from 'node:fs/promises';
import { basename, dirname, join } from 'node:path';
import { AUDIT_POLICY } from '../../../../agent/audit-policy.ts';
import { AGENT_HOME } from '../../../../agent/paths.ts';
import { goArchitecture } from '../host/facts.ts';
import { copyInto, librariesOf, linkInto, writeTree } from '../host/files.ts';
import { containerdConfig } from '../image/containerd.ts';
import { saveImage } from '../image/official.ts';
import type { Plan } from './types.ts';
import { DISCOVERY_FILE, nodeFiles } from './configuration.ts';
import { NODE_SCRIPTS } from './scripts.ts';

export interface Mount {
  hostPath: string;
  containerPath: string;
  readOnly?: boolean;
}

/** A distribution's Node loads parts of itself from one of these. */
const SHARED_BUILTINS = ['/usr/share/nodejs', '/usr/lib/node_modules'];

/** Fills `folder` with all that a cluster's nodes share, and says where they mount it. */
export async function writeNodeHome(folder: string, plan: Plan, signal: AbortSignal): Promise<Mount[]> {
  const { source } = plan;
  const [home, root, discovery] = [join(folder, 'home'), join(folder, 'root'), join(folder, 'discovery')];
  await mkdir(discovery, { recursive: true });
  const files = { ...nodeFiles(source.runtime), '/kind/version': source.version };
  await writeTree(root, files);
  // With its containerd image store, Docker saves an index that names platforms whose layers it lacks.
  const importFlags = plan.engine === 'docker' ? `--platform=linux/${goArchitecture()}` : '';
  await writeTree(home, {
    ...NODE_SCRIPTS,
    settings: `sealed=${!plan.allowEgress}\nruntime=${source.runtime}\nimportFlags=${importFlags}\n`,
    'audit-policy.json': JSON.stringify(AUDIT_POLICY),
    ...(source.built && { 'containerd.toml': containerdConfig(source.version) }),
  });
  await copyInto(plan.agent, join(home, 'agent.cjs'));
  for (const [place, path] of Object.entries(source.programs)) await linkInto(path, join(root, place));
  await gatherImages(join(home, 'images'), plan, signal);
  for (const [role, path] of Object.entries(source.store?.folders ?? {})) {
    await linkInto(path, join(home, 'store', `${role}.tar`));
  }
  const borrowed = await copyNode(home);
  const paths = [...Object.keys(files), ...Object.keys(source.programs)];
  const readOnly = [
    { hostPath: home, containerPath: AGENT_HOME },
    ...paths.map((path) => ({ hostPath: join(root, path), containerPath: path })),
    ...borrowed.map((path) => ({ hostPath: path, containerPath: path })),
  ].map((mount) => ({ ...mount, readOnly: true }));
  const shared = (plan.sharedFolders ?? []).map((containerPath, index) => ({
    hostPath: join(folder, 'shared', `${index}`),
    containerPath,
  }));
  for (const { hostPath } of shared) await mkdir(hostPath, { recursive: true });
  return [...readOnly, ...shared, { hostPath: discovery, containerPath: dirname(DISCOVERY_FILE) }];
}

async function gatherImages(folder: string, { source, engine, loadImages, archives = [] }: Plan, signal: AbortSignal) {
  const isStored = (path: string) => source.store?.holds.includes(path);
  for (const path of source.archives)
    await linkInto(path, join(folder, isStored(path) ? 'stored' : '', basename(path)));
  for (const [program, path] of Object.entries(source.controlPlaneArchives)) {
    if (!isStored(path)) await linkInto(path, join(folder, 'control-plane', `${program}.tar`));
  }
  for (const [index, path] of archives.entries()) await linkInto(path, join(folder, `driver-${index}.tar`));
  for (const [index, image] of loadImages.entries()) {
    await saveImage(engine, image, join(folder, `user-${index}.tar`), signal);
  }
}

/** Gives the host's folders that this Node cannot start without. */
async function copyNode(home: string) {
  const { loader, shared } = await librariesOf(process.execPath);
  await copyInto(process.execPath, join(home, 'libexec/node'));
  // A process is named after its loader when started through it.
  if (loader) await copyInto(loader, join(home, 'lib/loader/node'));
  for (const library of shared) await copyInto(library, join(home, 'lib', basename(library)));
  return shared.some((library) => library.includes('libnode')) ? SHARED_BUILTINS.filter(existsSync) : [];
}
