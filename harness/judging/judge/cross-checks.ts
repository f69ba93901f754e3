// Silence is not evidence. What one source shows of a pod, another must show too, or that one is not to be relied on.
import type { Source } from '../invariants/invariant.ts';
import { sandboxHasProcess } from '../kubernetes/runtime.ts';
import { POD_WORKER_RETRY, RELIST, SECOND, STATUS_PERIOD } from '../kubernetes/timers.ts';
import { hasRun, volumesOf, wasSeenDeleted } from '../world/queries.ts';
import type { NodeState, PodState } from '../world/state.ts';
import { API_LAG, LONGEST_OBSERVER_DELAY } from '../world/tolerances.ts';
import type { World } from '../world/world.ts';

export interface CrossCheck {
  source: Source;
  /** What the other sources showed, and what this one did not. */
  evidence: string;
  /** How long that may last, if longer than the API lag. */
  allowed?: number;
  /** The observer at fault is not that of the pod's node. */
  isElsewhere?: true;
  isUnmet(pod: PodState, node: NodeState, world: World): boolean;
}

/** Of a pod that was there before the history, only what still runs is to be seen. */
const isShownStarted = ({ record, preexisting }: PodState): boolean =>
  record?.containers.some(({ id, state }) => state === 'running' || (id !== undefined && !preexisting)) ?? false;

/** A shorter run may fall between two of the agent's looks. */
const hasRunForLong = ({ record }: PodState): boolean =>
  record!.containers.some(
    ({ startedAt, finishedAt = 0 }) => startedAt && (finishedAt - startedAt) * SECOND > STATUS_PERIOD,
  );

export const hasAgent = (node: NodeState): boolean => node.heardAt.size > 0;

const isRunning = (pod: PodState): boolean =>
  pod.goneAt === undefined && pod.record?.containers.some(({ state }) => state === 'running') === true;

const usedClaims = ({ record }: PodState): number =>
  (record?.claims?.length ?? 0) - (record?.unusedClaims?.length ?? 0);

export const CROSS_CHECKS: CrossCheck[] = [
  {
    source: 'container',
    evidence: 'the API shows it started, and the node showed no process of it',
    isUnmet: (pod, _, { runtime }) =>
      pod.containers.length === 0 && isShownStarted(pod) && (sandboxHasProcess(runtime) || hasRunForLong(pod)),
  },
  {
    source: 'container',
    evidence: 'the API shows a container of it running that the node never showed',
    // One that ends between two of the agent's looks is shown as running until the kubelet reports again.
    allowed: RELIST + POD_WORKER_RETRY + STATUS_PERIOD + API_LAG,
    isUnmet: ({ record, containers, goneAt }) =>
      goneAt === undefined &&
      record!.containers.some(({ id, state }) => state === 'running' && !containers.some((each) => each.id === id)),
  },
  {
    source: 'container',
    evidence: 'the kubelet stopped a container of it that the node never showed',
    isUnmet: ({ earlyStops = [], containers, calls, record }) =>
      earlyStops.some(
        ({ t, container }) =>
          t > (calls.get('StartContainer')?.ended?.t ?? Infinity) + API_LAG &&
          record!.containers.some(({ id }) => id === container) &&
          !containers.some(({ id }) => id === container),
      ),
  },
  {
    source: 'mount',
    evidence: 'it ran with a staged volume that the node showed no global mount of',
    isUnmet: (pod, node, world) =>
      isRunning(pod) &&
      volumesOf(world, pod).some(({ record, placements }) => {
        const { calls, wasStaged } = placements.get(node.name) ?? {};
        const stage = calls?.get('NodeStageVolume');
        // Another's driver need not mount anything to stage a volume.
        const isMounted = stage?.driver ? typeof stage.after === 'number' : stage?.code === 'OK';
        return hasAgent(node) && !wasStaged && (record?.plugin === 'fc' || isMounted);
      }),
  },
  {
    source: 'volume',
    evidence: 'it ran with a claim that no volume is bound to',
    isUnmet: (pod, _, world) => isShownStarted(pod) && volumesOf(world, pod).length < usedClaims(pod),
  },
  {
    source: 'mount',
    evidence: 'it ran with a volume that the node showed no mount of',
    isUnmet: (pod, node, world) =>
      isShownStarted(pod) &&
      volumesOf(world, pod).some(({ record, placements, firstSeenAt }) => {
        const { mounts, unmountedAt = -Infinity } = placements.get(node.name) ?? {};
        // Its claim's name may have passed to a newer volume.
        const isItsOwn = isRunning(pod) || firstSeenAt < pod.updatedAt;
        return isItsOwn && record?.plugin !== 'hostPath' && !mounts?.size && unmountedAt < pod.firstSeenAt - API_LAG;
      }),
  },
  {
    source: 'attachment',
    evidence: 'its CSI volume is attached, and there has been no VolumeAttachment',
    isUnmet: (pod, node, world) =>
      hasAgent(node) &&
      !world.heardAt.has('attachment') &&
      volumesOf(world, pod).some(
        ({ record, placements }) => record?.plugin === 'csi' && placements.get(node.name)?.wasListed && hasRun(pod),
      ),
  },
  {
    source: 'call',
    evidence: 'it was started with no call to the runtime',
    isUnmet: (pod) => pod.calls.size === 0 && pod.containers.length > 0 && !pod.preexisting && !pod.record!.mirrorOf,
  },
  {
    source: 'holding',
    evidence: 'it ran with no folder or cgroup',
    isUnmet: (pod, node) => !pod.hasHeld && hasAgent(node) && hasRun(pod),
  },
  {
    source: 'daemon',
    evidence: 'its node showed no kubelet',
    isUnmet: (_, node) => node.record !== undefined && !node.daemons.has('kubelet'),
  },
  {
    source: 'daemon',
    evidence: 'it was made while the control plane showed no API server or no etcd',
    isElsewhere: true,
    isUnmet: ({ record, preexisting, firstSeenAt }, _, { conditions }) =>
      conditions.until('api-down') === Infinity &&
      !preexisting &&
      !record!.mirrorOf &&
      firstSeenAt > conditions.episode('api-down')!.from + LONGEST_OBSERVER_DELAY,
  },
  {
    source: 'node',
    evidence: 'it ran on a node that the API never showed',
    isUnmet: (pod, node) => !node.record && hasRun(pod),
  },
  {
    source: 'log',
    evidence: 'it came and went, and its kubelet has logged nothing',
    isUnmet: (pod, node) => hasAgent(node) && !node.heardAt.has('log') && pod.goneAt !== undefined && pod.hasHeld,
  },
];

/** Of these pods or, as one log serves them all, of any. */
export const isAuditSilent = (pods: PodState[], world: World): boolean =>
  pods.some((pod) => wasSeenDeleted(pod) && pod.requests.length === 0) &&
  [...world.pods.values()].some((pod) => lacksAudit(pod, world));

/** Only a request can begin a grace period. A pod that just vanishes is for `deletion-has-a-cause`, if the log works. */
function lacksAudit(pod: PodState, world: World): boolean {
  if (!wasSeenDeleted(pod) || pod.requests.length > 0) return false;
  const heardAt = world.heardAt.get('audit') ?? -Infinity;
  const { t, graceMs } = pod.deletions[0]!;
  return world.firstAuditAt > t + API_LAG || (graceMs > 0 && heardAt < t - API_LAG);
}
