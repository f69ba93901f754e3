// A kubelet preempts only to admit a critical pod, only pods that this outranks, and only to free what it lacks.
// https://github.com/kubernetes/kubernetes/blob/master/pkg/kubelet/preemption/preemption.go
//
// A static pod has no record until it is admitted, and a new kubelet admits every pod anew. Neither case is judged.
import type { PodRecord } from '../../history/records.ts';
import { killTimeout, POD_RESYNC, SECOND, STATUS_PERIOD, WATCH_RECOVERY } from '../kubernetes/timers.ts';
import { isCritical, isUndisturbed, type Ending } from '../world/endings.ts';
import { apiLostUntil, podLabel, podsOn, runsSince } from '../world/queries.ts';
import type { NodeState, PodState } from '../world/state.ts';
import { LONGEST_OBSERVER_DELAY } from '../world/tolerances.ts';
import type { World } from '../world/world.ts';
import type { Listeners, Reporter } from './invariant.ts';

const RESOURCES = ['cpu', 'memory', 'ephemeral-storage'];
/** Cores are added up as fractions. */
const ROUNDING = 1e-6;
/** Refusals that no victim could avert, and that are checked before any is chosen (lifecycle/predicate.go). */
const UNSUITED = /^(PodOS\w+|Node(Affinity|Name|Ports)|TaintToleration)$/;

interface Preemption {
  victim: PodState;
  node: NodeState;
  at: number;
  /** The preemption before it on the node, if the kubelet may have chosen both at once. */
  follows?: Preemption;
  isUnknown?: boolean;
  /** The critical pods that it can be for. */
  waiting?: PodState[];
}

export function kubeletPreemptions(world: World, report: Reporter) {
  const open = new Set<Preemption>();
  const latest = new WeakMap<NodeState, Preemption>();
  const grownAt = new WeakMap<PodState, number>();
  const withManifests = new WeakSet<NodeState>();

  function note(victim: PodState, { t }: Ending): void {
    const node = victim.node!;
    const stops = victim.containers.flatMap(({ firstStop, diedAt = t }) =>
      firstStop && diedAt > t - STATUS_PERIOD ? firstStop.t : [],
    );
    // A stop that has another cause does not date the preemption.
    const hasOtherCause =
      victim.deletions.length > 0 || victim.endings.some((each) => each.cause !== 'preemption' && each.t <= t);
    const at = hasOtherCause ? t : Math.min(t, ...stops);
    const last = latest.get(node);
    const isNext = last && at <= last.at + killTimeout(last.victim.record!.grace * SECOND) + STATUS_PERIOD;
    const follows = isNext ? last : undefined;
    const isUnknown =
      follows?.isUnknown === true ||
      withManifests.has(node) ||
      at <= Math.max(node.kubeletRestartedAt, apiLostUntil(world, node)) + WATCH_RECOVERY;
    const preemption = { victim, node, at, follows, isUnknown };
    latest.set(node, preemption);
    if (!isUnknown) open.add(preemption);
  }

  function breach({ victim }: Preemption, clause: string, text: string): void {
    report.violated({
      clause,
      subject: { pods: [victim] },
      message: `the kubelet preempted ${podLabel(victim)} ${text}`,
    });
  }

  /** Gives the one pod that it was for, if the choice stands so far. */
  function judgeChoice(preemption: Preemption): PodState | undefined {
    const { victim, node, at, follows } = preemption;
    const critical = podsOn(world, node).filter(({ record }) => isCritical(record!));
    const waiting = [...new Set([...critical, ...(follows?.waiting ?? [])])].filter(
      (pod) => pod !== victim && awaitsAdmission(pod, at),
    );
    Object.assign(preemption, { waiting, follows: undefined });
    const resized = critical.find((pod) => pod.record!.resizePending || grownAt.get(pod)! >= at - POD_RESYNC);
    const fault = faultOf(world, preemption, waiting);
    if (!fault) return waiting.length === 1 ? waiting[0] : undefined;
    if (resized && waiting.length === 0)
      breach(preemption, 'preempted-for-resize', `for a resize of ${podLabel(resized)}, which it had already admitted`);
    else if (!resized) breach(preemption, ...fault);
    return undefined;
  }

  function judgeOutcome(preemption: Preemption, admitted: PodState): void {
    const { node, at } = preemption;
    const pods = podsOn(world, node).filter((pod) => pod === admitted || (isUndisturbed(pod) && runsSince(pod) < at));
    const lacking = RESOURCES.find(
      (resource) =>
        sum(pods, (record) => record.leastRequests?.[resource]) >
        (node.record?.allocatable?.[resource] ?? Infinity) + ROUNDING,
    );
    if (lacking)
      breach(preemption, 'preempted-in-vain', `and admitted ${podLabel(admitted)}, which still lacked ${lacking}`);
  }

  const listeners = {
    manifest: ({ node }) => void withManifests.add(world.node(node)),
    pod({ t, pod: record }) {
      const pod = isCritical(record) ? world.pods.get(record.uid) : undefined;
      const before = pod?.previous;
      if (before && RESOURCES.some((each) => (record.requests?.[each] ?? 0) > (before.requests?.[each] ?? 0)))
        grownAt.set(pod, t);
    },
    tick({ t }) {
      for (const preemption of open) {
        // Word of the critical pod may still be on its way.
        if (t <= preemption.at + LONGEST_OBSERVER_DELAY) continue;
        const pod = preemption.waiting ? preemption.waiting[0] : judgeChoice(preemption);
        const isAdmitted = pod !== undefined && pod.containers.length > 0;
        if (isAdmitted) judgeOutcome(preemption, pod);
        else if (pod && UNSUITED.test(pod.record!.reason ?? ''))
          breach(preemption, 'preempted-in-vain', `for ${podLabel(pod)}, which it then refused: ${pod.record!.reason}`);
        if (!pod || isAdmitted || endedAt(pod) < Infinity) open.delete(preemption);
      }
    },
  } satisfies Listeners;

  return { note, listeners };
}

function faultOf(
  world: World,
  preemption: Preemption,
  waiting: PodState[],
): [clause: string, text: string] | undefined {
  const record = preemption.victim.record!;
  if (waiting.length === 0) return ['preempted-for-nobody', 'while no critical pod was waiting to be admitted'];
  const names = waiting.map(podLabel).join(' or ');
  if (isCritical(record) && waiting.every((pod) => pod.record!.priority! <= record.priority!))
    return ['preempted-by-no-better', `for ${names}, whose priority is no higher`];
  const isCounted = waiting.every((pod) => pod.record!.leastRequests && !pod.record!.requestsOthers);
  return isCounted && !mayFreeWhatLacks(world, preemption)
    ? ['preempted-needlessly', `for ${names}, although it held nothing of which the node was short`]
    : undefined;
}

/** It counts every pod that the kubelet may still count, each at its most. */
function mayFreeWhatLacks(world: World, { victim, node, at }: Preemption): boolean {
  const pods = podsOn(world, node).filter((pod) => endedAt(pod) > at - POD_RESYNC);
  const allocatable = node.record?.allocatable ?? {};
  const isShort = (resource: string) =>
    sum(pods, ({ requests }) => requests?.[resource]) > (allocatable[resource] ?? 0) - ROUNDING;
  return (
    pods.length > (allocatable.pods ?? 0) || RESOURCES.some((each) => victim.record!.requests?.[each] && isShort(each))
  );
}

function awaitsAdmission(pod: PodState, at: number): boolean {
  const { record, admittedAt, firstSeenAt, blind, progress } = pod;
  if (blind) return true;
  const startedAt = admittedAt ?? (record!.started ? firstSeenAt : Infinity);
  return progress.boundAt <= at + LONGEST_OBSERVER_DELAY && startedAt >= at - LONGEST_OBSERVER_DELAY;
}

const endedAt = ({ progress, goneAt = Infinity }: PodState): number => Math.min(progress.finishedAt, goneAt);

const sum = (pods: PodState[], amount: (record: PodRecord) => number | undefined): number =>
  pods.reduce((total, { record }) => total + (amount(record!) ?? 0), 0);
