// What kind is told: the user's configuration, if any, with ours on top.
import { dirname } from 'node:path';
import { AGENT_HOME, AUDIT_LOG } from '../../../agent/paths.ts';
import { containerd } from '../../../agent/runtimes/containerd.ts';
import { RUNTIMES } from '../../../agent/runtimes/installed.ts';
import { atLeast } from '../../../judging/kubernetes/version.ts';
import { ETCD_TAG } from './image/programs.ts';
import { DISCOVERY_FILE } from './node/configuration.ts';
import type { Mount } from './node/home.ts';
import type { Plan, ServicesPlan } from './node/types.ts';
import type { KubeadmPatch, UserNode } from '../user-config.ts';

const AUDIT_POLICY_FILE = `${AGENT_HOME}/audit-policy.json`;
const AUDIT_MEGABYTES = 20;
const AUDIT_BACKUPS = 2;
/** The same in every kind cluster. */
const KIND_BOOTSTRAP_TOKEN = 'abcdef.0123456789abcdef';

type Choices = Pick<Plan, 'featureGates' | 'userConfig' | 'kubelet' | 'allowEgress' | 'loadImages' | 'services'> & {
  source: Pick<Plan['source'], 'image' | 'built' | 'builtRuntime' | 'runtime' | 'version'>;
};

/** `mounts` has a list for each node, the control plane's first. */
export function kindConfig(plan: Choices, mounts: Mount[][]) {
  const user = plan.userConfig;
  const withRole = (role: string) => user.nodes?.filter((node) => (node.role ?? 'control-plane') === role) ?? [];
  const nodes = mounts.map((ours, index) => {
    const theirs: UserNode = (index === 0 ? withRole('control-plane')[0] : withRole('worker')[index - 1]) ?? {};
    const earlier = [...(user.kubeadmConfigPatches ?? []), ...(theirs.kubeadmConfigPatches ?? [])];
    return {
      ...theirs,
      role: index === 0 ? 'control-plane' : 'worker',
      image: plan.source.image,
      extraMounts: [...(theirs.extraMounts ?? []), ...ours],
      // A node's own patches are applied last.
      kubeadmConfigPatches: [...textsOf(theirs.kubeadmConfigPatches), ...kubeadmPatches(plan, earlier)],
    };
  });
  return {
    ...user,
    kind: 'Cluster',
    apiVersion: 'kind.x-k8s.io/v1alpha4',
    name: undefined,
    networking: { ...user.networking, disableDefaultCNI: true, kubeProxyMode: 'none' },
    featureGates: { ...user.featureGates, ...plan.featureGates },
    kubeadmConfigPatches: textsOf(user.kubeadmConfigPatches),
    nodes,
  };
}

const textsOf = (patches: KubeadmPatch[] = []) => patches.map(({ text }) => text);

/** Each way in which the cluster differs from what kind makes by default. */
export function settingsOf(plan: Choices): string[] {
  const gates = Object.entries({ ...plan.userConfig.featureGates, ...plan.featureGates });
  return [
    'network: its own, IPv4 only, with fixed node addresses',
    ...(plan.allowEgress ? [] : ['network: sealed, with no resolver']),
    ...(plan.services ? settingsWith(plan.services) : SETTINGS_WITHOUT_SERVICES),
    `kubelet: --v=2 --container-runtime-endpoint, set to the agent's proxy`,
    'kubelet: its self-signed serving certificate is made beforehand, if the host has openssl',
    ...(refusesCgroupV1(plan) ? ['kubelet: failCgroupV1=false'] : []),
    'kube-apiserver: audit log of pod and namespace deletions and of evictions',
    'kube-controller-manager, kube-scheduler: --leader-elect=false',
    ...(choosesDiscovery(plan) ? [] : ['kubeadm: workers discover the API server by a file']),
    "node: the control plane has four times a worker's share of the processors",
    'node: runs the agent; private copies of four sysctls; a bounded journal with no rate limit',
    ...(plan.source.built ? [`node: built from Debian 12 packages, with etcd 3.5 and busybox as pause`] : []),
    ...(plan.source.builtRuntime ? [`runtime: ${plan.source.builtRuntime}`] : []),
    ...gates.map(([name, enabled]) => `feature gate: ${name}=${enabled}`),
    ...plan.loadImages.map((image) => `loaded image: ${image}`),
  ];
}

const SETTINGS_WITHOUT_SERVICES = [
  'pod network: ptp and host-local, with no routes between nodes, kube-proxy or CoreDNS',
  'storage: no provisioner and no default StorageClass',
];

const settingsWith = ({ proxyMode }: ServicesPlan) => [
  'pod network: ptp and host-local, with fixed routes between nodes',
  `services: kube-proxy (${proxyMode}) and CoreDNS run under systemd, and not as pods`,
  'storage: the default StorageClass makes local volumes of folders',
  'kube-controller-manager: --allocate-node-cidrs=false, as each node states its own podCIDR',
];

const refusesCgroupV1 = (plan: Choices) => atLeast(plan.kubelet, '1.35') || atLeast(plan.source.version, '1.35');

const choosesDiscovery = ({ userConfig }: Choices) => /discovery|bootstrapTokens/.test(JSON.stringify(userConfig));

/** A patch replaces a list whole, so ours repeat what the user's put there. */
function kubeadmPatches(plan: Choices, earlier: KubeadmPatch[]) {
  const theirs = earlier.flatMap(({ documents }) => documents);
  const volumes = theirs.findLast((patch) => patch.apiServer?.extraVolumes)?.apiServer?.extraVolumes ?? [];
  const skipped = theirs.findLast((patch) => patch.kind === 'InitConfiguration' && patch.skipPhases)?.skipPhases ?? [];
  // With one control plane there is nobody to elect, and on a loaded host losing the lease is fatal.
  const unelected = { extraArgs: { 'leader-elect': 'false' } };
  const cluster = {
    kind: 'ClusterConfiguration',
    apiServer: {
      extraArgs: {
        'audit-policy-file': AUDIT_POLICY_FILE,
        'audit-log-path': AUDIT_LOG,
        'audit-log-maxsize': String(AUDIT_MEGABYTES),
        'audit-log-maxbackup': String(AUDIT_BACKUPS),
      },
      extraVolumes: [
        ...volumes,
        { ...sameInPod('kube-teardown-policy', AUDIT_POLICY_FILE), pathType: 'File', readOnly: true },
        { ...sameInPod('kube-teardown-audit', dirname(AUDIT_LOG)), pathType: 'DirectoryOrCreate' },
      ].filter((volume, index, all) => all.findLastIndex((other) => other.mountPath === volume.mountPath) === index),
    },
    controllerManager: {
      extraArgs: { ...unelected.extraArgs, ...(plan.services && { 'allocate-node-cidrs': 'false' }) },
    },
    scheduler: unelected,
    ...(plan.source.built && { etcd: { local: { imageTag: ETCD_TAG } } }),
  };
  const skipPhases = [...new Set(['preflight', 'addon/coredns', 'addon/kube-proxy', ...skipped])];
  // By token, a worker waits for the controller manager to sign cluster-info, and looks only every five seconds.
  const discovery = {
    bootstrapToken: null,
    file: { kubeConfigPath: DISCOVERY_FILE },
    tlsBootstrapToken: KIND_BOOTSTRAP_TOKEN,
  };
  // kind names containerd's socket, whatever the image runs.
  const runtime = RUNTIMES.find(({ name }) => name === plan.source.runtime);
  return [
    cluster,
    ...(runtime && runtime !== containerd
      ? ['InitConfiguration', 'JoinConfiguration'].map((kind) => ({
          kind,
          nodeRegistration: { criSocket: `unix://${runtime.socket}` },
        }))
      : []),
    ...(choosesDiscovery(plan) ? [] : [{ kind: 'JoinConfiguration', discovery }]),
    ...(atLeast(plan.source.version, '1.23') ? [{ kind: 'InitConfiguration', skipPhases }] : []),
    ...(refusesCgroupV1(plan) ? [{ kind: 'KubeletConfiguration', failCgroupV1: false }] : []),
  ].map((patch) => JSON.stringify(patch));
}

const sameInPod = (name: string, path: string) => ({ name, hostPath: path, mountPath: path });
