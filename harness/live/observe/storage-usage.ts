// Asks the kubelets of pods that limit their storage what those use. It is the same summary that they evict by.
import { json } from 'node:stream/consumers';
import { z } from 'zod';
import type { Event, Untimed } from '../../history/events.ts';
import type { PodRecord } from '../../history/records.ts';
import { EVICTION_CHECK } from '../../judging/kubernetes/timers.ts';
import type { ApiConnection } from '../cluster/api.ts';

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

/** Gives a listener for the history's events. */
export function storageUsageReader(api: ApiConnection, emit: (event: Untimed) => void, ending: AbortSignal) {
  const limited = new Map<string, PodRecord>();
  let askedAt = -Infinity;

  async function ask(node: string) {
    const path = `/api/v1/nodes/${encodeURIComponent(node)}/proxy/stats/summary`;
    const answer = await json(await api.get(path, AbortSignal.any([ending, AbortSignal.timeout(EVICTION_CHECK)])));
    for (const excess of excessesIn(answer, limited)) emit({ kind: 'over-limit', node, ...excess });
  }

  return (event: Event): void => {
    if (event.kind === 'pod') {
      const { uid, limitsStorage, phase } = event.pod;
      if (limitsStorage && phase === 'Running' && !event.gone) limited.set(uid, event.pod);
      else limited.delete(uid);
    }
    if (event.kind !== 'tick' || limited.size === 0 || event.t - askedAt < EVICTION_CHECK) return;
    askedAt = event.t;
    // Only an excess that is seen again and again is judged, so a kubelet that does not answer is blamed for nothing.
    for (const node of new Set([...limited.values()].flatMap((pod) => pod.node ?? []))) ask(node).catch(() => {});
  };
}

export function excessesIn(answer: unknown, limited: Map<string, PodRecord>) {
  const { node, pods } = summary.parse(answer);
  // A writable layer on a disk of its own does not count.
  const sharesDisk = node.fs.capacityBytes === node.runtime.imageFs.capacityBytes;
  return (pods ?? []).flatMap(({ podRef: { uid: pod }, containers, volume: volumes, 'ephemeral-storage': whole }) => {
    const record = limited.get(pod);
    if (!record) return [];
    const limitOf = (name: string) => record.containers.find((each) => each.name === name)?.storageLimit ?? Infinity;
    return [
      ...(containers ?? []).map(({ name, rootfs, logs }) => ({
        container: name,
        usedBytes: logs.usedBytes + (sharesDisk ? rootfs.usedBytes : 0),
        limitBytes: limitOf(name),
      })),
      ...volumes.map(({ name, usedBytes }) => ({
        volume: name,
        usedBytes,
        limitBytes: record.sizeLimits?.[name] ?? Infinity,
      })),
      { usedBytes: whole.usedBytes, limitBytes: record.containers.reduce((sum, { name }) => sum + limitOf(name), 0) },
    ]
      .filter(({ usedBytes, limitBytes }) => usedBytes > limitBytes)
      .slice(0, 1)
      .map((excess) => ({ pod, ...excess }));
  });
}
