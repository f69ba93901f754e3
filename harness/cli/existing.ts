// The commands and flags for a cluster that the harness did not make.
import { mkdir, rename, rm } from 'node:fs/promises';
import { dirname } from 'node:path';
import { messageOf, UsageError } from '../errors.ts';
import { readContext } from '../input/kubeconfig.ts';
import { pipedAmong } from '../input/user-file.ts';
import { cleanExisting } from '../live/cluster/existing/clean.ts';
import { parseNodeSelector } from '../live/cluster/existing/node-selector.ts';
import { existingProvider } from '../live/cluster/existing/start.ts';
import { AGENT_IMAGE, writeAgentImage } from '../live/cluster/kind/image/agent.ts';
import type { ClusterProvider } from '../live/cluster/types.ts';
import type { ExistingFlags, KubeconfigFlags } from './flags.ts';

const NAMESPACE = /^[a-z0-9]([a-z0-9-]{0,61}[a-z0-9])?$/;

const DEPENDENT_FLAGS = {
  context: '--context',
  agentImage: '--agent-image',
  agentNamespace: '--agent-namespace',
  nodeSelector: '--node-selector',
  namespace: '--namespace',
  duration: '--duration',
};

/** Checks the flags and the kubeconfig, and contacts nothing. Without a kubeconfig there is no such provider. */
export function providerOfExisting(flags: ExistingFlags, hasCommand: boolean): ClusterProvider | undefined {
  const { kubeconfig, agentImage: image, nodeSelector, agentNamespace } = flags;
  if (kubeconfig === undefined) {
    const stray = Object.entries(DEPENDENT_FLAGS).find(([name]) => name in flags);
    if (stray) throw new UsageError(`${stray[1]} needs --kubeconfig`);
    return undefined;
  }
  if (!image || /\s/.test(image))
    throw new UsageError(
      '--kubeconfig needs --agent-image, the name under which nodes have or can pull what agent-image wrote',
    );
  if (image.endsWith('.tar'))
    throw new UsageError(`--agent-image takes an image's name, such as ${AGENT_IMAGE}. Load or push the archive first`);
  if (nodeSelector !== undefined) parseNodeSelector(nodeSelector);
  const namespaces = flags.namespace?.flatMap((list) => list.split(',')).map((name) => name.trim());
  const misnamed = [...(namespaces ?? []), agentNamespace].find((name) => name !== undefined && !NAMESPACE.test(name));
  if (misnamed !== undefined) throw new UsageError(`"${misnamed}" is not the name of a namespace`);
  const context = readContext(kubeconfig, flags.context);
  if (hasCommand && pipedAmong([context.file]))
    throw new UsageError('--kubeconfig must be a file if there is a command, which has to read it too');
  const given = {
    '--kubeconfig': kubeconfig,
    '--context': context.name,
    '--agent-image': image,
    '--agent-namespace': agentNamespace,
    '--node-selector': nodeSelector,
    '--namespace': namespaces?.join(),
  };
  const again = Object.entries(given).flatMap(([flag, value]) => (value === undefined ? [] : [flag, value]));
  return existingProvider({ context, image, nodeSelector, namespaces, agentNamespace }, again);
}

export async function cleanCluster({ kubeconfig, context }: KubeconfigFlags): Promise<number> {
  if (kubeconfig === undefined) throw new UsageError('--context needs --kubeconfig');
  if ((await cleanExisting(readContext(kubeconfig, context), console.log)) === 0) console.log('Nothing to remove');
  return 0;
}

export async function agentImage({ out }: { out: string }): Promise<number> {
  const partial = `${out}.${process.pid}`;
  try {
    await mkdir(dirname(out), { recursive: true });
    await writeAgentImage(partial);
    await rename(partial, out);
  } catch (error) {
    await rm(partial, { force: true }).catch(() => {});
    throw (error as NodeJS.ErrnoException).syscall ? new UsageError(`Cannot write ${out}: ${messageOf(error)}`) : error;
  }
  console.log(`Wrote ${AGENT_IMAGE}, for linux/${process.arch.replace('x64', 'amd64')}, to ${out}`);
  return 0;
}
