// A kubelet forgets a pod of which nothing is left. Part of nothing-outlives-pod.
// What it keeps only in memory shows in its logging errors about the pod, or making calls for it, again and again.
import type { EventOf } from '../../history/events.ts';
import { CONTAINER_COLLECTION, POD_RESYNC } from '../kubernetes/timers.ts';
import { holdingsOf, liveContainers, mountsOf, podLabel, uidsIn } from '../world/queries.ts';
import type { PodState } from '../world/state.ts';
import type { World } from '../world/world.ts';
import { seconds, type Check, type Obligation } from './invariant.ts';

/** A repeated line is recorded once a minute, and a volume's operation is retried about every two. */
const LONGEST_SILENCE = 2 * CONTAINER_COLLECTION + 10_000;
const REMEMBERED = 5 * CONTAINER_COLLECTION;
const TROUBLE = /^[EW]\d{4} /;

interface Trace {
  pod: PodState;
  /** One kubelet's, with no long silence between them. */
  work?: { first: number; last: number; latest: string };
}

export function unforgottenPods(world: World): Required<Pick<Check, 'on' | 'obligations'>> {
  const traces = new Map<string, Trace>();

  function note(uid: string, { t, node }: EventOf<'log' | 'call'>, latest: string): void {
    const trace = traces.get(uid);
    if (trace?.pod.node?.name !== node) return;
    const { pod, work } = trace;
    if (holdingsOf(pod).length + mountsOf(pod).length + liveContainers(pod).length > 0) return;
    const goesOn = work && t - work.last <= LONGEST_SILENCE && work.first > pod.node!.kubeletRestartedAt;
    trace.work = { first: goesOn ? work.first : t, last: t, latest };
  }

  return {
    on: {
      pod({ pod: { uid, mirrorOf }, gone }) {
        const pod = gone && mirrorOf === undefined && world.pods.get(uid);
        if (pod) traces.set(uid, { pod });
      },
      log(event) {
        if (event.unit !== 'kubelet' || !TROUBLE.test(event.line)) return;
        for (const uid of uidsIn(event.line)) note(uid, event, `it logged: ${event.line}`);
      },
      call(event) {
        if (event.pod && event.stage === 'end') note(event.pod, event, `it called ${event.method}`);
      },
    },
    *obligations(): Iterable<Obligation> {
      for (const [uid, { pod, work }] of traces) {
        if (world.now - (work?.last ?? pod.goneAt ?? 0) > REMEMBERED) traces.delete(uid);
        // Work that was under way, and its retries, end within a sync.
        if (!work || work.last - work.first < CONTAINER_COLLECTION / 2) continue;
        if (world.now - work.last > LONGEST_SILENCE) continue;
        yield {
          key: `${uid}/unforgotten`,
          clause: 'unforgotten',
          subject: { pods: [pod], nodes: [pod.node!] },
          since: work.first,
          // By then it has been heard from after a whole sync.
          allowed: POD_RESYNC + LONGEST_SILENCE,
          wait: 'clean-up',
          message: () =>
            `${pod.node!.name} went on working for ${podLabel(pod)} for ${seconds(work.last - work.first)} when nothing was left of it. Last, ${work.latest}`,
        };
      }
    },
  };
}
