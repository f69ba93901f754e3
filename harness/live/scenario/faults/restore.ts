// Cleans up after a violation that Kubernetes will not recover from, so that nobody else is judged on a dirty node.
import { KUBELET_ROOT } from '../../../agent/paths.ts';
import type { ClusterNode } from '../../cluster/types.ts';
import { LONG_PATIENCE, type RunningScript } from '../script/running-script.ts';
import { holdingsOf, liveContainers, mountsOf } from '../../../judging/world/queries.ts';
import type { PodState, VolumeState } from '../../../judging/world/state.ts';
import { startDaemons } from './daemons.ts';
import { momentary } from './definition.ts';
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
  const isSettled = () => {
    const { containers, mounts } = leftOn(node, pods, volumes);
    const objects = [...containers.map(({ pod }) => pod), ...mounts.map(({ volume }) => volume)];
    const isReported = objects.every((object) => script.observed.recorder.breached(object));
    return isReported && !isContested(script, pods, volumes) && objects;
  };
  const left = await script.until(`${node.name} has let go of the pods and volumes`, isSettled, LONG_PATIENCE);
  // Others use a shared worker, and their kubelet must not be restarted under them.
  if (left.length + leakedFolders(script, node, pods).length > 0 && script.disturbs.includes(node))
    await inject(script, restore, node, pods, volumes);
}

export const restore = momentary({
  summary:
    'Removes by hand, with the kubelet stopped, the containers, mounts and folders that a violation has left on a node.',
  recordedAs: 'restore',
  reach: 'node',
  parameters: ['node', 'pods', 'volumes'],
  plan(script, node: ClusterNode, pods: PodState[], volumes: VolumeState[]) {
    const { recording } = script.observed;
    const left = () => leftOn(node, pods, volumes);
    return {
      node,
      daemons: ['kubelet'],
      detail: `restore ${node.name}: remove ${left().containers.length} containers and ${left().mounts.length} mounts by hand`,
      async act() {
        await script.exec(node, ['systemctl', 'stop', 'kubelet']);
        await recording.caughtUp();
        const { containers, mounts } = left();
        for (const { pid } of containers) await recording.agent(node.name).run({ argv: ['kill', '-KILL', `${pid}`] });
        for (const { path } of mounts.toSorted((a, b) => b.since - a.since)) await script.exec(node, ['umount', path]);
        for (const { pod, volume } of mounts.flatMap(({ of }) => of ?? [])) {
          const folder = `${KUBELET_ROOT}/pods/${pod}/volumes/kubernetes.io~csi/${volume}`;
          await script.exec(node, ['rm', '-rf', '--one-file-system', folder]);
        }
        for (const folder of leakedFolders(script, node, pods))
          await script.exec(node, ['rm', '-rf', '--one-file-system', folder]);
      },
      confirm: () => script.until(`${node.name} is clean`, () => Object.values(left()).flat().length === 0),
    };
  },
  heal: startDaemons,
});

const leftOn = ({ name }: ClusterNode, pods: PodState[], volumes: VolumeState[]) => ({
  containers: pods.flatMap(liveContainers).filter(({ node }) => node.name === name),
  mounts: volumes.flatMap(({ placements }) => [...(placements.get(name)?.mounts ?? [])]),
});

/** The kubelet logs only the first folder that it cannot remove, so one that stayed would hide the cause of the next. */
const leakedFolders = ({ observed }: RunningScript, { name }: ClusterNode, pods: PodState[]): string[] =>
  pods
    .filter((pod) => pod.node?.name === name && mountsOf(pod).length === 0)
    .filter((pod) => observed.recorder.breached(pod, 'nothing-outlives-pod', 'pod'))
    .filter((pod) => holdingsOf(pod).some(({ what }) => what === 'folder'))
    .map(({ uid }) => `${KUBELET_ROOT}/pods/${uid}`);

/** The judge has seen a contradiction about one of these, and is waiting to see whether it lasts. */
export const isContested = ({ observed }: RunningScript, pods: PodState[], volumes: VolumeState[]): boolean =>
  observed.recorder.judge
    .open()
    .some(
      ({ contradiction, subject }) =>
        contradiction &&
        (subject.pods?.some((pod) => pods.includes(pod)) || subject.volumes?.some((each) => volumes.includes(each))),
    );
