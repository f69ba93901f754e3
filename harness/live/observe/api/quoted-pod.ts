import { withoutPodText } from '../../../agent/pod-text.ts';
import type { Untimed } from '../../../history/events.ts';

/** An Event's message, or a pod's own, can quote the pod's spec. */
export function withoutQuotedPod(event: Untimed): Untimed {
  if (event.kind === 'warning') return { ...event, message: withoutPodText(event.message) };
  if (event.kind !== 'pod' || !event.pod.message) return event;
  return { ...event, pod: { ...event.pod, message: withoutPodText(event.pod.message) } };
}
