// The commands that cut a node off and reconnect it. The official images before 1.30 have iptables but no nft.
const TABLE = 'inet kube-teardown-partition';

const NFT_RULES = `table ${TABLE} {
  chain in { type filter hook prerouting priority -300; iifname "eth0" drop; }
  chain out { type filter hook postrouting priority 300; oifname "eth0" drop; }
}`;
const IPTABLES_RULES = ['PREROUTING -i eth0 -j DROP', 'POSTROUTING -o eth0 -j DROP'];

export const CUT_OFF = withEitherTool(`echo '${NFT_RULES}' | nft -f -`, '--insert');
export const RECONNECT = withEitherTool(`nft delete table ${TABLE}`, '--delete');
/** What each tool answers to `RECONNECT` in a node that is not cut off. */
export const NOT_CUT_OFF = /No such file|matching rule/;

function withEitherTool(nft: string, action: string): string[] {
  const iptables = IPTABLES_RULES.map((rule) => `iptables --wait --table mangle ${action} ${rule}`).join(' && ');
  return ['sh', '-c', `if command -v nft >/dev/null; then ${nft}; else ${iptables}; fi`];
}
