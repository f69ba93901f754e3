// What was written to a persistent volume is still there for the next pod. Cleaning up through a mount would lose it.
// https://kubernetes.io/docs/concepts/storage/volumes/
//
// Only a ledger can tell: its first line names the first pod to write, for as long as the file lasts.
import { writersOf } from '../world/apply-mounts.ts';
import { podName } from '../world/queries.ts';
import type { VolumeState } from '../world/state.ts';
import type { Invariant } from './invariant.ts';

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
