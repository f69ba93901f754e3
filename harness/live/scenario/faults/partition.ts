import pRetry from 'p-retry';
import type { ClusterNode } from '../../cluster/types.ts';
import type { RunningScript } from '../script/running-script.ts';
import { lasting, unlessHealed } from './definition.ts';

const TABLE = 'inet kube-teardown-partition';
const NFT_RULES = `table ${TABLE} {
  chain in { type filter hook prerouting priority -300; iifname "eth0" drop; }
  chain out { type filter hook postrouting priority 300; oifname "eth0" drop; }
}`;
const IPTABLES_RULES = ['PREROUTING -i eth0 -j DROP', 'POSTROUTING -o eth0 -j DROP'];
const PROBE = 'timeout 4 kubectl --kubeconfig=/etc/kubernetes/kubelet.conf --request-timeout=2s get --raw=/healthz';

export const partition = lasting({
  summary: 'Drops every packet to and from a node. Its agent goes on recording.',
  recordedAs: 'partition',
  reach: 'node',
  outage: true,
  parameters: ['node'],
  plan: (script, node: ClusterNode) => ({
    node,
    partitions: true,
    detail: `cut ${node.name} off`,
    act: () => script.exec(node, withEitherTool(`echo '${NFT_RULES}' | nft -f -`, '--insert')),
    async confirm() {
      if (await reachesApi(script, node.name)) throw new Error('it still reaches the API server');
    },
  }),
  async heal(script, { node }) {
    const reconnect = withEitherTool(`nft delete table ${TABLE}`, '--delete');
    await script.exec({ name: node }, reconnect).catch(unlessHealed(/No such file|matching rule/));
    const reconnected = async () => {
      if (!(await reachesApi(script, node))) throw new Error(`${node} still cannot reach the API server`);
    };
    await pRetry(reconnected, { retries: 20, maxTimeout: 1000, signal: script.observed.broken });
  },
});

/** The official images before 1.30 have iptables but no nft. */
function withEitherTool(nft: string, action: string): string[] {
  const iptables = IPTABLES_RULES.map((rule) => `iptables --wait --table mangle ${action} ${rule}`).join(' && ');
  return ['sh', '-c', `if command -v nft >/dev/null; then ${nft}; else ${iptables}; fi`];
}

const reachesApi = async ({ observed }: RunningScript, node: string): Promise<boolean> =>
  (await observed.recording.agent(node).run({ argv: PROBE.split(' ') })).exitCode === 0;
