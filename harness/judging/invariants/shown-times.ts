// What a status says of the past: when the pod and its containers started and ended. Part of status-tells-truth.
// https://kubernetes.io/docs/reference/kubernetes-api/workload-resources/pod-v1/#PodStatus
import type { PodRecord } from '../../history/records.ts';
import { SECOND, STATUS_PERIOD } from '../kubernetes/timers.ts';
import type { PodState } from '../world/state.ts';
import { MADE_UP } from './pod-status.ts';
import type { Untruth } from './shown-phase.ts';

const inWords = (time: number | undefined): string => (time ? new Date(time * SECOND).toJSON() : 'none');

export function* untrueTimes({ previous, progress }: PodState, now: PodRecord): Iterable<Untruth> {
  // A static pod's status starts afresh with its kubelet.
  if (!previous || now.mirrorOf !== undefined || progress.misinformed) return;
  const wrong = (text: string): Untruth => ({ clause: 'wrong-time', text, needs: ['pod'] });
  const changed = (what: string, before: number | undefined, after: number | undefined): Untruth[] =>
    before && before !== after ? [wrong(`showed ${what} as ${inWords(before)}, and then as ${inWords(after)}`)] : [];

  yield* changed('its startTime', previous.startTime, now.startTime);
  for (const [index, { name, id, state, reason, startedAt, finishedAt = 0 }] of now.containers.entries()) {
    const before = previous.containers[index];
    if (id === undefined || before?.id !== id || !before.startedAt || reason === MADE_UP) continue;
    yield* changed(`the start of container ${name}`, before.startedAt, startedAt);
    if (state !== 'terminated') continue;
    yield* changed(`the end of container ${name}`, before.finishedAt, finishedAt);
    // The runtime notes the start once the process runs, which may be after a quick one has ended.
    if (before.state === 'running' && (before.startedAt - finishedAt) * SECOND > STATUS_PERIOD)
      yield wrong(`showed the end of container ${name} as ${inWords(finishedAt)}, which is before its start`);
  }
}
