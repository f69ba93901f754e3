// The addresses and names of a booted cluster. They are read from it, as a user's patches may have changed any of them.
import { BlockList } from 'node:net';
import type { V1Service } from '@kubernetes/client-node';
import { parse } from 'yaml';
import { EnvironmentError } from '../../../../errors.ts';
import { type Api, getJson } from '../../api.ts';
import type { ClusterNode } from '../../types.ts';

export interface Layout {
  /** The control plane is first. */
  nodes: { name: string; address: string; podRange: string }[];
  serviceRange: string;
  /** Of the Service `kubernetes`. */
  apiAddress: string;
  /** Absent if the kubelets send pods to a name server that no Service can be. */
  dnsAddress?: string;
  domain: string;
}

const SOURCES = ['/var/lib/kubelet/config.yaml', '/etc/kubernetes/manifests/kube-apiserver.yaml', '/etc/hosts'];
const BOUNDARY = '\n#--#\n';

export async function readLayout(api: Api, controlPlane: ClusterNode, names: string[]): Promise<Layout> {
  const script = `for file; do cat "$file"; printf '${BOUNDARY}'; done`;
  const [files, { spec }] = await Promise.all([
    controlPlane.run(['sh', '-c', script, 'sh', ...SOURCES]),
    getJson<V1Service>(api, '/api/v1/namespaces/default/services/kubernetes'),
  ]);
  const [kubelet = '', apiServer = '', hosts = ''] = files.split(BOUNDARY);
  return { ...layoutIn({ kubelet, apiServer, hosts }, names), apiAddress: spec!.clusterIP! };
}

export function layoutIn(files: Record<'kubelet' | 'apiServer' | 'hosts', string>, names: string[]) {
  const { clusterDNS = [], clusterDomain } = parse(files.kubelet) as { clusterDNS?: string[]; clusterDomain?: string };
  const [, network, bits] = /--service-cluster-ip-range=(?:\S+,)?([\d.]+)\/(\d+)/.exec(files.apiServer) ?? [];
  if (!network) throw new EnvironmentError('the API server has no IPv4 range for Services');
  const range = new BlockList();
  range.addSubnet(network, Number(bits));
  const hosts = files.hosts.split('\n').map((line) => line.split(/\s+/));
  const nodes = names.map((name) => {
    const address = hosts.find((words) => words.includes(name) && /^[\d.]+$/.test(words[0]!))?.[0];
    if (!address) throw new EnvironmentError(`the control plane's /etc/hosts has no address for ${name}`);
    // As the node's own CNI configuration has it.
    return { name, address, podRange: `10.244.${address.split('.')[3]}.0/24` };
  });
  return {
    nodes,
    serviceRange: `${network}/${bits}`,
    dnsAddress: clusterDNS.find((address) => range.check(address)),
    domain: clusterDomain || 'cluster.local',
  };
}
