// The rules of iptables and nftables that still name a pod that has no sandbox. Listing rules takes three programs, so
// one listing serves all the pods that have ended, and a pod is forgotten as soon as one shows nothing of it.
import { execFile } from 'node:child_process';
import { shortId } from '../../history/short-id.ts';
import type { Runtime } from '../runtimes/runtime.ts';

const LISTERS = [['iptables-save'], ['ip6tables-save'], ['nft', 'list', 'ruleset']] as const;
const LIMITS = { timeout: 10_000, maxBuffer: 64 << 20 };
const AGAIN_MS = 15_000;
/** Kept in memory: a pod's latest sandboxes, its first rules, and the first pods to have left any. */
export const MOST = { sandboxes: 64, rules: 16, pods: 256 };
/** A static pod may choose its own uid, and a short one could be in anyone's rule. */
const SHORTEST_UID = 13;
/** As iptables writes a rule, as nft does, and as it writes an element of CRI-O's map. */
const PORT = /dports? (?:\{ )?(\d+)|(?:tcp|udp|sctp) \. (\d+)/;
/** Its rules name Services, which may be named after a pod's uid. The two exceptions are a runtime's, for host ports. */
const KUBE_PROXY = { table: 'kube-proxy', chain: /^KUBE-(?!HOSTPORTS$|HP-)/ };

interface Watched {
  sandboxes: Set<string>;
  /** As `chain` or `chain:port`. */
  rules: string[];
}

export function firewallRules(runtime: Runtime, list = listRules, now = () => performance.now()) {
  const pods = new Map<string, Watched>();
  let listedAt = -Infinity;

  async function look(ended: [string, Watched][]) {
    listedAt = now();
    const rules = rulesIn(await list());
    let leaking = 0;
    for (const [pod, watched] of ended) {
      // It may have been given another sandbox meanwhile.
      if (pods.get(pod) !== watched) continue;
      const marks = marksOf(pod, watched);
      const own = rules.filter(({ text }) => marks.some((mark) => text.includes(mark)));
      watched.rules = [...new Set(own.map(placeOf))].slice(0, MOST.rules);
      if (own.length === 0 || ++leaking > MOST.pods) pods.delete(pod);
    }
  }

  /** A sandbox's id may have been cut short to fit a comment. */
  const marksOf = (pod: string, { sandboxes }: Watched): string[] => [
    ...(pod.length < SHORTEST_UID ? [] : [pod]),
    ...[...sandboxes].flatMap((id) => [shortId(id), ...(runtime.ruleMark ? [runtime.ruleMark(id)] : [])]),
  ];

  return {
    noteSandbox(pod: string, id: string) {
      const known = pods.get(pod)?.sandboxes;
      if (known?.has(id)) return;
      // Until it has a bundle, its owner is a guess.
      for (const { sandboxes } of pods.values()) sandboxes.delete(id);
      pods.set(pod, { sandboxes: new Set([...(known ?? []), id].slice(-MOST.sandboxes)), rules: [] });
    },
    /**
     * By the last listing, as `uid/chain` or `uid/chain:port`. Listings begin when a pod's folder goes, as a run may end
     * the moment that its sandbox does.
     */
    left(hasSandbox: (pod: string) => boolean, hasFolder = hasSandbox): { pod: string; id: string }[] {
      const ended = [...pods].filter(([pod]) => !hasSandbox(pod) || !hasFolder(pod));
      if (ended.length > 0 && now() - listedAt >= AGAIN_MS) void look(ended);
      return ended
        .filter(([pod]) => !hasSandbox(pod))
        .flatMap(([pod, { rules }]) => rules.map((rule) => ({ pod, id: `${pod}/${rule}` })));
    },
  };
}

interface Rule {
  /** For an element, its map or set. */
  chain: string;
  text: string;
}

/** All but kube-proxy's. A rule of iptables names its chain, and one of nft comes below the names of its table and chain. */
function rulesIn(listing: string): Rule[] {
  const rules: Rule[] = [];
  let [table, block] = ['', ''];
  for (const text of listing.split('\n')) {
    const [, kind, name = ''] = /^\t?(table|chain|map|set) (?:\w+ )?(\S+) \{/.exec(text) ?? [];
    if (kind === 'table') [table, block] = [name, ''];
    else if (kind) block = name;
    const isOfNft = text.startsWith('\t\t') && table !== KUBE_PROXY.table;
    const chain = isOfNft ? block : /^-A (\S+)/.exec(text)?.[1];
    if (chain && !KUBE_PROXY.chain.test(chain)) rules.push({ chain, text });
  }
  return rules;
}

function placeOf({ chain, text }: Rule): string {
  const [, inRule, inMap] = PORT.exec(text) ?? [];
  const port = inRule ?? inMap;
  return port ? `${chain}:${port}` : chain;
}

/** A program that is missing or fails shows no rule, which convicts nobody. */
async function listRules(): Promise<string> {
  const outputs = await Promise.allSettled(
    LISTERS.map(
      ([program, ...words]) =>
        new Promise<string>((resolve) => void execFile(program, words, LIMITS, (_error, output) => resolve(output))),
    ),
  );
  return outputs.map((each) => (each.status === 'fulfilled' ? each.value : '')).join('\n');
}
