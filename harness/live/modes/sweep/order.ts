import { createHash } from 'node:crypto';
import { parseCell } from '../../../judging/grid/cell.ts';
import { randomFor } from '../random.ts';

/** Shuffled by the seed, and then dealt from each workload in turn, so that a short budget reaches them all. */
export function inSeededOrder(ids: string[], seed: number): string[] {
  const dealt = new Map<string, number>();
  return randomFor(seed, 'sweep')
    .shuffled(ids.toSorted())
    .map((id) => {
      const { workload, successor } = parseCell(id);
      const round = dealt.get(workload + successor) ?? 0;
      dealt.set(workload + successor, round + 1);
      return { id, round };
    })
    .sort((a, b) => a.round - b.round)
    .map(({ id }) => id);
}

/** By the id alone, so shards never overlap, even if their seeds or their recorded steps differ. */
export const isInShard = (id: string, shard: { index: number; count: number } | undefined): boolean =>
  !shard || createHash('sha256').update(id).digest().readUInt32BE() % shard.count === shard.index - 1;
