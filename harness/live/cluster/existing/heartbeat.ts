// How `clean`, on any host and with any clock, tells a running watch from a killed one: a running one keeps changing its
// PriorityClass, which is the first thing that it makes.
import { PRIORITY_CLASSES, type Installation } from './objects.ts';
import type { Requester } from './requests.ts';

export const HEARTBEAT_MS = 5000;

/** Gives what stops it. A beat that fails is made up for by the next. */
export function startHeartbeat(api: Requester, { name }: Installation, everyMs = HEARTBEAT_MS): () => void {
  const timer = setInterval(() => {
    const patch = { metadata: { annotations: { 'kube-teardown/heartbeat': new Date().toISOString() } } };
    api.write('PATCH', `${PRIORITY_CLASSES}/${name}`, patch, 'application/merge-patch+json').catch(() => {});
  }, everyMs).unref();
  return () => clearInterval(timer);
}
