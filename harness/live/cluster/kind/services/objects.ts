// What the API is given for Services, DNS and storage, by the path of each object's collection.
import { CLASSES } from '../../../../agent/add-ons/default-class.ts';
import { IS_DEFAULT_CLASS, PROVISIONER, STANDARD_CLASS } from '../../../../agent/add-ons/settings.ts';
import { atLeast } from '../../../../judging/kubernetes/version.ts';
import type { Layout } from './layout.ts';

/** Not 53, which stays free for a pod on the host's network. */
export const DNS_PORT = 10053;
export const SYSTEM = '/api/v1/namespaces/kube-system';
const RBAC = '/apis/rbac.authorization.k8s.io/v1';

export type Creation = [collection: string, object: object];

const rule = (group: string, resources: string[], verbs: string[]) => ({ apiGroups: [group], resources, verbs });
const READ = ['get', 'list', 'watch'];

/** By service account: one of Kubernetes' own roles, or the rules of ours. */
const ROLES = {
  'kube-proxy': 'system:node-proxier',
  coredns: [
    rule('', ['endpoints', 'services', 'pods', 'namespaces'], READ),
    rule('discovery.k8s.io', ['endpointslices'], READ),
  ],
  'kube-teardown-add-ons': [
    rule('', ['persistentvolumeclaims'], READ),
    rule('', ['persistentvolumes'], [...READ, 'create', 'patch', 'delete']),
    rule('', ['nodes'], [...READ, 'patch']),
    rule('', ['events'], ['create']),
    rule('storage.k8s.io', ['storageclasses'], [...READ, 'patch']),
  ],
};

export type Account = keyof typeof ROLES;
export const ACCOUNTS = Object.keys(ROLES) as Account[];
/** Not `NAME-token`, which old releases begin their own Secrets' names with. */
export const secretOf = (account: Account): string => `${account}-access`;

/** In order: the token controller deletes a Secret whose account does not exist. */
export function accountObjects(name: Account): Creation[] {
  const role = ROLES[name];
  const ours = `kube-teardown:${name}`;
  const roleRef = {
    apiGroup: 'rbac.authorization.k8s.io',
    kind: 'ClusterRole',
    name: typeof role === 'string' ? role : ours,
  };
  const subjects = [{ kind: 'ServiceAccount', namespace: 'kube-system', name }];
  const metadata = { name: secretOf(name), annotations: { 'kubernetes.io/service-account.name': name } };
  return [
    [`${SYSTEM}/serviceaccounts`, { metadata: { name } }],
    ...(typeof role === 'string'
      ? []
      : [[`${RBAC}/clusterroles`, { metadata: { name: ours }, rules: role }] as Creation]),
    [`${RBAC}/clusterrolebindings`, { metadata: { name: ours }, roleRef, subjects }],
    [`${SYSTEM}/secrets`, { metadata, type: 'kubernetes.io/service-account-token' }],
  ];
}

export const STANDARD_CLASS_OBJECT: Creation = [
  CLASSES,
  {
    metadata: { name: STANDARD_CLASS, annotations: { [IS_DEFAULT_CLASS]: 'true' } },
    provisioner: PROVISIONER,
    volumeBindingMode: 'WaitForFirstConsumer',
  },
];

/** A Service with no selector, whose one endpoint is the control plane. */
export function dnsObjects({ nodes, dnsAddress }: Layout, kubernetes: string): Creation[] {
  const name = 'kube-dns';
  const { address } = nodes[0]!;
  const ports = [
    { name: 'dns', protocol: 'UDP', port: DNS_PORT },
    { name: 'dns-tcp', protocol: 'TCP', port: DNS_PORT },
  ];
  const spec = { clusterIP: dnsAddress, ports: ports.map((port) => ({ ...port, port: 53, targetPort: DNS_PORT })) };
  const labels = { 'kubernetes.io/service-name': name, 'endpointslice.kubernetes.io/managed-by': 'kube-teardown' };
  const endpoints = [{ addresses: [address], conditions: { ready: true } }];
  return [
    [`${SYSTEM}/services`, { metadata: { name, labels: { 'k8s-app': name } }, spec }],
    atLeast(kubernetes, '1.21')
      ? [
          '/apis/discovery.k8s.io/v1/namespaces/kube-system/endpointslices',
          { metadata: { name, labels }, addressType: 'IPv4', ports, endpoints },
        ]
      : [`${SYSTEM}/endpoints`, { metadata: { name }, subsets: [{ addresses: [{ ip: address }], ports }] }],
  ];
}
