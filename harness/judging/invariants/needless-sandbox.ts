// No sandbox is made for a pod that has nothing left to run: it takes an address, and may never be stopped.
// Part of ended-stays-ended.
// https://github.com/kubernetes/kubernetes/pull/92614
import type { ContainerRecord } from '../../history/records.ts';
import { isFull, podLabel } from '../world/queries.ts';
import type { Call, PodState } from '../world/state.ts';
import type { World } from '../world/world.ts';
import type { Finding } from './invariant.ts';
import { willRestart } from './pod-status.ts';

export function needlessSandbox(world: World, { method, stage, pod: uid = '' }: Call): Finding | undefined {
  const pod = method === 'RunPodSandbox' && stage === 'begin' ? world.pods.get(uid) : undefined;
  // The same static pod may be declared again.
  if (!pod || !isFull(pod.record) || pod.record.mirrorOf !== undefined) return undefined;
  if ((pod.misinformedAt ?? pod.node?.misinformedAt) !== undefined) return undefined;
  if (!pod.record.containers.every((each) => each.role !== 'main' || isKnownToBeDone(pod, each))) return undefined;
  return {
    clause: 'needless-sandbox',
    subject: { pods: [pod] },
    needs: ['pod', 'container', 'call'],
    message: `a new sandbox was made for ${podLabel(pod)}, although its containers had ended for good`,
  };
}

/** The runtime has told the kubelet of its exit. A sync that took it to be alive would have stopped it first. */
function isKnownToBeDone({ record, containers, earlyStops, progress }: PodState, spec: ContainerRecord): boolean {
  const run = containers.findLast(({ name }) => name === spec.name);
  const id = run?.id ?? spec.id;
  if (run?.firstStop || earlyStops?.some(({ container }) => container === id)) return false;
  const exitCode = progress.runs.get(id ?? '')?.exits.at(-1)?.exitCode;
  return willRestart(record!, { ...spec, state: 'terminated', exitCode }) === false;
}
