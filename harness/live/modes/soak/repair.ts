// Brings a cluster back to where the soak can go on: after a known bug, a fault that went wrong, or a killed harness.
import { isNamedById } from '../../../agent/observers/runtime-files.ts';
import { messageOf } from '../../../errors.ts';
import { healFault } from '../../scenario/faults/by-name.ts';
import type { FaultRecord } from '../../scenario/faults/definition.ts';
import { restoreNode } from '../../scenario/faults/restore.ts';
import { removeLeftovers } from '../../session/leftovers.ts';
import { RunningScript } from '../../scenario/script/running-script.ts';
import { isApiAway } from '../../scenario/script/send.ts';
import { liveContainers } from '../../../judging/world/queries.ts';
import type { PodState, VolumeState } from '../../../judging/world/state.ts';
import type { Subject } from '../../../judging/world/subject.ts';
import type { Sources } from './evidence.ts';
import { RUN, type RunningSoak } from './running-soak.ts';

const WWN = /^kubernetes\.io\/fc\/\[(\w+)\]/;

/** Runs the work as a script of its own, which leaves nothing behind in memory. */
export async function asScript(
  { observed, signal }: RunningSoak,
  { mayDisturb }: { mayDisturb: boolean },
  work: (script: RunningScript) => Promise<unknown>,
): Promise<void> {
  const { workers } = observed.cluster;
  const script = new RunningScript(observed, {
    run: RUN,
    workers,
    disturbs: mayDisturb ? workers : [],
    signal,
    catchAll: true,
  });
  try {
    await work(script);
  } finally {
    await script.healAll();
    script.close();
  }
}

/** Heals each fault that the history shows as standing. Some cannot be seen to heal without the API server. */
export async function healOutstanding(soak: RunningSoak): Promise<void> {
  const { recorder, waits } = soak.observed;
  for (;;) {
    await waits.until(() => !isApiAway(recorder.world), Infinity, soak.signal);
    const began = recorder.world.now;
    try {
      return await healLastFirst(soak);
    } catch (error) {
      if (recorder.world.conditions.until('observer-blind') <= began) throw error;
    }
  }
}

function healLastFirst(soak: RunningSoak): Promise<void> {
  return asScript(soak, { mayDisturb: true }, async (script) => {
    await script.observed.recording.caughtUp();
    for (const { t: _, ...fault } of [...script.world.faults.values()].reverse()) {
      soak.note(`Healing: ${fault.detail}`);
      await healFault(script, fault as FaultRecord);
    }
    await script.observed.recording.caughtUp();
  });
}

/** Waits until the nodes have let go of these, and restores each node that the judge has found to be keeping some. */
export async function restoreNodes(soak: RunningSoak, pods: PodState[], volumes: VolumeState[]): Promise<void> {
  for (const node of soak.observed.cluster.workers) {
    const restore = (script: RunningScript) => restoreNode(script, node, pods, volumes);
    // Without leave to disturb the node this only waits, which needs no turn.
    await asScript(soak, { mayDisturb: false }, restore);
    const isDirty =
      volumes.some(({ placements }) => placements.get(node.name)?.mounts.size) ||
      pods.some((pod) => pod.node?.name === node.name && liveContainers(pod).length > 0);
    if (!isDirty) continue;
    soak.note(`Restoring ${node.name}`);
    await soak.inTurn(() => asScript(soak, { mayDisturb: true }, restore));
  }
}

/** Nothing else would remove a shim or a pod's files, and days of them would take the host's memory. */
export async function removeLeak({ holding, nodes: [node] = [] }: Subject, agent: Sources['agent']): Promise<void> {
  if (!holding || !node) return;
  // A shim's command line has its container's id.
  if (holding.what === 'shim') await agent(node.name).run({ argv: ['pkill', '-KILL', '--full', holding.id] });
  if (holding.what !== 'file') return;
  // One finding stands for all of a pod's files. A writable layer is the runtime's own to account for.
  const paths = [...node.holdings.values()].flatMap(({ what, pod, id }) =>
    what === 'file' && pod === holding.pod && isNamedById(id) ? id : [],
  );
  if (paths.length > 0) await agent(node.name).run({ argv: ['rm', '-rf', '--one-file-system', '--', ...paths] });
}

/** Removes what an earlier process was working on. It comes before new work, to which that process's disks look free. */
export async function clearEarlierWork(soak: RunningSoak): Promise<void> {
  const { recorder, recording, cluster } = soak.observed;
  const volumes = [...recorder.world.volumes.values()];
  const pods = [...recorder.world.pods.values()].filter(({ record }) => record && record.namespace !== 'kube-system');
  try {
    await asScript(soak, { mayDisturb: false }, removeLeftovers);
    await restoreNodes(soak, pods, volumes);
  } catch (error) {
    soak.signal.throwIfAborted();
    soak.note(`Some earlier work could not be removed: ${messageOf(error)}`);
  }
  const wwns = volumes.flatMap(({ record }) => WWN.exec(record?.uniqueName ?? '')?.[1] ?? []);
  for (const { name } of cluster.workers)
    await Promise.allSettled(wwns.map((wwn) => recording.agent(name).withdrawDisk({ wwn })));
}
