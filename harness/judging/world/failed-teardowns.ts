// A CNI DEL that failed. The kubelet is not always told, so the runtime's log is the source. Only mechanisms go by it.
import type { EventOf } from '../../history/events.ts';
import { shortId } from '../../history/short-id.ts';
import { CONTAINER_COLLECTION } from '../kubernetes/timers.ts';
import type { World } from './world.ts';

/** containerd words it so only while it undoes a sandbox that it could not make. CRI-O, which says `pod`, at any time. */
const FAILED = /msg="Failed to destroy network for (pod )?sandbox \S*?\b([0-9a-f]{64})\b/;

export const failedTeardownIn = ({ unit, line }: EventOf<'log'>): RegExpExecArray | null =>
  unit === 'containerd' ? FAILED.exec(line) : null;

export function noteFailedTeardown(world: World, event: EventOf<'log'>): void {
  const { t, node } = event;
  const [, isOfPod, id] = failedTeardownIn(event) ?? [];
  if (!id) return;
  const { failedTeardowns, holdings } = world.node(node);
  const holders = new Set([...holdings.values()].map(({ sandbox }) => sandbox));
  for (const [sandbox, failure] of failedTeardowns) {
    if (!holders.has(sandbox) && t - failure.t > CONTAINER_COLLECTION) failedTeardowns.delete(sandbox);
  }
  failedTeardowns.set(shortId(id), { t, during: isOfPod ? 'teardown' : 'undo' });
}
