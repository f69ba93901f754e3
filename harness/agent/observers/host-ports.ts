// The rules that still forward a port of the node to a pod that has no sandbox. Listing rules takes three programs,
// so it is done only for a pod that asked for a host port, once its last sandbox has been removed.
import { execFile } from 'node:child_process';
import type { Runtime } from '../runtimes/runtime.ts';

/** The portmap plugin and CRI-O each use iptables or nftables. */
const LISTERS = [['iptables-save'], ['ip6tables-save'], ['nft', 'list', 'ruleset']] as const;
const LIMITS = { timeout: 10_000, maxBuffer: 64 << 20 };
const AGAIN_MS = 10_000;
/** As iptables writes a rule, as nft does, and as it writes an element of CRI-O's map. */
const PORT = /dports? (?:\{ )?(\d+)|(?:tcp|udp|sctp) \. (\d+)/g;

interface Watched {
  sandboxes: Set<string>;
  ports: string[];
  listedAt: number;
}

export function hostPortRules(runtime: Runtime, list = listRules, now = () => performance.now()) {
  const pods = new Map<string, Watched>();

  async function look(due: [string, Watched][]) {
    for (const [, watched] of due) watched.listedAt = now();
    const rules = (await list()).split('\n');
    for (const [pod, watched] of due) {
      const marks = [pod, ...[...watched.sandboxes].flatMap((id) => [id, runtime.ruleMark?.(id) ?? id])];
      const own = rules.flatMap((rule) => (marks.some((mark) => rule.includes(mark)) ? portsIn(rule) : []));
      watched.ports = [...new Set(own)];
      // It may have been given another sandbox meanwhile.
      if (own.length === 0 && pods.get(pod) === watched) pods.delete(pod);
    }
  }

  return {
    watch: (pod: string) =>
      void pods.set(pod, { sandboxes: pods.get(pod)?.sandboxes ?? new Set(), ports: [], listedAt: -Infinity }),
    noteSandbox: (pod: string, id: string) => void pods.get(pod)?.sandboxes.add(id),
    /** By the last listing, as `uid/port`. */
    left(hasSandbox: (pod: string) => boolean): { pod: string; id: string }[] {
      const ended = [...pods].filter(([pod]) => !hasSandbox(pod));
      if (ended.some(([, { listedAt }]) => now() - listedAt >= AGAIN_MS)) void look(ended);
      return ended.flatMap(([pod, { ports }]) => ports.map((port) => ({ pod, id: `${pod}/${port}` })));
    },
  };
}

const portsIn = (rule: string): string[] => [...rule.matchAll(PORT)].map(([, port, inMap]) => (port ?? inMap)!);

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
