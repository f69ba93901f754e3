// The one table of what suspends which deadline: the conditions under which no correct Kubernetes could go on.
// A deadline starts afresh once the last of them has ended and Kubernetes' back-off from it has run out.
// A failed call holds for an instant only, so a kubelet that never tries again does miss its deadline.
import {
  CONTAINER_COLLECTION,
  POD_WORKER_RETRY,
  RUNTIME_CHECK,
  SECOND,
  SIDECAR_BACKOFF,
  SIDECAR_ELECTION,
  STATUS_PERIOD,
  VOLUME_BACKOFF,
  WATCH_RECOVERY,
} from '../kubernetes/timers.ts';
import type { ConditionName, Conditions } from '../world/conditions.ts';
import { driverOf } from '../world/drivers.ts';
import { mountsOf, volumesOf } from '../world/queries.ts';
import type { NodeState } from '../world/state.ts';
import { nodesOf, type Subject } from '../world/subject.ts';
import type { World } from '../world/world.ts';

/** Stopping a container, reporting its status, removing a pod, cleaning a node, a controller's finalizing, and moving a volume. */
export type Wait = 'stop' | 'status' | 'removal' | 'clean-up' | 'finalization' | 'move';

/** A failure that no fault provoked is the node's own, and stops being an excuse once it has lasted this long. */
export const LONGEST_UNPROVOKED = 4 * POD_WORKER_RETRY;
export const LONGEST_VOLUME_FAILURE = 2 * VOLUME_BACKOFF;
/** No excuse lasts longer. It leaves room for a force detach and the back-offs on either side of it. */
export const LONGEST_EXCUSE = 15 * 60 * SECOND;

const KUBELETS: Wait[] = ['stop', 'status', 'removal', 'clean-up'];
const EVERY: Wait[] = [...KUBELETS, 'finalization', 'move'];
const VOLUMES: Wait[] = ['removal', 'clean-up', 'finalization', 'move'];
const KUBELET_START = RUNTIME_CHECK + STATUS_PERIOD;

interface Suspension {
  reason: string;
  suspends: Wait[];
  /** The longest that Kubernetes may take to go on once it has ended. */
  recovery: number;
  /** That recovery is a back-off which doubles, so a short episode leaves only a short one. */
  doubles?: true;
  /** What must happen first, however short the episode was. */
  restart?: number;
  /** It breaks the kubelet's watch, which has recovered once the kubelet acts on news from the API. */
  breaksWatch?: true;
  /** It cannot keep the runtime from killing a container that has been signalled. */
  untilSignal?: true;
  /** It is no excuse once it has lasted this long with no fault to provoke it. */
  lapsesAfter?: number;
  concerns?: (subject: Subject, world: World) => boolean;
}

const WATCH = { suspends: EVERY, recovery: WATCH_RECOVERY, breaksWatch: true, untilSignal: true } as const;
const CRI_RETRY = { suspends: EVERY, recovery: POD_WORKER_RETRY, lapsesAfter: LONGEST_UNPROVOKED } as const;
const VOLUME_RETRY = { recovery: VOLUME_BACKOFF, doubles: true, lapsesAfter: LONGEST_VOLUME_FAILURE } as const;

export const SUSPENSIONS: Record<Exclude<ConditionName, 'observer-blind'>, Suspension> = {
  // A new process serves only some time after it starts, so how long it was down bounds nothing.
  'api-down': { reason: 'the API server is down', ...WATCH },
  'api-paused': { reason: 'the API server is paused', ...WATCH, doubles: true },
  partition: { reason: 'the node is cut off by a partition', ...WATCH, doubles: true },
  'controllers-down': {
    reason: 'the controller manager is down',
    suspends: ['removal', 'finalization', 'move'],
    recovery: KUBELET_START,
    // A kubelet removes a pod by itself.
    concerns: ({ namespace, pods = [] }) =>
      namespace !== undefined ||
      pods.length === 0 ||
      pods.some((pod) => pod.record?.finalizers ?? pod.deletions.length === 0),
  },
  'node-off': { reason: 'the node is off', suspends: EVERY, recovery: KUBELET_START },
  'kubelet-down': { reason: 'the kubelet is down', suspends: EVERY, recovery: KUBELET_START },
  'runtime-down': { reason: 'the runtime is down', suspends: EVERY, recovery: RUNTIME_CHECK + POD_WORKER_RETRY },
  'node-unready': { reason: 'the node is not Ready', suspends: EVERY, recovery: KUBELET_START, untilSignal: true },
  'call-held': { reason: 'a call is being held', suspends: EVERY, recovery: POD_WORKER_RETRY },
  'stop-failing': { reason: 'a stop call fails', ...CRI_RETRY },
  'status-failing': { reason: 'a status call fails', ...CRI_RETRY, untilSignal: true },
  'collection-failing': {
    reason: 'a dead container or sandbox cannot be removed',
    suspends: ['clean-up'],
    recovery: CONTAINER_COLLECTION,
    lapsesAfter: LONGEST_UNPROVOKED,
  },
  'driver-down': { reason: 'the CSI driver is down', suspends: VOLUMES, ...VOLUME_RETRY, concerns: usesCsi },
  'controller-away': {
    reason: "the CSI driver's controller is away",
    suspends: ['move'],
    recovery: SIDECAR_BACKOFF,
    doubles: true,
    restart: SIDECAR_ELECTION,
  },
  'unpublish-failing': { reason: "the pod's volume cannot be unmounted", suspends: VOLUMES, ...VOLUME_RETRY },
  'unstage-failing': { reason: 'the volume cannot be released', suspends: ['move', 'clean-up'], ...VOLUME_RETRY },
  'set-up-failing': { reason: 'the volume cannot be set up', suspends: ['move'], ...VOLUME_RETRY },
};

const ROWS = Object.entries(SUSPENSIONS) as [ConditionName, Suspension][];

interface Waiting {
  wait: Wait;
  subject: Subject;
  signalledAt?: number | undefined;
  isAskedFor?: true | undefined;
}

/** When the deadline may start again (Infinity while it is suspended), and the condition that decides that. */
export function suspension(
  world: World,
  { wait, subject, signalledAt = Infinity, isAskedFor }: Waiting,
  except?: ConditionName,
): { resumesAt: number; reason?: string } {
  const nodes = nodesOf(subject);
  const affected = [world, ...nodes, ...(subject.pods ?? []), ...(subject.volumes ?? [])];
  const all = [...affected.map(({ conditions }) => conditions), ...ofDrivers(world, subject, nodes)];
  const watchRecoveredAt = KUBELETS.includes(wait) ? (nodes[0]?.watchRecoveredAt ?? -Infinity) : -Infinity;
  let latest: { resumesAt: number; reason?: string } = { resumesAt: -Infinity };
  for (const [name, row] of ROWS) {
    if (name === except || !row.suspends.includes(wait)) continue;
    const endsAt = Math.max(...all.map((conditions) => endOf(name, row, conditions, watchRecoveredAt)));
    // A kubelet that has since asked for too long a stop is not still recovering.
    const isPast = isAskedFor && all.every((conditions) => conditions.until(name) <= signalledAt);
    const resumesAt = Math.min(endsAt, row.untilSignal || isPast ? signalledAt : Infinity);
    if (resumesAt > latest.resumesAt && row.concerns?.(subject, world) !== false)
      latest = { resumesAt, reason: row.reason };
  }
  return latest;
}

function endOf(name: ConditionName, row: Suspension, conditions: Conditions, watchRecoveredAt: number): number {
  const until = conditions.until(name);
  if (!Number.isFinite(until)) return until;
  const { lasted, unprovoked } = conditions.episode(name)!;
  if (unprovoked > (row.lapsesAfter ?? Infinity)) return -Infinity;
  // Each wait is as long as all before it, and client-go's jitter can double that.
  const backOff = row.doubles ? 2 * lasted + RUNTIME_CHECK : Infinity;
  const proof = row.breaksWatch && watchRecoveredAt >= until ? watchRecoveredAt : Infinity;
  return Math.min(until + (row.restart ?? 0) + Math.min(row.recovery, backOff), proof);
}

/** Another's driver holds up only its own volumes. Nothing says whose an inline volume is. */
function ofDrivers(world: World, { pods = [], volumes = [] }: Subject, nodes: NodeState[]): Conditions[] {
  if (world.drivers.size === 0) return [];
  const all = [...volumes, ...pods.flatMap((pod) => volumesOf(world, pod))];
  const hasInline = pods.flatMap(mountsOf).some(({ path, volume }) => !volume && path.includes('~csi/'));
  const drivers = hasInline ? [...world.drivers.values()] : all.flatMap((volume) => driverOf(world, volume) ?? []);
  return drivers.flatMap(({ conditions, onNode }) => [
    conditions,
    ...nodes.flatMap(({ name }) => onNode.get(name) ?? []),
  ]);
}

function usesCsi({ pods = [], volumes = [] }: Subject, world: World): boolean {
  const all = [...volumes, ...pods.flatMap((pod) => volumesOf(world, pod))];
  // An inline volume has no PersistentVolume.
  return (
    all.some(({ record }) => record?.plugin === 'csi') ||
    pods.flatMap(mountsOf).some(({ path }) => path.includes('~csi/'))
  );
}
