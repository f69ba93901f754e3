// The life of a workload, which an undisturbed run and a cell have in common.
import type { ClusterNode } from '../../cluster/types.ts';
import type { Workload } from '../../../judging/grid/workloads.ts';
import type { ScenarioContext } from '../../scenario/scenario.ts';
import type { Capability } from '../../scenario/script/capabilities.ts';
import type { Pod } from '../../scenario/workloads/pod.ts';
import type { Volume } from '../../scenario/storage/volume.ts';

/** Fixed, so that a rule can be armed before its pod exists. */
export const writerName = (index: number): string => `writer-${index + 1}`;

export const needsOf = ({ block, pods }: Workload): Capability[] => [
  ...(block ? (['block'] as const) : []),
  ...(pods > 1 ? (['multipods'] as const) : []),
];

export async function createWriters(
  { pods }: ScenarioContext,
  { pods: count, shape }: Workload,
  on: ClusterNode,
  volume: Volume,
): Promise<Pod[]> {
  const writers: Pod[] = [];
  while (writers.length < count) {
    await writers.at(-1)?.running();
    writers.push(await pods.create({ ...shape, name: writerName(writers.length), on, volume }));
  }
  return writers;
}

/** One after another, so that the calls for them come in one order. */
export async function deleteInTurn(writers: Pod[]): Promise<void> {
  for (const writer of writers) {
    if (writer.state.deletions.length === 0) await writer.delete();
    await writer.settled();
  }
}
