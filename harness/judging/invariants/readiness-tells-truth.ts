// A pod is Ready exactly while its containers are and its node answers. Services send traffic on that word.
// https://kubernetes.io/docs/concepts/workloads/pods/pod-lifecycle/#pod-readiness-status
import type { PodRecord } from '../../history/records.ts';
import { NOT_READY, UNREACHABLE } from '../kubernetes/taints.ts';
import { STATUS_PERIOD } from '../kubernetes/timers.ts';
import { isKubeletsDecision } from '../world/endings.ts';
import { owedByPods } from '../world/owing-pods.ts';
import { isFull, isTerminal, podLabel } from '../world/queries.ts';
import type { NodeState, PodState } from '../world/state.ts';
import { API_LAG } from '../world/tolerances.ts';
import type { World } from '../world/world.ts';
import { KUBELETS_PROGRESS, seconds, type Invariant, type Obligation } from './invariant.ts';
import { isActive, isFailedUnseen, STATUS_DEADLINE } from './pod-status.ts';
import { againstProbes, suspectReadiness } from './probe-results.ts';
import { Suspicions } from './suspicions.ts';

/** Waiting for a probe is the ordinary state of many pods, so the end of a run waits only for the last of these. */
const NOTICE: Record<string, number> = { 'not-probed': STATUS_PERIOD, 'stays-unready': STATUS_DEADLINE };

export const readinessTellsTruth: Invariant = {
  promise: 'A pod is Ready exactly while its containers run and pass their probes, and its node answers.',
  needs: KUBELETS_PROGRESS,
  needsSince: (pod) => pod.firstSeenAt,
  watch(world) {
    const suspicions = new Suspicions(world);
    const unreachableSince = new Map<NodeState, number>();
    /** Those whose kubelet has said that it is not Ready, and not said otherwise since. */
    const failed = new WeakSet<NodeState>();
    const owed = owedByPods(world, function* (pod) {
      if (!isFull(pod.record) || pod.goneAt !== undefined) return;
      yield* againstContainers(world, pod, pod.record);
      yield* againstProbes(world, pod);
    });
    return {
      judges: { pod: ({ record }) => isFull(record) && record.ready !== undefined },
      on: {
        node(event) {
          const node = world.node(event.record.name);
          if (event.record.ready) failed.delete(node);
          else if (event.record.taints.includes(NOT_READY) && !unreachableSince.has(node)) failed.add(node);
          if (event.gone || event.record.ready || !event.record.taints.includes(UNREACHABLE))
            unreachableSince.delete(node);
          else if (!unreachableSince.has(node)) unreachableSince.set(node, event.t);
        },
        pod(event) {
          if (event.gone) return;
          const pod = world.pods.get(event.pod.uid);
          if (pod?.record === event.pod && isFull(event.pod)) suspectReadiness(world, pod, suspicions);
        },
      },
      *obligations() {
        yield* owed().filter(
          ({ clause, since, allowed }) => world.now > since + allowed - (NOTICE[clause] ?? Infinity),
        );
        yield* suspicions.obligations();
        for (const [node, since] of unreachableSince) yield* readyOn(world, node, since, failed.has(node));
      },
    };
  },
};

function* againstContainers(world: World, pod: PodState, record: PodRecord): Iterable<Obligation> {
  const since = pod.updatedAt;
  const owe = (clause: string, text: string): Obligation => ({
    key: `${pod.uid}/${clause}`,
    clause,
    isOfThePresent: true,
    subject: { pods: [pod] },
    since,
    allowed: STATUS_DEADLINE,
    wait: 'status',
    message: () => `${podLabel(pod)} ${text}, for ${seconds(world.now - since)}`,
  });
  // An init container is ready once it has succeeded.
  const serving = record.containers.filter(({ role }) => role !== 'init');
  const unready = serving.find(({ state, ready }) => state !== 'running' || !ready);
  const ended = serving.find(({ role, state, ready }) => role === 'main' && ready && state !== 'running');
  if (isTerminal(record.phase)) {
    const owed = owe('ready-when-finished', `was both ${record.phase} and Ready`);
    if (record.ready && !isFailedUnseen(pod)) yield { ...owed, allowed: API_LAG, wait: undefined };
  } else if (ended) yield owe('ready-when-stopped', `showed container ${ended.name} as both ${ended.state} and ready`);
  else if (record.ready && unready)
    yield owe('ready-when-stopped', `was Ready although container ${unready.name} was not`);
  else if (
    record.ready === false &&
    !unready &&
    !record.readinessGates &&
    isActive(pod) &&
    !pod.endings.some(isKubeletsDecision)
  )
    yield owe('stays-unready', 'was not Ready although all of its containers were');
}

/** The node lifecycle controller owes this, so nothing that happens to the node suspends it. */
function* readyOn(world: World, node: NodeState, since: number, hadFailed: boolean): Iterable<Obligation> {
  for (const pod of world.pods.values()) {
    if (pod.node !== node || !pod.record?.ready || !isActive(pod)) continue;
    yield {
      key: `${pod.uid}/unreachable`,
      clause: hadFailed ? 'ready-on-failed-node' : 'ready-on-lost-node',
      subject: { pods: [pod], nodes: [] },
      needs: ['pod', 'node'],
      since: Math.max(since, pod.updatedAt),
      allowed: STATUS_DEADLINE,
      wait: 'finalization',
      message: () =>
        `${podLabel(pod)} was still Ready ${seconds(world.now - since)} after ${node.name} was marked unreachable`,
    };
  }
}
