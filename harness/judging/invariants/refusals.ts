// A kubelet's admission is for pods that it has not started, and goes by what the API shows. Part of pod-runs-or-ends.
import type { PodRecord } from '../../history/records.ts';
import { isFull, liveContainers, podLabel } from '../world/queries.ts';
import type { PodState } from '../world/state.ts';
import type { World } from '../world/world.ts';
import type { Finding } from './invariant.ts';
import { isRefused } from './pod-status.ts';

export function wrongRefusal(world: World, pod: PodState, record: PodRecord): Finding | undefined {
  const { previous } = pod;
  // A finished pod that is refused changes its phase, which is for `status-tells-truth`.
  if (!isFull(record) || !isRefused(record) || !previous || pod.progress.finishedAt < world.now) return undefined;
  const refused = `the kubelet refused ${podLabel(pod)} (${record.reason})`;
  const subject = { pods: [pod] };
  if (previous.containers.some(({ id, lastState }) => id ?? lastState))
    return { clause: 'refused-running', subject, message: `${refused} after it had run`, needs: ['pod'] };

  const resource = /^OutOf(.+)$/.exec(record.reason ?? '')?.[1] ?? '';
  const allocatable = pod.node?.record?.allocatable?.[resource];
  if (allocatable === undefined) return undefined;
  const others = [...world.pods.values()].filter((each) => each !== pod && each.node === pod.node);
  // A static pod takes its share before the API shows it.
  if (others.some((each) => !each.record && liveContainers(each).length > 0)) return undefined;
  const share = (each: PodState) => (resource === 'pods' ? 1 : (each.record?.requests?.[resource] ?? 0));
  const taken = others.filter((each) => countedAgainst(pod, each)).reduce((sum, each) => sum + share(each), 0);
  if (taken + share(pod) > allocatable) return undefined;
  const free = `the API showed ${round(allocatable - taken)} ${resource} free, and it needs ${round(share(pod))}`;
  return { clause: 'refused-with-room', subject, message: `${refused} although ${free}`, needs: ['pod', 'node'] };
}

/** The kubelet decided at some time after the pod was bound, so whatever was active at any of those counts. */
const countedAgainst = (refused: PodState, { record, progress, goneAt = Infinity }: PodState): boolean =>
  record !== undefined && Math.min(progress.finishedAt, goneAt) > refused.progress.boundAt;

const round = (amount: number): number => Math.round(amount * 1000) / 1000;
