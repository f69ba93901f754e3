// Cleans up after a violation that Kubernetes will not recover from, so that nobody else is judged on a dirty node.
import { KUBELET_ROOT } from '../../../agent/paths.ts';
import type { ClusterNode } from '../../cluster/types.ts';
import { LONG_PATIENCE, type RunningScript } from '../running-script.ts';
import { liveContainers } from '../../../judging/world/queries.ts';
import type { PodState, VolumeState } from '../../../judging/world/state.ts';
import { inject } from './inject.ts';

/**
 * Waits until the node has let go of these deleted pods and their volumes, or the judge has found against them, and
 * removes by hand what is left of the latter. So it never hides a violation: it acts only on what has been reported.
 */
export async function restoreNode(
  script: RunningScript,
  node: ClusterNode,
  pods: PodState[],
  volumes: VolumeState[],
): Promise<void> {
  const { recorder } = script.observed;
  const leftovers = () => ({
    containers: pods.flatMap(liveContainers).filter((container) => container.node.name === node.name),
    mounts: volumes.flatMap(({ placements }) => [...(placements.get(node.name)?.mounts ?? [])]),
  });
  const { containers, mounts } = await script.until(
    `${node.name} has let go of the pods and volumes`,
    () => {
      const left = leftovers();
      const objects = [...left.containers.map(({ pod }) => pod), ...left.mounts.map(({ volume }) => volume)];
      return objects.every((object) => recorder.breached(object)) && !isContested(script, pods, volumes) && left;
    },
    LONG_PATIENCE,
  );
  // Others use a shared worker, and their kubelet must not be restarted under them.
  if (containers.length + mounts.length === 0 || !script.disturbs.includes(node)) return;

  const detail = `restore ${node.name}: remove ${containers.length} containers and ${mounts.length} mounts by hand`;
  const agent = script.observed.recording.agent(node.name);
  const fault = await inject(script, { name: 'restore', node, daemons: ['kubelet'], detail }, async () => {
    await script.exec(node, ['systemctl', 'stop', 'kubelet']);
    await script.observed.recording.caughtUp();
    const left = leftovers();
    for (const { pid } of left.containers) await agent.run({ argv: ['kill', '-KILL', String(pid)] });
    for (const { path } of left.mounts.toSorted((a, b) => b.since - a.since)) await script.exec(node, ['umount', path]);
    for (const { of } of left.mounts) {
      if (of)
        await script.exec(node, [
          'rm',
          '-rf',
          '--one-file-system',
          `${KUBELET_ROOT}/pods/${of.pod}/volumes/kubernetes.io~csi/${of.volume}`,
        ]);
    }
    await script.until(`${node.name} is clean`, () => Object.values(leftovers()).every(({ length }) => length === 0));
  });
  await fault.heal();
}

/** The judge has seen a contradiction about one of these, and is waiting to see whether it lasts. */
export const isContested = ({ observed }: RunningScript, pods: PodState[], volumes: VolumeState[]): boolean =>
  observed.recorder.judge
    .open()
    .some(
      ({ contradiction, subject }) =>
        contradiction &&
        (subject.pods?.some((pod) => pods.includes(pod)) || subject.volumes?.some((each) => volumes.includes(each))),
    );
