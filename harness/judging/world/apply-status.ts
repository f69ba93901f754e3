// What a pod's status is held against: the runtime's own answers, and when the API first showed each step.
import type { EventOf } from '../../history/events.ts';
import { isTerminal } from './queries.ts';
import type { Call, ContainerState, PodState } from './state.ts';
import type { World } from './world.ts';

const KEPT_RUNS = 32;
const KEPT_STARTS_IN_SANDBOX = 32;
const STARTING = ['RunPodSandbox', 'PullImage', 'CreateContainer', 'StartContainer'];
/** These Warnings come beside a pod's start, and do not say why it waits. */
const BESIDE_THE_POINT =
  /^(BackOff|Unhealthy|Probe\w+|FailedScheduling|NodeNotReady|DNSConfigForming|MissingClusterDNS|FailedToRetrieveImagePullSecret)$/;

/** One run of a container. The runtime knows even of those that were too brief for the agent to see. */
export interface RunState {
  /** More than one if the runtime learnt late of an OOM kill. */
  exits: EventOf<'exit'>[];
  /** When the kernel last killed one of its processes for lack of memory. */
  oomKilledAt?: number;
  /** When the kubelet had it removed. */
  removedAt?: number;
}

/** How a container's readiness probe has gone, if that runs a command. */
export interface Readiness {
  /** Absent if the latest call failed, as on a timeout. */
  passed?: boolean;
  /** The first and the latest probe with that outcome. */
  since: number;
  at: number;
  passedAt: number;
  notPassedAt: number;
}

export interface Progress {
  /** By the container's id. */
  runs: Map<string, RunState>;
  boundAt: number;
  /** When the API first showed a terminal phase. */
  finishedAt: number;
  /** The containers that it showed as terminated then, by id. */
  finishedWith: string[];
  /** When its DisruptionTarget condition last became True, and with what reason. */
  disrupted?: { t: number; reason: string };
  /** The kubelet's latest call to start any of it. */
  attemptedAt: number;
  /** The first containers that it asked to start in the latest sandbox, if that was seen to be made. */
  startedInSandbox?: string[];
  /** The sandbox before that was lost with a container that had been created and not started. */
  leftUnstarted?: boolean;
  /** The latest Warning that may say why it does not start. */
  explainedAt: number;
  /** A rule has had a hand in what the kubelet was told of its containers' status. */
  misinformed: boolean;
}

export const noProgress = (): Progress => ({
  runs: new Map(),
  boundAt: Infinity,
  finishedAt: Infinity,
  finishedWith: [],
  disrupted: undefined,
  attemptedAt: -Infinity,
  startedInSandbox: undefined,
  leftUnstarted: undefined,
  explainedAt: -Infinity,
  misinformed: false,
});

export function noteStatus(world: World, { t, pod: record }: EventOf<'pod'>): void {
  const { progress, previous, record: latest } = world.pod(record.mirrorOf ?? record.uid);
  if (latest !== record) return;
  if (record.node !== undefined) progress.boundAt = Math.min(progress.boundAt, t);
  if (isTerminal(record.phase) && progress.finishedAt === Infinity)
    progress.finishedWith = record.containers.flatMap(({ id, state }) => (id && state === 'terminated' ? id : []));
  progress.finishedAt = isTerminal(record.phase) ? Math.min(progress.finishedAt, t) : Infinity;
  if (record.disruption !== undefined && record.disruption !== previous?.disruption)
    progress.disrupted = { t, reason: record.disruption };
}

export function noteWarning(world: World, { t, uid = '', reason }: EventOf<'warning'>): void {
  const pod = world.pods.get(uid);
  if (pod && !BESIDE_THE_POINT.test(reason)) pod.progress.explainedAt = t;
}

export function noteCall(world: World, call: Call): void {
  const { t, method, stage, container, code, rule } = call;
  const pod = world.pods.get(call.pod ?? '');
  if (!pod) return;
  if (STARTING.includes(method)) pod.progress.attemptedAt = t;
  const { startedInSandbox: starts } = pod.progress;
  if (method === 'StartContainer' && stage === 'begin' && starts && starts.length < KEPT_STARTS_IN_SANDBOX)
    starts.push(container ?? '');
  if (method === 'RunPodSandbox' && stage === 'end' && (call.effect ?? code === 'OK')) noteSandbox(pod);
  if (stage !== 'end' || container === undefined) return;
  if (method === 'RemoveContainer' && code === 'OK') runOf(pod, container).removedAt ??= t;
  if (method === 'ContainerStatus' && rule !== undefined) pod.progress.misinformed = true;
  const live = pod.node?.containers.get(container);
  // A kubelet that exits in the middle of a probe has no result from it.
  if (method === 'ExecSync' && live && code !== 'Canceled' && (code !== 'OK' || rule !== undefined))
    noteOutcome(live, undefined, t);
}

function noteSandbox({ calls, progress }: PodState): void {
  const [created, started] = ['CreateContainer', 'StartContainer'].map((method) => calls.get(method)?.ended);
  progress.leftUnstarted = created?.effect === true && !(started?.effect && started.container === created.container);
  progress.startedInSandbox = [];
}

export function applyExit(world: World, exit: EventOf<'exit'>): void {
  const pod = world.pod(exit.pod);
  const run = runOf(pod, exit.container);
  run.exits = [...run.exits.slice(-1), exit];
  pod.changedAt = exit.t;
}

export function applyOomKill(world: World, { t, pod, container }: EventOf<'oom'>): void {
  runOf(world.pod(pod), container).oomKilledAt = t;
}

export function applyProbe(world: World, { t, node, container: id, command, passed }: EventOf<'probe'>): void {
  const container = world.node(node).containers.get(id);
  if (container?.spec?.probes?.readiness?.command === command) noteOutcome(container, passed, t);
  if (passed && container?.spec?.probes?.startup?.command === command) container.passedStartup = true;
}

function noteOutcome(container: ContainerState, passed: boolean | undefined, t: number): void {
  const { readiness: last, pod } = container;
  container.readiness = {
    passed,
    since: last && last.passed === passed ? last.since : t,
    at: t,
    passedAt: passed ? t : (last?.passedAt ?? -Infinity),
    notPassedAt: passed ? (last?.notPassedAt ?? -Infinity) : t,
  };
  pod.changedAt = t;
}

function runOf({ progress: { runs } }: PodState, id: string): RunState {
  const run = runs.get(id) ?? { exits: [], removedAt: undefined };
  if (runs.set(id, run).size > KEPT_RUNS) runs.delete(runs.keys().next().value!);
  return run;
}
