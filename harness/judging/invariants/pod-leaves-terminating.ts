// A deleted pod leaves Terminating within its deadline. The finding names what blocks it.
// https://kubernetes.io/docs/concepts/workloads/pods/pod-lifecycle/#pod-termination
//
// Removal waits for the containers, the pod's own unmounts and its cgroup: not for unstage, detach or sandbox removal.
import { promises } from '../kubernetes/promises.ts';
import {
  CONTAINER_COLLECTION,
  HOUSEKEEPING,
  POD_WORKER_RETRY,
  RELIST,
  SLICE_REMOVAL,
  STATUS_PERIOD,
} from '../kubernetes/timers.ts';
import { isTerminal, lastDeath, liveContainers, podLabel, volumesOf } from '../world/queries.ts';
import type { PodState } from '../world/state.ts';
import { API_LAG } from '../world/tolerances.ts';
import type { World } from '../world/world.ts';
import { blockerOf } from './blockers.ts';
import { KUBELETS_PROGRESS, seconds, type Invariant, type Obligation } from './invariant.ts';

const REMOVAL = RELIST + HOUSEKEEPING + POD_WORKER_RETRY + SLICE_REMOVAL + STATUS_PERIOD + API_LAG;

export const podLeavesTerminating: Invariant = {
  promise: 'The pod goes once the fault has ended.',
  needs: KUBELETS_PROGRESS,
  watch: (world) => ({
    judges: { pod: ({ deletions }) => deletions.length > 0 },
    leastNotice: STATUS_PERIOD,
    *obligations() {
      for (const pod of world.pods.values()) {
        const deletion = pod.deletions[0];
        if (!deletion || pod.goneAt !== undefined) continue;
        // Stopping and what follows it can each be stuck, for different reasons.
        const stopping = liveContainers(pod).length > 0;
        yield {
          key: `${pod.uid}/${stopping}`,
          clause: stopping ? 'stopping' : 'stopped',
          subject: { pods: [pod], volumes: volumesOf(world, pod) },
          since: stopping ? deletion.t : Math.max(deletion.t, lastDeath(pod)),
          allowed: (stopping ? deletion.graceMs : 0) + removalTime(world, pod),
          wait: 'removal',
          ...(!stopping && awaitsOnlyFinalizers(pod) && forFinalizers(pod)),
          message: () =>
            `${podLabel(pod)} was still Terminating after ${seconds(world.now - deletion.t)}: ${blockerOf(world, pod)}`,
        };
      }
    },
  }),
};

/** The kubelet has made its last request, or the pod had finished before it was deleted. */
const awaitsOnlyFinalizers = ({ record, requests }: PodState): boolean =>
  record?.finalizers !== undefined &&
  record.deletionGrace === 0 &&
  (isTerminal(record.phase) || requests.some(({ fromKubelet }) => fromKubelet));

/** Nothing that happens to its node holds up a finalizer. */
const forFinalizers = (pod: PodState): Partial<Obligation> => ({
  subject: { pods: [pod], nodes: [] },
  since: pod.deletions.at(-1)!.t,
  wait: 'finalization',
  needs: ['pod'],
});

/** From the death of a pod's last container to the removal of its object. */
export const removalTime = (world: World, pod: PodState): number =>
  REMOVAL + (promises(world.kubeletOf(pod.node), 'podWorkersOwnTermination') ? 0 : CONTAINER_COLLECTION);
