// The OOM killer ends a container only at the limit that its spec gives, and its status then says OOMKilled.
// Part of stop-has-a-cause and of status-tells-truth.
// https://kubernetes.io/docs/concepts/configuration/manage-resources-containers/#requests-and-limits
import type { EventOf } from '../../history/events.ts';
import type { PodRecord } from '../../history/records.ts';
import { podLabel } from '../world/queries.ts';
import type { ContainerState, PodState } from '../world/state.ts';
import { API_LAG } from '../world/tolerances.ts';
import type { World } from '../world/world.ts';
import { workerBusyUntil } from './failed-probe.ts';
import type { Check, Obligation } from './invariant.ts';
import { isWorkerBusy, STATUS_DEADLINE } from './pod-status.ts';

const MIB = 2 ** 20;

/** A container may outlive the kill of one of its processes, and be stopped for another reason. */
export function diedOfOom({ progress, containers }: PodState, id: string | undefined): boolean {
  const { oomKilledAt = -Infinity, exits = [] } = progress.runs.get(id ?? '') ?? {};
  const { diedAt = exits[0]?.t ?? Infinity, firstStop } = containers.find((each) => each.id === id) ?? {};
  return diedAt - oomKilledAt <= API_LAG && !firstStop;
}

const limitsOf = ({ containers, resizePending }: PodRecord): string =>
  [resizePending === true, ...containers.map(({ memoryLimit }) => memoryLimit)].join();

/** It is to be replaced, and keeps its limit while it drains. A preStop hook may come before any stop shows. */
const isOutgoing = ({ pod, name, startedAt, firstStop }: ContainerState): boolean =>
  firstStop !== undefined ||
  pod.endings.some(({ t, cause, container }) => cause === 'changed' && container === name && t >= startedAt);

export function prematureOomKills(world: World): Required<Pick<Check, 'on' | 'obligations'>> {
  const resizedAt = new WeakMap<PodState, number>();
  const kills = new Set<EventOf<'oom'>>();

  function premature({ t, pod: uid, container: id, limitBytes = Infinity }: EventOf<'oom'>): Obligation | undefined {
    const pod = world.pods.get(uid);
    // A mirror may show the spec of a static pod's next version.
    if (!pod?.record || pod.record.resizePending || pod.record.mirrorOf !== undefined) return undefined;
    const container = pod.containers.find((each) => each.id === id);
    // A run that was too brief to be seen may be of any of them.
    const specs = container?.spec ? [container.spec] : pod.record.containers;
    const least = Math.min(...specs.map(({ memoryLimit = 0 }) => memoryLimit));
    const resized = resizedAt.get(pod);
    if (resized !== undefined && (pod.deletions.length > 0 || (container && isOutgoing(container)))) return undefined;
    const since = resized !== undefined && container ? Math.max(resized, workerBusyUntil(container)) : resized;
    // The kernel rounds a limit down to whole pages.
    if (limitBytes > least - MIB || t - (since ?? -Infinity) <= STATUS_DEADLINE) return undefined;
    return {
      key: `${id}/oom`,
      clause: 'oom-below-limit',
      subject: { pods: [pod], container },
      // A kubelet that is held up cannot carry a resize out.
      ...(since === undefined ? { since: t, allowed: 0 } : { since, allowed: STATUS_DEADLINE, wait: 'status' }),
      message: () =>
        `a container of ${podLabel(pod)} was OOM-killed at ${limitBytes / MIB} MiB, although its spec allows it ${least / MIB} MiB`,
    };
  }

  return {
    on: {
      pod({ t, pod: record }) {
        const pod = world.pods.get(record.uid);
        if (pod?.previous && limitsOf(pod.previous) !== limitsOf(record)) resizedAt.set(pod, t);
      },
      oom(kill) {
        const pod = world.pods.get(kill.pod);
        // A resize waits for the pod's worker, which the kill itself may free.
        if (!pod || !resizedAt.has(pod) || !isWorkerBusy(pod)) kills.add(kill);
      },
    },
    *obligations() {
      for (const kill of kills) {
        const obligation = world.now - kill.t <= API_LAG && premature(kill);
        if (obligation) yield obligation;
        else kills.delete(kill);
      }
    },
  };
}
