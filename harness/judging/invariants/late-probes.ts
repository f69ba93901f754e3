// A deleted pod's liveness and startup probes stop, as they would call its orderly exit a failure.
// Part of clean-delete-is-quiet.
// https://github.com/kubernetes/kubernetes/pull/98571
import type { EventOf } from '../../history/events.ts';
import { SECOND } from '../kubernetes/timers.ts';
import { isPodWide } from '../world/endings.ts';
import { deletedAt, podLabel } from '../world/queries.ts';
import type { ContainerState, PodState } from '../world/state.ts';
import { LONGEST_OBSERVER_DELAY } from '../world/tolerances.ts';
import type { World } from '../world/world.ts';
import { seconds, type Finding } from './invariant.ts';
import { REACTION } from './stops.ts';

const KINDS = ['liveness', 'startup'] as const;

export function lateProbe(world: World, { node, container: id, command }: EventOf<'probe'>): Finding | undefined {
  const container = world.node(node).containers.get(id);
  const probes = container?.spec?.probes;
  const kind = KINDS.find((each) => probes?.[each]?.command === command);
  return kind && probes?.readiness?.command !== command ? ifLate(world, container!, kind, world.now) : undefined;
}

/** Of a probe that runs no command only the failures are known, and their Event's text names no container. */
export function lateFailure(
  world: World,
  { t, uid = '', reason, message, ageMs }: EventOf<'warning'>,
): Finding | undefined {
  const pod = reason === 'Unhealthy' ? world.pods.get(uid) : undefined;
  const kind = KINDS.find((each) => message.toLowerCase().startsWith(`${each} probe failed`));
  if (!pod || !kind || ageMs === undefined) return undefined;
  if (pod.record?.containers.some(({ probes }) => probes?.[kind]?.command)) return undefined;
  const probed = pod.containers.filter(({ spec, diedAt = t }) => spec?.probes?.[kind] && diedAt >= t - ageMs);
  const container = probed.find(({ spec }) => spec!.role === 'sidecar') ?? probed[0];
  return container && ifLate(world, container, kind, t - ageMs);
}

function ifLate(world: World, container: ContainerState, kind: (typeof KINDS)[number], t: number): Finding | undefined {
  const { pod, name, spec } = container;
  if (isBusyWithAnother(pod) || pod.record!.mirrorOf !== undefined) return undefined;
  const steps = pod.containers.flatMap(({ spec, firstStop, hook }) => [
    firstStop,
    spec?.postStart ? undefined : hook?.begun,
  ]);
  const beganAt = Math.min(...steps.flatMap((call) => (call && call.t >= deletedAt(pod) ? call.t : [])));
  const dueAt = beganAt + spec!.probes![kind]!.timeout * SECOND + REACTION;
  if (t <= dueAt) return undefined;
  // Starvation can hold up a probe that was under way, and starts no other.
  const starved = Math.min(world.starvation.since(beganAt, t), LONGEST_OBSERVER_DELAY);
  return {
    clause: 'probed',
    subject: { pods: [pod], container },
    doubt: t <= dueAt + starved ? 'on a starved host' : undefined,
    message: `container ${name} of ${podLabel(pod)} still had its ${kind} probe run ${seconds(t - beganAt)} after the pod began to stop`,
  };
}

/** A pod's worker that is stopping a container for another cause has yet to turn to the deletion. */
const isBusyWithAnother = (pod: PodState): boolean =>
  pod.endings.some(
    (ending) =>
      isPodWide(ending) ||
      pod.containers.some(
        ({ name, startedAt, diedAt = Infinity }) =>
          name !== undefined && name === ending.container && startedAt <= ending.t && diedAt >= deletedAt(pod),
      ),
  );
