// What was written to a persistent volume is still there for the next pod. Cleaning up through a mount would lose it.
// https://kubernetes.io/docs/concepts/storage/volumes/
//
// A ledger's first line names the first pod to write, for as long as the file lasts. Of any other volume's files nothing
// is read, but Go's RemoveAll empties a mount point before it fails to remove it, and the kubelet logs that failure.
import { writersOf } from '../world/apply-mounts.ts';
import { podName, volumesOf } from '../world/queries.ts';
import type { MountState, VolumeState } from '../world/state.ts';
import type { World } from '../world/world.ts';
import type { Invariant } from './invariant.ts';

const EMPTIED = /unlinkat (\/\S+): device or resource busy/;

export const volumeKeepsData: Invariant = {
  promise: 'A persistent volume keeps its data when its pod ends.',
  needs: ['mount'],
  watch(world, report) {
    /** By the PersistentVolume's uid and the folder of it that the pod has. */
    const firstLines = new WeakMap<VolumeState, Map<string, string>>();
    const inherited = new WeakSet<VolumeState>();
    return {
      judges: { volume: (volume) => inherited.has(volume) },
      on: {
        log({ unit, node: name, line }) {
          const path = unit === 'kubelet' ? EMPTIED.exec(line)?.[1] : undefined;
          // A subPath or a raw device may be mounted on a file, which has nothing in it to remove.
          if (path === undefined || path.includes('/volume-subpaths/')) return;
          const node = world.node(name);
          const mount = [...node.mounts.values()].findLast((each) => each.path === path);
          const volume = mount && (mount.volume ?? claimedBehind(world, mount));
          if (!volume?.record || volume.record.block) return;
          const message = `the kubelet of ${name} deleted the files of pv/${volume.name}, through its mount at ${path}`;
          report.violated({ clause: 'erased', subject: { volumes: [volume], nodes: [node] }, message });
        },
        ledger(event) {
          if (event.first === undefined) return;
          const { volume, pods } = writersOf(world, event);
          // A device passes from one volume to another.
          if (!volume?.record || pods.length === 0 || !pods.every((pod) => volume.lastUsers.includes(pod))) return;
          const known = firstLines.get(volume) ?? new Map<string, string>();
          const key = `${volume.record.uid} ${event.root}`;
          const before = known.get(key);
          firstLines.set(volume, known.set(key, event.first));
          if (before !== undefined && !event.writers.includes(before)) inherited.add(volume);
          if (before === undefined || before === event.first) return;
          report.violated({
            clause: 'lost',
            subject: { volumes: [volume], nodes: [world.node(event.node)] },
            message: `pod ${podName(pods.at(-1)!)} found pv/${volume.name} without what had been written to it before`,
          });
        },
      },
    };
  },
};

/** A claim that is mounted within another of its pod's volumes, which may be a folder of the same disk as that one. */
function claimedBehind(world: World, { of, node, device, root }: MountState): VolumeState | undefined {
  const pod = world.pods.get(of?.pod ?? '');
  if (!pod || root?.includes(`/pods/${pod.uid}/`)) return undefined;
  return volumesOf(world, pod).find(({ placements }) => placements.get(node.name)?.device === device);
}
