// Questions that the controllers' invariants ask of the stored objects.
import { CONTROLLER_PREFIX, OBJECT_KINDS } from '../../history/objects.ts';
import { SECOND } from '../kubernetes/timers.ts';
import { objectLabel } from '../world/apply-stored.ts';
import { isTerminal } from '../world/queries.ts';
import type { DeleteRequest } from '../world/state.ts';
import type { Change, Snapshot, StoredObject } from '../world/stored-objects.ts';
import type { Subject } from '../world/subject.ts';
import type { World } from '../world/world.ts';
import { couldHaveCaused, type Suspicion } from './controller-check.ts';

const RESOURCES = new Map([
  ['Pod', 'pods'],
  ['PersistentVolume', 'persistentvolumes'],
  ...Object.entries(OBJECT_KINDS).map(([kind, { resource }]) => [kind, resource] as const),
]);

export const label = ({ record }: StoredObject): string => objectLabel(record);

/** Nothing that happens to a node holds a controller up, so it has none. */
export function about(world: World, ...objects: StoredObject[]): Subject {
  const inNamespace = objects.find(({ record }) => record.namespace !== undefined) ?? objects[0]!;
  return {
    namespace: inNamespace.subject.namespace ?? world.namespaces.get(inNamespace.record.namespace ?? ''),
    pods: objects.flatMap(({ subject }) => subject.pods ?? []),
    volumes: objects.flatMap(({ subject }) => subject.volumes ?? []),
    others: objects.filter(({ record }) => Object.hasOwn(OBJECT_KINDS, record.kind)).map(label),
    nodes: [],
  };
}

/** A history from before these objects were recorded has none of them. */
export const hasListed = ({ stored }: World, ...kinds: string[]): boolean =>
  kinds.every((kind) => stored.kinds.has(kind));

export const controllerOf = ({ stored }: World, { record }: StoredObject): StoredObject | undefined =>
  stored.get(record.owners?.find(({ controls }) => controls)?.uid);

/** A controller manager that starts again has lost what it had in memory, and a request that was under way. */
export const mayHaveRestartedSince = ({ conditions, existing }: World, t: number): boolean =>
  Boolean(existing) ||
  (['controllers-down', 'api-down', 'api-paused'] as const).some((name) => conditions.until(name) >= t);

export const podsOf = (world: World, owner: StoredObject): StoredObject[] =>
  world.stored.dependentsOf(owner).filter((each) => each.record.pod && controllerOf(world, each) === owner);

export const isUnfinished = ({ record }: StoredObject): boolean => !isTerminal(record.pod?.phase);
export const isActive = (pod: StoredObject): boolean => isUnfinished(pod) && !pod.record.terminating;

/** It is Ready, and has neither finished nor been deleted. */
export const isServing = ({ pod, terminating }: Snapshot): boolean =>
  pod?.ready === true && !isTerminal(pod.phase) && !terminating;

export const ordinalOf = ({ record }: StoredObject): number => Number(/\d+$/.exec(record.name)?.[0]);

/** A StatefulSet's minReadySeconds, in milliseconds, and 0 for any other kind. */
export const minReadyOfSet = ({ record: { statefulSet, rollout } }: StoredObject): number =>
  statefulSet ? (rollout?.minReadySeconds ?? statefulSet.minReadySeconds ?? 0) * SECOND : 0;

/** It is outside its StatefulSet's ordinals. */
export function isCondemned(pod: StoredObject, { record: { statefulSet, replicas = 1 } }: StoredObject): boolean {
  const place = ordinalOf(pod) - statefulSet!.firstOrdinal;
  return place < 0 || place >= replicas;
}

export const holds = (record: { finalizers?: string[] } | undefined, finalizer: string): boolean =>
  record?.finalizers?.includes(finalizer) ?? false;

export const beginsDeletion = ({ before, object, gone }: Change): boolean =>
  before !== undefined && !before.terminating && (gone || object.record.terminating === true);

/** The news of an object's going still shows its last finalizer. */
export const losesFinalizer = ({ before, object, gone }: Change, finalizer: string): boolean =>
  before?.terminating === true && holds(before, finalizer) && (gone || !holds(object.record, finalizer));

export const writeBy = (
  controller: string,
  verbs: string[],
  { record }: StoredObject,
): NonNullable<Suspicion['by']> => ({
  controller,
  verbs,
  resource: RESOURCES.get(record.kind) ?? '',
  namespace: record.namespace,
  name: record.name,
});

export const byController = (name: string) => (request: DeleteRequest) => request.user === CONTROLLER_PREFIX + name;

/** What `suspect` says of a pod's deletion, which stands only if every request that can have begun it is of one sort. */
export function ifDeleted(
  { t, object }: Change,
  isOfSort: (request: DeleteRequest) => boolean,
  suspect: () => Suspicion | undefined,
): Suspicion[] {
  const requests = () =>
    object.subject.pods![0]!.requests.filter((request) => !request.fromKubelet && couldHaveCaused(request, t));
  const suspicion = requests().every(isOfSort) ? suspect() : undefined;
  const isProved = () => requests().length > 0 && requests().every(isOfSort) && suspicion?.isProved?.() !== false;
  return suspicion ? [{ ...suspicion, isProved }] : [];
}
