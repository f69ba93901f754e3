// Brings a cluster back to where the soak can go on: after a known bug, a fault that went wrong, or a killed harness.
import { messageOf } from '../../../errors.ts';
import { healFault } from '../../scenario/faults/inject.ts';
import type { FaultRecord } from '../../scenario/faults/remedies.ts';
import { restoreNode } from '../../scenario/faults/restore.ts';
import { removeLeftovers } from '../../session/leftovers.ts';
import { Scope } from '../../scenario/running-script.ts';
import { liveContainers } from '../../../judging/world/queries.ts';
import type { PodState, VolumeState } from '../../../judging/world/state.ts';
import { RUN, type Shift } from './running-soak.ts';

const WWN = /^kubernetes\.io\/fc\/\[(\w+)\]/;

/** Runs the work in a scope of its own, which leaves nothing behind in memory. */
export async function inScope(
  { stage, signal }: Shift,
  { mayDisturb }: { mayDisturb: boolean },
  work: (scope: Scope) => Promise<unknown>,
): Promise<void> {
  const { workers } = stage.cluster;
  const scope = new Scope(stage, { run: RUN, workers, disturbs: mayDisturb ? workers : [], signal, catchAll: true });
  try {
    await work(scope);
  } finally {
    await scope.healAll();
    scope.close();
  }
}

/** Heals each fault that the history shows as standing, last first. */
export function healOutstanding(shift: Shift): Promise<void> {
  return inScope(shift, { mayDisturb: true }, async (scope) => {
    await scope.stage.recording.caughtUp();
    for (const { t: _, ...fault } of [...scope.world.faults.values()].reverse()) {
      shift.note(`Healing: ${fault.detail}`);
      await healFault(scope, fault as FaultRecord);
    }
    await scope.stage.recording.caughtUp();
  });
}

/** Waits until the nodes have let go of these, and restores each node that the judge has found to be keeping some. */
export async function restoreNodes(shift: Shift, pods: PodState[], volumes: VolumeState[]): Promise<void> {
  for (const node of shift.stage.cluster.workers) {
    const restore = (scope: Scope) => restoreNode(scope, node, pods, volumes);
    // Without leave to disturb the node this only waits, which needs no turn.
    await inScope(shift, { mayDisturb: false }, restore);
    const isDirty =
      volumes.some(({ placements }) => placements.get(node.name)?.mounts.size) ||
      pods.some((pod) => pod.node?.name === node.name && liveContainers(pod).length > 0);
    if (!isDirty) continue;
    shift.note(`Restoring ${node.name}`);
    await shift.inTurn(() => inScope(shift, { mayDisturb: true }, restore));
  }
}

/** Removes what an earlier process was working on. It comes before new work, to which that process's disks look free. */
export async function clearEarlierWork(shift: Shift): Promise<void> {
  const { journal, recording, cluster } = shift.stage;
  const volumes = [...journal.world.volumes.values()];
  const pods = [...journal.world.pods.values()].filter(({ record }) => record && record.namespace !== 'kube-system');
  try {
    await inScope(shift, { mayDisturb: false }, removeLeftovers);
    await restoreNodes(shift, pods, volumes);
  } catch (error) {
    shift.signal.throwIfAborted();
    shift.note(`Some earlier work could not be removed: ${messageOf(error)}`);
  }
  const wwns = volumes.flatMap(({ record }) => WWN.exec(record?.uniqueName ?? '')?.[1] ?? []);
  for (const { name } of cluster.workers)
    await Promise.allSettled(wwns.map((wwn) => recording.agent(name).withdrawDisk({ wwn })));
}
