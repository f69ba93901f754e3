// How long a container has when something other than a deletion stops it.
// https://kubernetes.io/docs/concepts/workloads/pods/pod-lifecycle/#pod-termination-flow
import { HOUSEKEEPING, MINIMUM_GRACE, RELIST, RUNTIME_CHECK, SECOND } from '../kubernetes/timers.ts';
import { CAUSES, type Ending } from '../world/endings.ts';
import { deletedAt, podLabel } from '../world/queries.ts';
import type { ContainerState } from '../world/state.ts';
import { API_LAG } from '../world/tolerances.ts';
import type { World } from '../world/world.ts';
import { gracesOf, type Grace } from './grace-by-cause.ts';
import { seconds, type Obligation } from './invariant.ts';

/** The kubelet acts on a change in its sync loop or at its next housekeeping, and learns of a death from a relist. */
export const REACTION = RUNTIME_CHECK + HOUSEKEEPING + RELIST + API_LAG;

/** As runtimes report it: 128 and the signal's number. */
export const SIGKILLED = 137;
/** The container's reason for an ending that owes it no grace, or whose exit code the kubelet made up. */
const OWED_NO_GRACE = /^(OOMKilled|ContainerStatusUnknown|Unknown)$/;
/** The pod's reason for an ending that has a grace of its own. */
const ENDED_BY_KUBELET = /^(Evicted|DeadlineExceeded|Terminated|Shutdown|Preempting)$/;
/** The node cannot wait, so these hold even for a pod that was deleted with more grace. */
const URGENT: Ending['cause'][] = ['eviction', 'storage-limit', 'shutdown'];

/** The runtime's word, or else the API's. */
export const exitOf = ({ id, pod, exit }: ContainerState): ContainerState['exit'] =>
  pod.progress.runs.get(id)?.exits.at(-1) ?? exit;

/** When the runtime first told the kubelet that it had exited, if the history has that. */
export const exitToldAt = ({ id, pod }: ContainerState): number | undefined => pod.progress.runs.get(id)?.exits[0]?.t;

export function wasSentSigkill(container: ContainerState): boolean {
  const { exitCode, reason = '' } = exitOf(container) ?? {};
  const { endings, record } = container.pod;
  const hasUnknownGrace =
    endings.length === 0 && [reason, record?.reason ?? ''].some((each) => ENDED_BY_KUBELET.test(each));
  return exitCode === SIGKILLED && !OWED_NO_GRACE.test(reason) && !hasUnknownGrace;
}

/** The soonest that one of them lets it be killed. */
export const urgentGraceEnds = (container: ContainerState): number =>
  Math.min(
    ...gracesOf(container).map((each) => (URGENT.includes(each.ending.cause) ? leastEnd(each, container) : Infinity)),
  );

/** A hook, or a sidecar's wait for its turn, spends grace before the signal. */
export function leastEnd({ ending, leastMs }: Grace, { spec, firstStop }: ContainerState): number {
  if (firstStop && !spec?.preStop && spec?.role !== 'sidecar' && !URGENT.includes(ending.cause))
    return firstStop.t + leastMs;
  const began = Math.min(ending.t, firstStop?.t ?? Infinity);
  return ending.isLate && (spec?.preStop || spec?.role === 'sidecar') ? began : began + leastMs;
}

export function* stopsByEnding(world: World, container: ContainerState): Iterable<Obligation> {
  const { pod, lost, diedAt, lastStop } = container;
  if (lost) return;
  const deleted = pod.record?.mirrorOf ? Infinity : deletedAt(pod);
  const isDeletions = deleted <= (lastStop?.t ?? world.now);
  const graces = gracesOf(container).filter(({ ending }) => !isDeletions || URGENT.includes(ending.cause));
  if (diedAt !== undefined) return yield* diedAt < deleted ? killedEarly(container, graces, diedAt) : [];

  for (const grace of graces) {
    const { ending, mostMs, dueAt } = grace;
    if (dueAt === undefined) continue;
    const isStopping =
      lastStop !== undefined && lastStop.t >= ending.t - API_LAG && allowedBy(container) <= atLeastMinimum(mostMs);
    yield {
      ...overran(world, container, grace),
      key: `${container.id}/${ending.cause}`,
      since: Math.max(dueAt, container.startedAt),
      allowed: atLeastMinimum(mostMs) + MINIMUM_GRACE + REACTION,
      signalledAt: isStopping ? lastStop.t : undefined,
    };
  }
  if (!isDeletions) yield* whileStopping(world, container, graces);
}

export const allowedBy = ({ lastStop }: ContainerState): number => (lastStop?.timeout ?? 0) * SECOND;

const atLeastMinimum = (ms: number): number => Math.max(ms, MINIMUM_GRACE);

const labelOf = ({ name, pod }: ContainerState): string => `container ${name} of ${podLabel(pod)}`;

const overran = (world: World, container: ContainerState, { ending, mostMs }: Grace) => ({
  clause: 'overran',
  subject: { pods: [container.pod], container, ending: { ...ending, graceMs: mostMs } },
  wait: 'stop' as const,
  message: () =>
    `${labelOf(container)} still ran ${seconds(world.now - ending.t)} after ${CAUSES[ending.cause]}, which gives ${seconds(mostMs)} of grace`,
});

function* whileStopping(world: World, container: ContainerState, graces: Grace[]): Iterable<Obligation> {
  const { id, pod, firstStop, lastStop, stopAnswer } = container;
  // After a stop that failed, the kubelet may find that it no longer needs one.
  if (!firstStop || !lastStop || (stopAnswer?.code ?? 'OK') !== 'OK') return;
  const [longest] = graces.toSorted((a, b) => b.mostMs - a.mostMs);
  const key = `${id}/stop`;
  if (longest && allowedBy(container) > atLeastMinimum(longest.mostMs)) {
    // The kubelet has allowed too much, so there is no reaction of its to wait for.
    const allowed = atLeastMinimum(longest.mostMs) + MINIMUM_GRACE;
    return yield {
      ...overran(world, container, longest),
      key,
      since: lastStop.t,
      allowed,
      signalledAt: lastStop.t,
      isAskedFor: true,
    };
  }
  // The runtime owes the time that the kubelet allowed, whatever the cause.
  yield {
    key,
    clause: 'overran',
    subject: { pods: [pod], container },
    since: firstStop.t,
    allowed: Math.max(allowedBy(container), (firstStop.timeout ?? 0) * SECOND) + MINIMUM_GRACE + REACTION,
    wait: 'stop',
    signalledAt: lastStop.t,
    message: () =>
      `${labelOf(container)} still ran ${seconds(world.now - firstStop.t)} into a stop that allowed ${seconds(allowedBy(container))}`,
  };
}

function* killedEarly(container: ContainerState, graces: Grace[], diedAt: number): Iterable<Obligation> {
  const { id, pod, firstStop, lastStop } = container;
  if (!firstStop || !lastStop || !wasSentSigkill(container)) return;
  const [shortest] = graces.toSorted((a, b) => leastEnd(a, container) - leastEnd(b, container));
  const isCutByKubelet = shortest !== undefined && diedAt < leastEnd(shortest, container) - API_LAG;
  // Before 1.22 an evicted pod is stopped twice at once, and the shorter time ends first.
  const isCutByRuntime =
    diedAt < firstStop.t + Math.min(allowedBy(container), (firstStop.timeout ?? 0) * SECOND) - API_LAG;
  if (!isCutByKubelet && !isCutByRuntime) return;
  const owed = isCutByKubelet
    ? `, where ${CAUSES[shortest.ending.cause]} gives ${seconds(shortest.leastMs)} of grace`
    : '';
  yield {
    key: `${id}/early`,
    clause: 'killed-early',
    subject: {
      pods: [pod],
      container,
      ending: isCutByKubelet ? { ...shortest.ending, graceMs: shortest.leastMs } : undefined,
    },
    since: diedAt,
    // Word of an ending with less grace may still be on its way.
    allowed: API_LAG,
    message: () =>
      `${labelOf(container)} was killed ${seconds(diedAt - firstStop.t)} into a stop that allowed ${seconds(allowedBy(container))}${owed}`,
  };
}
