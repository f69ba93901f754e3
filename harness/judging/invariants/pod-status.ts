// How to read a pod's status. Shared by the invariants that judge one.
import type { ContainerRecord, PodRecord } from '../../history/records.ts';
import { POD_WORKER_RETRY, RELIST, STATUS_PERIOD } from '../kubernetes/timers.ts';
import { isKubeletsDecision, type Ending } from '../world/endings.ts';
import { hasNoMainToRun, isTerminal, liveContainers, restartsAfter } from '../world/queries.ts';
import type { PodState } from '../world/state.ts';
import { API_LAG } from '../world/tolerances.ts';

/** From a change on the node to the API's showing it, with one failed sync and one failed report. */
export const STATUS_DEADLINE = RELIST + POD_WORKER_RETRY + STATUS_PERIOD + API_LAG;
/** The kubelet's reason for an exit code that it has made up. */
export const MADE_UP = 'ContainerStatusUnknown';

const WAITED_FOR = ['RunPodSandbox', 'PullImage', 'CreateContainer', 'StartContainer', 'ExecSync'];
const REFUSAL_REASON =
  /^(OutOf.+|NodeAffinity|MatchNodeSelector|NodePorts|PodFitsHostPorts|UnexpectedAdmissionError|TopologyAffinityError|NodeShutdown|SysctlForbidden|TaintToleration)$/;
const REFUSAL_MESSAGE = /^Pod (was rejected|The node had condition|Predicate )/;

/** The kubelet's admission turned it down. */
export const isRefused = ({ phase, reason = '', message = '' }: PodRecord): boolean =>
  phase === 'Failed' && (REFUSAL_REASON.test(reason) || REFUSAL_MESSAGE.test(message));

/** By its Warnings, which also tell of a refusal that its status does not. */
export const wasWarnedOfRefusal = ({ warnings }: PodState): boolean =>
  [...warnings].some((reason) => REFUSAL_REASON.test(reason));

/** It is in the API, and is neither deleted nor finished. */
export const isActive = ({ record, goneAt, deletions }: PodState): boolean =>
  record !== undefined && goneAt === undefined && deletions.length === 0 && !isTerminal(record.phase);

/** The control plane fails the pods of a node that it has lost, whatever still runs there. */
export const isFailedUnseen = ({ record, node, progress }: PodState): boolean =>
  record?.phase === 'Failed' &&
  (record.disruption === 'DeletionByPodGC' ||
    (record.reason === undefined && (node?.conditions.until('node-unready') ?? Infinity) >= progress.finishedAt));

export const canRestartAll = ({ containers }: PodRecord): boolean => containers.some(({ restartsAll }) => restartsAll);

/** Whether it is to run again, as its status stands. Nothing is known if it has not ended. */
export function willRestart(record: PodRecord, container: ContainerRecord): boolean | undefined {
  const exitCode = container.state === 'waiting' ? container.lastState?.exitCode : container.exitCode;
  return exitCode === undefined || canRestartAll(record) ? undefined : restartsAfter(record, container, exitCode);
}

/** By its status, none of its main containers will run again. */
export const hasRunItsCourse = (record: PodRecord): boolean =>
  hasNoMainToRun(record, (each) => each.state === 'terminated' && willRestart(record, each) === false);

export const isInFlight = ({ calls }: PodState, method: string): boolean => {
  const { begun, ended } = calls.get(method) ?? {};
  return begun !== undefined && begun.id !== ended?.id && begun.t >= (ended?.t ?? -Infinity);
};

/** The reasons that the kubelet gives a pod which it has decided to end. `Shutdown` is 1.21's word. */
export const REASONS: Partial<Record<Ending['cause'], string[]>> = {
  eviction: ['Evicted'],
  'storage-limit': ['Evicted'],
  preemption: ['Preempting'],
  deadline: ['DeadlineExceeded'],
  shutdown: ['Terminated', 'Shutdown'],
};

/** A pod's worker neither reports nor starts anything while it waits for the runtime, a hook or a stop. */
export const isWorkerBusy = (pod: PodState): boolean =>
  WAITED_FOR.some((method) => isInFlight(pod, method)) ||
  pod.endings.some(isKubeletsDecision) ||
  liveContainers(pod).some(({ id, spec, firstStop }) => firstStop !== undefined || (spec?.postStart && spec.id !== id));
