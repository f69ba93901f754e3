// A ResourceQuota ceases to charge for a pod that has finished or gone.
// https://kubernetes.io/docs/concepts/policy/resource-quotas/#quota-on-object-count
import { COLLECTOR_RESYNC, QUOTA_RESYNC } from '../kubernetes/timers.ts';
import type { StoredObject } from '../world/stored-objects.ts';
import { controllerCheck } from './controller-check.ts';
import type { Invariant } from './invariant.ts';
import { about, hasListed, isActive, isUnfinished, label } from './stored-queries.ts';

/** A quota rounds each request up to a thousandth. */
const ROUNDING = 0.001;

export const quotaFollowsPods: Invariant = {
  promise: 'A ResourceQuota ceases to charge for a pod that has finished or gone.',
  needs: ['pod', 'object'],
  watch(world) {
    /** A pod's end has asked for a new sum. Otherwise a create that failed after its admission stays charged until the resync. */
    const woken = new WeakSet<StoredObject>();
    const judged = new WeakSet<object>();
    return controllerCheck(world, {
      judges: { pod: (pod) => judged.has(pod) },
      note({ object, before, gone, isInOrder }) {
        woken.delete(object);
        if (!before?.pod || !isInOrder) return;
        if (!gone && (isUnfinished(object) || object.record.terminating || !isActive({ ...object, record: before })))
          return;
        for (const quota of world.stored.ofKind('ResourceQuota', before.namespace)) {
          woken.add(quota);
          if (quota.record.charged) judged.add(object.subject.pods![0]!);
        }
      },
      *owed() {
        for (const quota of hasListed(world, 'Pod') ? world.stored.ofKind('ResourceQuota') : []) {
          const { uid, namespace, terminating, charged = {} } = quota.record;
          const pods = world.stored.ofKind('Pod', namespace).filter(isUnfinished);
          const most = (resource: string) =>
            pods.reduce(
              (sum, { record }) => sum + (resource === 'pods' ? 1 : (record.pod!.requests?.[resource] ?? 0) + ROUNDING),
              0,
            );
          const excess = Object.entries(charged).find(([resource, amount]) => amount > most(resource));
          if (!excess || terminating) continue;
          const pause = woken.has(quota) ? 0 : QUOTA_RESYNC;
          yield {
            clause: 'still-charged',
            uid: `${uid}/${quota.changedAt}/${woken.has(quota)}`,
            subject: about(world, quota),
            pause,
            // It stops for new kinds as the garbage collector does.
            timers: COLLECTOR_RESYNC + pause,
            message: `${label(quota)} still charged ${excess[1]} of ${excess[0]}, more than its ${pods.length} unfinished pods take`,
          };
        }
      },
    });
  },
};
