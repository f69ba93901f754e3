// What a pod's status had, and loses as the pod ends. Part of status-tells-truth.
// https://github.com/kubernetes/kubernetes/pull/128083
import type { PodRecord } from '../../history/records.ts';
import { promises } from '../kubernetes/promises.ts';
import { isFull, isTerminal } from '../world/queries.ts';
import type { PodState } from '../world/state.ts';
import type { World } from '../world/world.ts';
import { isRefused, wasWarnedOfRefusal } from './pod-status.ts';
import type { Untruth } from './shown-phase.ts';

const FIELDS = {
  qosClass: 'its qosClass',
  hasHostAddress: 'its hostIP',
  ready: 'its Ready condition',
  containersReady: 'its ContainersReady condition',
  sandboxReady: 'its PodReadyToStartContainers condition',
} as const;

type Field = keyof typeof FIELDS;

export function* erasures(world: World, pod: PodState, now: PodRecord): Iterable<Untruth> {
  const { previous: before, node } = pod;
  if (!before || !isFull(now) || now.mirrorOf !== undefined || pod.progress.misinformed) return;
  if (!isTerminal(now.phase) && now.deletionGrace === undefined) return;
  // A refusal replaces a status whole, as an eviction did before the pod workers owned termination.
  const isReplaced = isRefused(now) || !promises(world.kubeletOf(node), 'podWorkersOwnTermination');
  // A kubelet takes the hostIP from its Node, which a new one may have yet to read.
  const knowsNode = node !== undefined && !node.isGone && node.kubeletRestartedAt < pod.firstSeenAt;
  const isKept = (field: Field) =>
    isReplaced ? field === 'qosClass' && isRefused(now) : field !== 'hasHostAddress' || knowsNode;
  const lost: string[] = (Object.keys(FIELDS) as Field[])
    .filter((field) => isKept(field) && before[field] !== undefined && now[field] === undefined)
    .map((field) => FIELDS[field]);
  for (const [index, { name, role, state, lastState }] of isReplaced ? [] : now.containers.entries()) {
    const earlier = before.containers[index];
    if (earlier?.state && !state) lost.push(`the status of container ${name}`);
    // Any other lastState goes when its dead container is collected.
    else if (role === 'main' && earlier?.state === 'waiting' && earlier.lastState && state === 'waiting' && !lastState)
      lost.push(`the lastState of container ${name}`);
  }
  if (lost.length === 0) return;
  // A deleted pod that is refused keeps its phase and is given no reason, while its containers may still run.
  const mayBeRefusal = !isTerminal(now.phase) && before.ready !== undefined && now.ready === undefined;
  const unless = mayBeRefusal ? () => wasWarnedOfRefusal(pod) : undefined;
  yield { clause: 'erased', text: `lost ${lost.join(', ')} as it ended`, needs: ['pod'], unless };
}
