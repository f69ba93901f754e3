// All that a watch makes in a cluster that exists.
import type { V1DaemonSet, V1Namespace, V1PriorityClass } from '@kubernetes/client-node';
import { EXCHANGE, POD_COMMAND } from '../../../agent/paths.ts';
import { parseNodeSelector } from './node-selector.ts';

export const CONTAINER = 'agent';
export const LINUX = { 'kubernetes.io/os': 'linux' };
/** Longer than a kubelet's upgrade or a short break in the harness's network. */
export const STOP_AFTER_SECONDS = 600;

const OURS = { 'app.kubernetes.io/managed-by': 'kube-teardown', 'app.kubernetes.io/name': 'kube-teardown-agent' };
const INSTANCE = 'app.kubernetes.io/instance';

export const PRIORITY_CLASSES = '/apis/scheduling.k8s.io/v1/priorityclasses';
/** On the PriorityClass, which is in no namespace. */
export const AGENTS_NAMESPACE = 'kube-teardown/namespace';

/** One watch's agents. The DaemonSet and the PriorityClass have this name, as has the namespace if the watch made that. */
export interface Installation {
  name: string;
  namespace: string;
}

export const ownsNamespace = ({ name, namespace }: Installation): boolean => name === namespace;

export const selectorOf = (labels: Record<string, string>): string =>
  Object.entries(labels)
    .map(([key, value]) => `${key}=${value}`)
    .join();

/** Selects what the named watch made or, with no name, what any did. */
export const labelQuery = (name?: string): string =>
  `labelSelector=${encodeURIComponent(selectorOf(name === undefined ? OURS : labelsOf(name)))}`;

const labelsOf = (name: string) => ({ ...OURS, [INSTANCE]: name });

export function namespaceOf({ name }: Installation): V1Namespace {
  const privileged = ['enforce', 'audit', 'warn'].map((mode) => [`pod-security.kubernetes.io/${mode}`, 'privileged']);
  const labels = { ...labelsOf(name), ...(Object.fromEntries(privileged) as Record<string, string>) };
  return { apiVersion: 'v1', kind: 'Namespace', metadata: { name, labels } };
}

/** With none, an agent on a full node would displace a pod whose priority is below the default. */
export const priorityClassOf = ({ name, namespace }: Installation): V1PriorityClass => ({
  apiVersion: 'scheduling.k8s.io/v1',
  kind: 'PriorityClass',
  metadata: { name, labels: labelsOf(name), annotations: { [AGENTS_NAMESPACE]: namespace } },
  value: 0,
  preemptionPolicy: 'Never',
});

export function daemonSetOf({ name, namespace }: Installation, image: string, nodeSelector?: string): V1DaemonSet {
  const labels = labelsOf(name);
  const nodeSelectorTerms = nodeSelector && [{ matchExpressions: parseNodeSelector(nodeSelector) }];
  const container = {
    name: CONTAINER,
    image,
    imagePullPolicy: 'IfNotPresent',
    command: POD_COMMAND,
    env: [
      { name: 'POD_UID', valueFrom: { fieldRef: { fieldPath: 'metadata.uid' } } },
      { name: 'STOP_AFTER_SECONDS', value: String(STOP_AFTER_SECONDS) },
    ],
    resources: { requests: { cpu: '30m', memory: '100Mi' }, limits: { cpu: '500m', memory: '256Mi' } },
    securityContext: { privileged: true, runAsUser: 0, readOnlyRootFilesystem: true },
    terminationMessagePolicy: 'FallbackToLogsOnError',
    volumeMounts: [{ name: 'exchange', mountPath: EXCHANGE }],
  };
  const spec = {
    priorityClassName: name,
    hostPID: true,
    // It opens no port. This way it takes no address, and starts on a node whose network plugin does not work.
    hostNetwork: true,
    automountServiceAccountToken: false,
    enableServiceLinks: false,
    terminationGracePeriodSeconds: 5,
    tolerations: [{ operator: 'Exists' }],
    nodeSelector: LINUX,
    ...(nodeSelectorTerms && {
      affinity: { nodeAffinity: { requiredDuringSchedulingIgnoredDuringExecution: { nodeSelectorTerms } } },
    }),
    containers: [container],
    volumes: [{ name: 'exchange', emptyDir: { medium: 'Memory' } }],
  };
  return {
    apiVersion: 'apps/v1',
    kind: 'DaemonSet',
    metadata: { name, namespace, labels },
    spec: { selector: { matchLabels: labels }, template: { metadata: { labels }, spec } },
  };
}
