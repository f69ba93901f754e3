// The files that the nodes' services wait for, by path within `SERVICES_HOME`.
import type { Access, AddOnSettings } from '../../../../agent/add-ons/settings.ts';
import type { ServicesPlan } from '../node/types.ts';
import type { Layout } from './layout.ts';
import { SERVICES_HOME } from './node-files.ts';
import { type Account, DNS_PORT } from './objects.ts';

const CONTEXT = 'default';

type Choices = Pick<ServicesPlan, 'proxyMode'> & { allowEgress: boolean };

export function configurationOf(layout: Layout, access: Record<Account, Access>, choices: Choices) {
  const { nodes, serviceRange } = layout;
  const podRanges = Object.fromEntries(nodes.map(({ name, podRange }) => [name, podRange]));
  return {
    network: `routes="${nodes.map(({ podRange, address }) => `${podRange}@${address}`).join(' ')}"
service_range=${serviceRange}
proxy_mode=${choices.proxyMode}
`,
    ...(choices.proxyMode !== 'none' && { 'kube-proxy.conf': kubeconfig(access['kube-proxy']) }),
    'coredns.conf': kubeconfig(access.coredns),
    Corefile: corefile(layout, choices),
    'add-ons.json': JSON.stringify({ ...access['kube-teardown-add-ons'], podRanges } satisfies AddOnSettings),
  };
}

/** In a sealed cluster every other name does not exist. A failure would end some resolvers' search of their domains. */
function corefile({ nodes, domain }: Layout, { allowEgress }: Choices): string {
  const server = (zones: string[], plugin: string) => `${zones.map((zone) => `${zone}:${DNS_PORT}`).join(' ')} {
  bind ${nodes[0]!.address}
  errors
  ${plugin}
}
`;
  const block = (head: string, lines: string[]) => `${head} {\n${lines.map((line) => `    ${line}\n`).join('')}  }`;
  const cluster = block('kubernetes', [`kubeconfig ${SERVICES_HOME}/coredns.conf ${CONTEXT}`, 'pods insecure']);
  const hosts = nodes.map(({ address, name }) => `${address} ${name}`);
  return [
    server([domain, 'in-addr.arpa'], cluster),
    server(
      nodes.map(({ name }) => name),
      block('hosts /dev/null', hosts),
    ),
    server(['.'], allowEgress ? 'forward . /etc/resolv.conf' : block('template ANY ANY', ['rcode NXDOMAIN'])),
  ].join('');
}

const kubeconfig = ({ server, ca, token }: Access): string =>
  JSON.stringify({
    apiVersion: 'v1',
    kind: 'Config',
    clusters: [{ name: CONTEXT, cluster: { server, 'certificate-authority-data': btoa(ca) } }],
    users: [{ name: CONTEXT, user: { token } }],
    contexts: [{ name: CONTEXT, context: { cluster: CONTEXT, user: CONTEXT } }],
    'current-context': CONTEXT,
  });
