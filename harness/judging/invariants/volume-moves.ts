// Once nothing holds it, a volume reaches the pod that waits for it.
// The kubelet starts a pod's sandbox only when all of its volumes are mounted, so that call is their arrival.
import { POD_WORKER_RETRY, STATUS_PERIOD, VOLUME_BACKOFF } from '../kubernetes/timers.ts';
import {
  isSingleNode,
  isSinglePod,
  isTerminal,
  liveContainers,
  mountsOf,
  podLabel,
  volumesOf,
  wasMounted,
} from '../world/queries.ts';
import type { Placement, PodState, VolumeState } from '../world/state.ts';
import { API_LAG } from '../world/tolerances.ts';
import type { World } from '../world/world.ts';
import { volumeBlockerOf } from './blockers.ts';
import { KUBELETS_PROGRESS, seconds, type Invariant } from './invariant.ts';
import { leftInUse } from './shutdown-release.ts';

/** Both nodes report their status, and the waiting kubelet may be at the end of its back-off. */
const MOVE_DEADLINE = 2 * STATUS_PERIOD + VOLUME_BACKOFF + POD_WORKER_RETRY + API_LAG;

export const volumeMoves: Invariant = {
  promise: 'Once nothing holds it, the volume reaches the pod that waits for it.',
  needs: KUBELETS_PROGRESS,
  watch(world, report) {
    const owedSince = new WeakMap<PodState, number>();
    return {
      judges: { volume: (volume) => volume.record?.uniqueName !== undefined && wasMounted(volume) },
      on: {
        power(event) {
          if (event.on) return;
          for (const finding of leftInUse(world, world.node(event.node))) report.violated(finding);
        },
      },
      *obligations() {
        for (const pod of world.pods.values()) {
          if (!isWaiting(pod)) continue;
          const node = pod.node!;
          const mounted = mountsOf(pod).map(({ volume }) => volume);
          const volumes = volumesOf(world, pod).filter((each) => each.record?.uniqueName && !mounted.includes(each));
          if (volumes.length === 0) continue;
          const held = volumes.some((volume) => isHeld(world, volume, pod));
          if (held || !owedSince.has(pod)) owedSince.set(pod, world.now);
          if (held) continue;
          const since = owedSince.get(pod)!;
          const others = volumes
            .flatMap(({ placements }) => [...placements.values()])
            .filter((each) => each.node !== node);
          const holding = others.filter(
            ({ attachedAt, detached }) => attachedAt !== undefined || (detached?.t ?? -Infinity) > since,
          );
          // A dead node that the volume has left may never return, and must not suspend the deadline for ever.
          const left = holding.filter((each) => hasLeftDeadNode(world, volumes, each));
          const nodes = [...holding.filter((each) => !left.includes(each)).map((each) => each.node), node];
          yield {
            key: pod.uid,
            clause: 'waiting',
            subject: { pods: [pod], volumes, nodes },
            since: Math.max(since, ...left.map(({ detached }) => detached!.t)),
            allowed: MOVE_DEADLINE,
            wait: 'move',
            message: () =>
              `${podLabel(pod)} had waited ${seconds(world.now - since)} for pv/${volumes[0]!.name}: ` +
              volumeBlockerOf(world, volumes[0]!, node),
          };
        }
      },
    };
  },
};

const isWaiting = ({ record, node, deletions, containers, calls }: PodState): boolean =>
  record?.claims !== undefined &&
  record.phase === 'Pending' &&
  node !== undefined &&
  deletions.length === 0 &&
  containers.length === 0 &&
  !calls.has('RunPodSandbox');

const hasLeftDeadNode = (world: World, volumes: VolumeState[], { node, attachedAt }: Placement): boolean =>
  attachedAt === undefined &&
  node.conditions.until('node-unready') === Infinity &&
  ![...world.attachments.values()].some(
    (each) => each.node === node.name && volumes.some(({ name }) => name === each.volume),
  );

function isHeld(world: World, volume: VolumeState, waiter: PodState): boolean {
  for (const other of world.pods.values()) {
    if (other === waiter || !other.node || !other.record?.claims) continue;
    const wantsIt = other.goneAt === undefined && !isTerminal(other.record.phase);
    if (!wantsIt && liveContainers(other).length === 0) continue;
    if (!isSinglePod(volume) && (other.node === waiter.node || !isSingleNode(volume))) continue;
    // Of two pods that both wait, the one whose node has the volume holds it.
    const isAttached = volume.placements.get(other.node.name)?.attachedAt !== undefined;
    if (isWaiting(other) && (!isAttached || other.node === waiter.node)) continue;
    if (volumesOf(world, other).includes(volume)) return true;
  }
  return false;
}
