// The API's objects as etcd had them at one moment. Each kind has a watch of its own, and those arrive out of order,
// so every change waits here until the others have had their say, and is then applied in the order of its version.
import type { EventOf } from '../../history/events.ts';
import type { ObjectRecord } from '../../history/objects.ts';
import type { NodeRecord, PodRecord, VolumeRecord } from '../../history/records.ts';
import type { Subject } from './subject.ts';
import { API_LAG } from './tolerances.ts';

/** Pods, nodes, volumes and namespaces are given the shape of the other kinds. */
export type Snapshot = ObjectRecord & { pod?: PodRecord; node?: NodeRecord; volume?: VolumeRecord };

/** Times are those of receipt, and -Infinity for what was already so when a list showed it. */
export interface StoredObject {
  record: Snapshot;
  createdAt: number;
  changedAt: number;
  deletedAt?: number;
  /** What the rest of the world knows of it and of its namespace. */
  subject: Subject;
}

export interface Change {
  t: number;
  object: StoredObject;
  /** Absent for a creation. */
  before?: Snapshot;
  gone: boolean;
  /** It has its true place among the changes of every kind, which nothing from a list or a gap has. */
  isInOrder: boolean;
}

export interface Arrival extends Pick<EventOf<'object'>, 't' | 'version' | 'gone'> {
  record: Snapshot;
  subject: Subject;
}

const NONE: ReadonlySet<StoredObject> = new Set();

export class StoredObjects {
  /** The kinds whose first list is complete. */
  readonly kinds = new Set<string>();
  /** When a change last came too late for its place. What was concluded just before may be wrong. */
  disorderedAt = -Infinity;
  readonly #byUid = new Map<string, StoredObject>();
  readonly #groups = new Map<string, Set<StoredObject>>();
  readonly #listeners: ((change: Change) => void)[] = [];
  /** Each has a version. */
  readonly #waiting: Arrival[] = [];
  #version = 0;

  get(uid: string | undefined): StoredObject | undefined {
    return this.#byUid.get(uid ?? '');
  }

  all(): Iterable<StoredObject> {
    return this.#byUid.values();
  }

  ofKind(kind: string, namespace?: string): StoredObject[] {
    return [...(this.#groups.get(namespace === undefined ? kind : `${kind}/${namespace}`) ?? NONE)];
  }

  dependentsOf({ record }: StoredObject): StoredObject[] {
    return [...(this.#groups.get(record.uid) ?? NONE)];
  }

  /** The listener sees the objects as they were just after the change. */
  listen(listener: (change: Change) => void): void {
    this.#listeners.push(listener);
  }

  take(arrival: Arrival): void {
    const { version } = arrival;
    if (version === undefined) this.release(Infinity);
    else if (version < this.#version) this.disorderedAt = arrival.t;
    else {
      const after = this.#waiting.findLastIndex((each) => each.version! <= version);
      return void this.#waiting.splice(after + 1, 0, arrival);
    }
    this.#apply(arrival, false);
  }

  release(now: number): void {
    const last = this.#waiting.findLastIndex(({ t }) => now - t >= API_LAG);
    for (const arrival of this.#waiting.splice(0, last + 1)) {
      this.#version = arrival.version!;
      this.#apply(arrival, true);
    }
  }

  #apply({ t, record, subject, gone }: Arrival, isInOrder: boolean): void {
    const known = this.#byUid.get(record.uid);
    // Only a damaged history gives one uid to objects of two kinds.
    if (known && known.record.kind !== record.kind) return;
    const since = isInOrder ? t : -Infinity;
    const object = known ?? { record, subject, createdAt: since, changedAt: t, deletedAt: undefined };
    const before = known?.record;
    if (!before || gone || !hasSameGroups(before, record))
      this.#regroup(object, before ? groupsOf(before) : [], gone ? [] : groupsOf(record));
    object.record = record;
    object.changedAt = t;
    if (gone || record.terminating) object.deletedAt ??= since;
    if (gone) this.#byUid.delete(record.uid);
    else this.#byUid.set(record.uid, object);
    for (const listener of this.#listeners) listener({ t, object, before, gone: gone === true, isInOrder });
  }

  #regroup(object: StoredObject, from: string[], to: string[]): void {
    for (const key of from) if (!to.includes(key)) this.#leave(key, object);
    for (const key of to) this.#groups.set(key, (this.#groups.get(key) ?? new Set()).add(object));
  }

  #leave(key: string, object: StoredObject): void {
    const group = this.#groups.get(key);
    if (group?.delete(object) && group.size === 0) this.#groups.delete(key);
  }
}

const groupsOf = ({ kind, namespace, owners = [] }: Snapshot): string[] => [
  kind,
  `${kind}/${namespace}`,
  ...owners.map(({ uid }) => uid),
];

/** Of two records of one kind. */
const hasSameGroups = (a: Snapshot, b: Snapshot): boolean =>
  a.namespace === b.namespace &&
  a.owners?.length === b.owners?.length &&
  (a.owners?.every(({ uid }, index) => uid === b.owners![index]!.uid) ?? true);
