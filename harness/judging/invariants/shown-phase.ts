// A pod's phase against its last one and its containers' statuses. Part of status-tells-truth.
import type { PodRecord } from '../../history/records.ts';
import { promises } from '../kubernetes/promises.ts';
import { isKubeletsDecision } from '../world/endings.ts';
import { isFull, isTerminal } from '../world/queries.ts';
import type { ContainerState, PodState } from '../world/state.ts';
import { API_LAG } from '../world/tolerances.ts';
import type { World } from '../world/world.ts';
import type { Source } from './invariant.ts';
import { canRestartAll, isFailedUnseen, willRestart } from './pod-status.ts';

/** What is wrong with a pod's latest record. `text` follows the pod's name. */
export interface Untruth {
  clause: string;
  text: string;
  needs?: Source[];
  container?: ContainerState;
  /** It is no fault of Kubernetes' or the runtime's, and `text` says what could not be checked. */
  isUnchecked?: true;
  /** An excuse that another observer may bring a little later. */
  unless?: () => boolean;
}

export function* untruePhase(world: World, pod: PodState, now: PodRecord): Iterable<Untruth> {
  const before = pod.previous;
  if (before?.phase === now.phase) return;
  const text = `went from ${before?.phase} to ${now.phase}${now.reason ? ` (${now.reason})` : ''}`;
  if (isTerminal(before?.phase)) yield { clause: 'terminal-phase-changed', text, needs: [] };
  else if (before && wentBackwards(world, pod, before, now))
    yield { clause: 'phase-went-back', text, needs: ['pod', 'container'] };

  const mains = now.containers.filter(({ role }) => role === 'main');
  for (const { name, state, exitCode } of now.phase === 'Succeeded' ? mains : []) {
    const fault = state === 'terminated' ? exitCode !== 0 && `exited with ${exitCode}` : isFull(now) && 'has not ended';
    if (fault) yield { clause: 'false-success', text: `is Succeeded although container ${name} ${fault}`, needs: [] };
  }
  if (!before || !isTerminal(now.phase) || isTerminal(before.phase) || !isFull(now)) return;
  if (now.reason !== undefined || now.disruption !== undefined || isFailedUnseen(pod)) return;

  // A sidecar's exit code counts for nothing.
  if (now.phase === 'Failed' && now.containers.every(({ role, exitCode }) => role === 'sidecar' || exitCode === 0))
    yield { clause: 'false-failure', text: 'is Failed with no reason, although its containers exited 0', needs: [] };
  const owed = mains.find((each) => willRestart(now, each));
  // A pod that the kubelet ended is for `ending-is-reported`.
  if (owed && pod.deletions.length === 0 && now.mirrorOf === undefined && !pod.endings.some(isKubeletsDecision)) {
    const why = `although nothing ended it and its policy restarts container ${owed.name}`;
    yield { clause: 'finished-unasked', text: `is ${now.phase} ${why}`, needs: ['pod', 'log'] };
  }
}

/** The phase is Pending until the latest sandbox has been initialized, whatever ran in an earlier one. */
export function* runningUninitialized(
  { containers, deletions, endings, progress }: PodState,
  now: PodRecord,
): Iterable<Untruth> {
  const starts = progress.startedInSandbox;
  if (now.phase !== 'Running' || !starts || !isFull(now) || canRestartAll(now)) return;
  if (deletions.length > 0 || endings.some(isKubeletsDecision) || progress.misinformed) return;
  const initial = now.containers.filter(({ role }) => role !== 'main');
  const hasMain = containers.some(({ id, spec }) => spec?.role === 'main' && starts.includes(id));
  if (hasMain || starts.length > initial.length) return;
  const awaited = initial.find(
    ({ id = '', role, state, started }) => state === 'running' && starts.includes(id) && (role === 'init' || !started),
  );
  if (!awaited) return;
  const container = containers.find(({ id }) => id === awaited.id);
  const text = `is Running while its sandbox still waits for init container ${awaited.name}`;
  if (container) yield { clause: 'running-uninitialized', text, container, needs: ['pod', 'container', 'call'] };
}

/** A new sandbox runs the init containers again, and the pod is Pending meanwhile. A static pod starts afresh on a reboot. */
function wentBackwards(world: World, pod: PodState, before: PodRecord, now: PodRecord): boolean {
  if (before.phase !== 'Running' || now.phase !== 'Pending') return false;
  // So does a rule that restarts all of the containers, once one has exited.
  if (canRestartAll(now) && (pod.progress.runs.size > 0 || pod.containers.some(({ diedAt }) => diedAt !== undefined)))
    return false;
  if (pod.deletions.length > 0) {
    if (!promises(world.kubeletOf(pod.node), 'podWorkersOwnTermination')) return false;
    if (!wasStartingAnew(pod)) return true;
  }
  return !hasLostSandbox(pod) || (now.mirrorOf === undefined && now.containers.every(({ role }) => role === 'main'));
}

/** Its main containers have run, but not in the latest sandbox, which is from before the kubelet heard of the deletion. */
function wasStartingAnew({ containers, calls, deletions }: PodState): boolean {
  const startsOf = (test: (container: ContainerState) => boolean) =>
    containers.filter(test).map((each) => each.startedAt);
  const madeAt = calls.get('RunPodSandbox')?.begun?.t ?? Math.max(...startsOf(({ name }) => name === undefined));
  const mains = startsOf(({ spec }) => spec?.role === 'main');
  return mains.length > 0 && Math.max(...mains) < madeAt && madeAt <= deletions[0]!.t + API_LAG;
}

/** One with no process, as CRI-O makes them, is lost with its node or when the kubelet stops it. */
export function hasLostSandbox({ containers, calls }: PodState): boolean {
  const sandboxes = containers.filter(({ name }) => name === undefined);
  if (sandboxes.length > 0) return sandboxes.some(({ diedAt }) => diedAt !== undefined);
  return containers.some(({ lost }) => lost) || calls.has('StopPodSandbox');
}
