// What a status goes on saying, or leaves unsaid, once a pod has stopped. Part of status-tells-truth.
// https://kubernetes.io/docs/concepts/workloads/pods/pod-lifecycle/#pod-conditions
import type { PodRecord } from '../../history/records.ts';
import { promises } from '../kubernetes/promises.ts';
import { isFull, isTerminal, podLabel } from '../world/queries.ts';
import type { PodState } from '../world/state.ts';
import type { World } from '../world/world.ts';
import { seconds, type Obligation } from './invariant.ts';
import { isFailedUnseen, isInFlight, isRefused, STATUS_DEADLINE } from './pod-status.ts';

export function* onceStopped(world: World, pod: PodState, record: PodRecord): Iterable<Obligation> {
  const { containers, node } = pod;
  if (containers.length === 0 || containers.some(({ diedAt }) => diedAt === undefined)) return;
  if (!isFull(record) || record.mirrorOf !== undefined || isFailedUnseen(pod) || pod.progress.misinformed) return;
  if (!promises(world.kubeletOf(node), 'podWorkersOwnTermination') || isInFlight(pod, 'RunPodSandbox')) return;
  const since = Math.max(pod.progress.attemptedAt, ...containers.map(({ diedAt }) => diedAt!));
  const owe = (clause: string, text: string): Obligation => ({
    key: `${pod.uid}/${clause}`,
    clause,
    subject: { pods: [pod] },
    since,
    allowed: STATUS_DEADLINE,
    wait: 'status',
    message: () => `${podLabel(pod)} ${text}, ${seconds(world.now - since)} after it had stopped`,
  });

  if (record.sandboxReady && hasNoSandbox(pod))
    yield owe('stale-condition', 'still had the condition PodReadyToStartContainers');
  // A refusal replaces a status whole.
  if (!isTerminal(record.phase) || isRefused(record)) return;
  const serving = record.containers.find(
    ({ role, state, ready, started }) => role === 'main' && state === 'terminated' && (ready === true || started),
  );
  if (record.containersReady) yield owe('stale-readiness', 'still had the condition ContainersReady');
  else if (serving) yield owe('stale-readiness', `still showed container ${serving.name} as started or ready`);
  const unreported = record.containers.find(
    ({ name, state = 'waiting', lastState }) =>
      state === 'waiting' && !lastState && containers.some((each) => each.name === name),
  );
  if (unreported) yield owe('exit-unreported', `showed no end of container ${unreported.name}`);
}

/** CRI-O's has no process to die, and stands until the kubelet stops it. */
const hasNoSandbox = ({ containers, calls }: PodState): boolean =>
  containers.some(({ name }) => name === undefined) ||
  (calls.get('StopPodSandbox')?.ended?.t ?? -Infinity) > (calls.get('RunPodSandbox')?.ended?.t ?? Infinity);
