// A container that keeps exiting waits longer before each restart but the first. Part of ended-stays-ended.
// https://kubernetes.io/docs/concepts/workloads/pods/pod-lifecycle/#restart-policy
//
// Both times are the node's own, from the status. Restarts that no status shows only make the true back-off longer.
import type { ContainerRecord, PodRecord } from '../../history/records.ts';
import { FIRST_RESTART_DELAY, LONGEST_RESTART_DELAY, SECOND } from '../kubernetes/timers.ts';
import { podLabel } from '../world/queries.ts';
import type { PodState } from '../world/state.ts';
import { seconds, type Finding } from './invariant.ts';
import { canRestartAll, MADE_UP } from './pod-status.ts';

/** The kubelet forgets a back-off that it has not raised for this long. */
const FORGOTTEN_AFTER = 2 * LONGEST_RESTART_DELAY;

/** One container's restarts under one kubelet, in one sandbox, with one spec. */
interface Series {
  /** Any change in these begins the back-off anew. */
  setting: unknown[];
  /** The run that was last shown. */
  id: string;
  restarts: number;
  /** The exit before the latest of those restarts, in seconds. */
  exitedAt: number;
  /** One restart may be early because someone removed the dead container, from which the kubelet counts. */
  wasEarly: boolean;
}

export function followBackOffs(): (pod: PodState, record: PodRecord) => Iterable<Finding> {
  const followed = new WeakMap<PodState, Map<string, Series>>();
  return function* (pod, record) {
    const { node, calls, misinformedAt } = pod;
    if (!node?.kubelet.config?.usualBackOff || record.mirrorOf !== undefined || canRestartAll(record)) return;
    if ((misinformedAt ?? node.misinformedAt) !== undefined) return;
    const byName = followed.get(pod) ?? new Map<string, Series>();
    followed.set(pod, byName);
    for (const container of record.containers) {
      const { name, id, revision, startedAt, lastState } = container;
      const series = byName.get(name);
      if (id === undefined || id === series?.id) continue;
      const setting = [
        node.kubelet,
        calls.get('RunPodSandbox')?.begun,
        revision,
        record.generation,
        record.resizePending,
      ];
      if (!series?.setting.every((each, index) => each === setting[index])) {
        byName.set(name, { setting, id, restarts: 0, exitedAt: -Infinity, wasEarly: false });
        continue;
      }
      series.id = id;
      if (!startedAt || !lastState?.finishedAt || !exitedByItself(pod, lastState)) continue;
      if ((startedAt - series.exitedAt) * SECOND >= FORGOTTEN_AFTER) series.restarts = 0;
      const owed = series.restarts && Math.min(FIRST_RESTART_DELAY * 2 ** (series.restarts - 1), LONGEST_RESTART_DELAY);
      const waited = (startedAt - lastState.finishedAt) * SECOND;
      series.restarts += 1;
      series.exitedAt = lastState.finishedAt;
      // The API drops the fractions of a second.
      if (owed === 0 || waited >= owed - SECOND) continue;
      if (series.wasEarly)
        yield {
          clause: 'back-off-cut',
          subject: { pods: [pod] },
          needs: ['pod', 'call', 'daemon'],
          message: `container ${name} of ${podLabel(pod)} was restarted ${seconds(waited)} into a back-off of at least ${seconds(owed)}`,
        };
      series.wasEarly = true;
    }
  };
}

/** One that the kubelet stops is restarted in the same sync, by a status from before its end. */
function exitedByItself(pod: PodState, { id = '', reason }: NonNullable<ContainerRecord['lastState']>): boolean {
  const { containers, earlyStops, progress, calls } = pod;
  return (
    reason !== MADE_UP &&
    !containers.some((each) => each.id === id && each.firstStop) &&
    !earlyStops?.some(({ container }) => container === id) &&
    (progress.runs.get(id)?.removedAt ?? Infinity) > (calls.get('StartContainer')?.begun?.t ?? -Infinity)
  );
}
