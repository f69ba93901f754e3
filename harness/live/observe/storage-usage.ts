// Asks the kubelets of pods that limit their storage what those use. It is the same summary that they evict by.
// Where that shows no excess, the node's disk is measured too.
import { z } from 'zod';
import type { AgentClient } from '../../agent/protocol.ts';
import type { Event, Untimed } from '../../history/events.ts';
import type { PodRecord } from '../../history/records.ts';
import { partsOnNode, type Part } from './storage-on-node.ts';
import type { SummaryUser } from './summary.ts';

/** Two ways of counting differ by the blocks of a few folders. */
const SLACK_BYTES = 128 * 1024;

const files = z.object({ usedBytes: z.number().default(0), capacityBytes: z.number().optional() }).prefault({});
const summary = z.object({
  node: z.object({ fs: files, runtime: z.object({ imageFs: files }).prefault({}) }),
  pods: z
    .array(
      z.object({
        podRef: z.object({ uid: z.string() }),
        containers: z.array(z.object({ name: z.string(), rootfs: files, logs: files })).nullish(),
        volume: z.array(z.object({ name: z.string(), usedBytes: z.number().default(0) })).default([]),
        'ephemeral-storage': files,
      }),
    )
    .nullish(),
});

export function storageUsage(emit: (event: Untimed) => void, agentOf: (node: string) => AgentClient): SummaryUser {
  const limited = new Map<string, PodRecord>();
  const live = new Map<string, { pod: string; name: string; pid: number }>();

  async function read(node: string, answer: unknown) {
    const excesses = excessesIn(answer, limited);
    for (const excess of excesses) emit({ kind: 'over-limit', node, ...excess });
    for (const record of limited.values()) {
      if (record.node !== node || record.mirrorOf || excesses.some(({ pod }) => pod === record.uid)) continue;
      const containers = [...live.values()].filter(({ pod }) => pod === record.uid);
      const excess = excessOnDisk(record, await partsOnNode(agentOf(node), record, containers));
      if (excess) emit({ kind: 'over-limit', node, ...excess });
    }
  }

  function hear(event: Event): void {
    if (event.kind === 'pod') {
      const { uid, limitsStorage, phase } = event.pod;
      if (limitsStorage && phase === 'Running' && !event.gone) limited.set(uid, event.pod);
      else limited.delete(uid);
      // A container that went down with its node is never reported gone.
      if (event.gone) for (const { name } of event.pod.containers) live.delete(`${uid}/${name}`);
    }
    if (event.kind === 'container' && event.name !== undefined) {
      const key = `${event.pod}/${event.name}`;
      if (!event.gone) live.set(key, { pod: event.pod, name: event.name, pid: event.pid });
      else live.delete(key);
    }
  }

  const nodes = () => new Set([...limited.values()].flatMap((pod) => pod.node ?? []));
  return { hear, wants: () => [...nodes()].map((node) => ({ node, read: (answer) => read(node, answer) })) };
}

export function excessesIn(answer: unknown, limited: Map<string, PodRecord>) {
  const { node, pods } = summary.parse(answer);
  // A writable layer on a disk of its own does not count.
  const sharesDisk = node.fs.capacityBytes === node.runtime.imageFs.capacityBytes;
  return (pods ?? []).flatMap(({ podRef: { uid: pod }, containers, volume: volumes, 'ephemeral-storage': whole }) => {
    const record = limited.get(pod);
    if (!record) return [];
    const uses = [
      ...(containers ?? []).map(({ name, rootfs, logs }) => ({
        container: name,
        usedBytes: logs.usedBytes + (sharesDisk ? rootfs.usedBytes : 0),
      })),
      ...volumes.map(({ name, usedBytes }) => ({ volume: name, usedBytes })),
      { usedBytes: whole.usedBytes },
    ];
    return firstExcess(record, uses) ?? [];
  });
}

export function excessOnDisk(record: PodRecord, all: Part[]) {
  const among = (onDisk: 'logs-and-hosts' | 'all', parts: Part[]) => {
    const total = (counts: (part: Part) => boolean) => parts.filter(counts).reduce((sum, { bytes }) => sum + bytes, 0);
    const uses = [
      ...record.containers.map(({ name }) => ({
        container: name,
        usedBytes: total((part) => part.name === name && part.what !== 'volume'),
      })),
      ...parts.flatMap(({ what, name, bytes }) => (what === 'volume' ? { volume: name, usedBytes: bytes } : [])),
      { usedBytes: total(() => true) },
    ];
    const excess = firstExcess(record, uses, SLACK_BYTES);
    return excess && { ...excess, onDisk };
  };
  const logsAndHosts = all.filter(({ what }) => what === 'logs' || what === 'hosts');
  return among('logs-and-hosts', logsAndHosts) ?? among('all', all);
}

function firstExcess(
  { uid: pod, containers, sizeLimits }: PodRecord,
  uses: { container?: string; volume?: string; usedBytes: number }[],
  slackBytes = 0,
) {
  const limitOf = (name: string) => containers.find((each) => each.name === name)?.storageLimit ?? Infinity;
  const whole = containers.reduce((sum, { name }) => sum + limitOf(name), 0);
  return uses
    .map((use) => {
      const { container, volume } = use;
      const limitBytes = container ? limitOf(container) : volume ? (sizeLimits?.[volume] ?? Infinity) : whole;
      return { pod, ...use, limitBytes };
    })
    .find(({ usedBytes, limitBytes }) => usedBytes > limitBytes + slackBytes);
}
