// Passes the API's events on to the stored objects, and words what the controllers' promises are about.
import type { Event, EventOf } from '../../history/events.ts';
import type { ObjectRecord } from '../../history/objects.ts';
import type { Arrival, Snapshot } from './stored-objects.ts';
import type { Subject } from './subject.ts';
import type { World } from './world.ts';

const LISTED_KINDS = { pod: 'Pod', namespace: 'Namespace', node: 'Node', volume: 'PersistentVolume' } as const;

export const objectLabel = ({ kind, namespace, name }: ObjectRecord): string =>
  [kind === 'PersistentVolume' ? 'pv' : kind.toLowerCase(), namespace, name].filter(Boolean).join('/');

/** Before the rest of the world takes the event in, which forgets a namespace as soon as it has gone. */
export function applyStored(world: World, event: Event): void {
  const { stored } = world;
  switch (event.kind) {
    case 'tick':
      return stored.release(event.t);
    case 'close':
      return stored.release(Infinity);
    case 'listed':
      if (event.of !== 'attachment')
        stored.kinds.add(event.of === 'object' ? (event.only ?? '') : LISTED_KINDS[event.of]);
      return;
    case 'object':
      note(world, event);
      return take(world, event, event.object, {});
    case 'pod': {
      const { pod } = event;
      const { uid, namespace, name, finalizers, owners } = pod;
      const terminating = pod.deletionGrace === undefined ? undefined : true;
      const record = { uid, kind: 'Pod', namespace, name, terminating, finalizers, owners, pod } as const;
      return take(world, event, record, { pods: [world.pod(pod.mirrorOf ?? uid)] });
    }
    case 'volume': {
      const { volume } = event;
      const { uid, name, terminating, finalizers } = volume;
      const record = { uid, kind: LISTED_KINDS.volume, name, terminating, finalizers, volume };
      return take(world, event, record, { volumes: [world.volume(name)] });
    }
    case 'node':
      return take(
        world,
        event,
        { uid: event.record.uid, kind: 'Node', name: event.record.name, node: event.record },
        {},
      );
    case 'namespace': {
      const { uid, name, terminating } = event.namespace;
      return take(world, event, { uid, kind: 'Namespace', name, terminating: terminating || undefined }, {});
    }
    default:
      return;
  }
}

function take(
  world: World,
  { t, version, gone }: Omit<Arrival, 'record' | 'subject'>,
  record: Snapshot,
  subject: Subject,
): void {
  const isBlind = world.conditions.until('observer-blind') === Infinity;
  const namespace = world.namespaces.get(record.namespace ?? (record.kind === 'Namespace' ? record.name : ''));
  const known = world.stored.get(record.uid)?.subject;
  if (known) known.namespace ??= namespace;
  world.stored.take({
    t,
    version: isBlind ? undefined : version,
    gone,
    record,
    subject: known ?? { namespace, ...subject },
  });
}

/** What a list of one kind says is gone, by leaving it out. */
export function objectsMissingFrom(world: World, { t, only = '', uids }: EventOf<'listed'>): Event[] {
  const listed = new Set(uids);
  world.stored.release(Infinity);
  return world.stored
    .ofKind(only)
    .filter(({ record }) => !listed.has(record.uid))
    .map(({ record }) => ({ t, kind: 'object', object: record, gone: true }));
}

export function describeObject({ object, gone }: EventOf<'object'>): string {
  const { terminating, job, replicas } = object;
  const states = [
    terminating && 'Terminating',
    job?.suspended && 'suspended',
    ...Object.entries(job?.conditions ?? {}).map(([type, reason]) => (reason ? `${type} (${reason})` : type)),
  ].filter(Boolean);
  const state = gone ? 'is gone' : states.length > 0 ? `is ${states.join(', ')}` : 'exists';
  return `${objectLabel(object)} ${state}${replicas === undefined || gone ? '' : `, with replicas: ${replicas}`}`;
}

/** A namespace's timeline has the ends of its objects. One that is being emptied would be all of them. */
function note(world: World, event: EventOf<'object'>): void {
  const { t, object, gone } = event;
  const namespace = world.namespaces.get(object.namespace ?? '');
  const isEnding = gone ?? object.terminating ?? Object.keys(object.job?.conditions ?? {}).length > 0;
  if (isEnding && (namespace?.terminatingAt === undefined || namespace.pods.size > 0))
    namespace?.timeline.add(t, 'api', describeObject(event));
}
