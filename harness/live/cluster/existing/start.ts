// A cluster that somebody else made. To start it is to put the agents in, and to remove it is to take them out.
import { randomBytes } from 'node:crypto';
import type { V1Namespace, V1Node, VersionInfo } from '@kubernetes/client-node';
import { EnvironmentError, messageOf, UsageError } from '../../../errors.ts';
import { connect, type Api } from '../api.ts';
import { refuseOtherRuntimes } from '../other-runtimes.ts';
import type { Cluster, ClusterNode, ClusterProvider, ProgressMonitor } from '../types.ts';
import { accessTo, type Context } from './access.ts';
import { startHeartbeat } from './heartbeat.ts';
import { install } from './install.ts';
import { linkTo } from './link.ts';
import { daemonSetOf, LINUX, ownsNamespace, selectorOf, type Installation } from './objects.ts';
import { checkPermissions, missingAmong, SECRET_RIGHTS } from './permissions.ts';
import { itemsAt, read } from './requests.ts';
import { uninstall } from './uninstall.ts';

export interface ExistingChoices {
  context: Context;
  image: string;
  nodeSelector?: string;
  /** The only ones to judge. */
  namespaces?: string[];
  /** One that exists, in place of a new one. */
  agentNamespace?: string;
}

export const ONLY_OBSERVED = 'A cluster that is watched with --kubeconfig is only observed';
const CONTROL_PLANE_LABELS = ['node-role.kubernetes.io/control-plane', 'node-role.kubernetes.io/master'];

export const existingProvider = (choices: ExistingChoices, flags: string[]): ClusterProvider => ({
  flags,
  whyUnavailable: () => undefined,
  workersThatFit: () => 0,
  start: (monitor) => start(choices, monitor),
  takeOver: () => Promise.resolve([]),
});

async function start(choices: ExistingChoices, monitor: ProgressMonitor): Promise<Cluster> {
  const { context, image, nodeSelector, namespaces, agentNamespace } = choices;
  const { progress, signal } = monitor;
  const name = `kube-teardown-${randomBytes(3).toString('hex')}`;
  const installation = { name, namespace: agentNamespace ?? name };
  const daemonSet = daemonSetOf(installation, image, nodeSelector);
  progress(`Context: ${context.name}\nServer:  ${context.cluster.server}\n${planOf(installation, choices)}`);

  const access = await accessTo(context);
  const api = await connect(access);
  let stopHeartbeat: (() => void) | undefined;
  async function remove() {
    if (!stopHeartbeat) return api.close();
    stopHeartbeat();
    progress(`Removing ${name}`);
    await uninstall(api, installation, progress).finally(api.close);
  }

  try {
    const { gitVersion } = await read<VersionInfo>(api, `reach ${context.cluster.server}`, '/version');
    await checkPermissions(api, installation);
    const mayReadSecrets = (await missingAmong(api, SECRET_RIGHTS)).length === 0;
    progress(`Permissions suffice. Secrets are ${mayReadSecrets ? 'read, only to be redacted' : 'not read'}.`);
    const createdAt = await checkNamespaces(api, choices, progress);
    const { nodes, ready } = await selectedNodes(api, nodeSelector);
    signal.throwIfAborted();
    progress(`Starting agents on ${nodes.length} node${nodes.length === 1 ? '' : 's'}`);
    stopHeartbeat = startHeartbeat(api, installation);
    await install(api, daemonSet, ready, monitor);
    const link = (pod: string) => linkTo(api, installation.namespace, pod);
    return {
      ...untouchable(),
      name: context.name,
      kubernetes: gitVersion,
      createdAt,
      kubeconfig: context.file,
      existing: {
        access,
        nodes,
        namespaces,
        mayReadSecrets,
        link,
        agents: installation,
        context: context.isCurrent ? undefined : context.name,
      },
      remove,
    };
  } catch (error) {
    await remove().catch((failure: unknown) =>
      progress(`Could not remove ${name}; run kube-teardown clean --kubeconfig. ${messageOf(failure)}`),
    );
    throw error;
  }
}

function planOf(installation: Installation, { image, nodeSelector }: ExistingChoices): string {
  const { name, namespace } = installation;
  const nodes = nodeSelector ? `each Linux node with ${nodeSelector}` : 'each Linux node';
  return [
    'It will make, and remove at the end:',
    `  the PriorityClass ${name}, so that no agent displaces a pod`,
    ...(ownsNamespace(installation) ? [`  the namespace ${namespace}, where Pod Security allows privileged pods`] : []),
    `  the DaemonSet ${namespace}/${name}: a privileged pod of ${image} on ${nodes}`,
  ].join('\n');
}

/** Gives the age of the oldest, which is the cluster's. */
async function checkNamespaces(api: Api, choices: ExistingChoices, progress: (line: string) => void): Promise<string> {
  const all = await itemsAt<V1Namespace>(api, 'namespaces', '/api/v1/namespaces');
  const exists = (name: string) => all.some(({ metadata }) => metadata?.name === name);
  const { agentNamespace, namespaces = [] } = choices;
  if (agentNamespace !== undefined && !exists(agentNamespace))
    throw new UsageError(`--agent-namespace: the cluster has no namespace ${agentNamespace}`);
  for (const name of namespaces) if (!exists(name)) progress(`There is no namespace ${name} yet`);
  return all.map(({ metadata }) => String(metadata?.creationTimestamp)).sort()[0] ?? new Date().toISOString();
}

async function selectedNodes(api: Api, nodeSelector: string | undefined) {
  const selector = [selectorOf(LINUX), nodeSelector ?? []].flat().join();
  const items = await itemsAt<V1Node>(api, 'nodes', `/api/v1/nodes?labelSelector=${encodeURIComponent(selector)}`);
  if (items.length === 0 && nodeSelector) throw new UsageError(`--node-selector: no Linux node has ${nodeSelector}`);
  refuseOtherRuntimes(items);
  const ready = items
    .filter(({ status }) => status?.conditions?.some(({ type, status }) => type === 'Ready' && status === 'True'))
    .map(({ metadata }) => metadata!.name!);
  if (ready.length === 0) throw new EnvironmentError(`No node with ${selector} is Ready`);
  const nodes = items.map(({ metadata: { name = '', labels = {} } = {} }) => ({
    name,
    role: CONTROL_PLANE_LABELS.some((label) => label in labels) ? ('control-plane' as const) : ('worker' as const),
  }));
  return { nodes, ready };
}

/** It offers scenarios and faults nothing to act on. */
function untouchable() {
  const refuse = () => Promise.reject(new UsageError(ONLY_OBSERVED));
  const acts = { run: refuse, kill: refuse, start: refuse, isRunning: refuse, installKubelet: refuse };
  const controlPlane: ClusterNode = { name: '', role: 'control-plane', exchange: '', ...acts };
  return {
    reused: false,
    settings: [],
    workloadImage: '',
    controlPlane,
    workers: [],
    disks: { take: refuse, giveBack() {} },
    exportLogs: () => Promise.resolve(),
    keep: refuse,
  };
}
