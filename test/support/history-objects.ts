// The objects around a synthetic history's pods, and the controllers' writes to them.
import type { EventOf, Untimed } from '../../harness/history/events.ts';
import { CONTROLLER_PREFIX, OBJECT_KINDS, type JobRecord, type ObjectRecord } from '../../harness/history/objects.ts';
import type { Pod, PodOptions } from './history-pod.ts';
import type { History } from './history.ts';

const WATCHED = ['pod', 'node', 'volume', 'namespace', 'object'];

/** Long enough for a change to be put in order, and for a suspicion of it to be confirmed. */
export const CONFIRMED = 15;

/** From here on every kind is watched, and each change has the next version unless it names one. */
export function watchObjects(h: History): History {
  const emit = h.emit.bind(h);
  const nodes = [h.controlPlane, h.worker, h.worker2].map(({ record }) => record.uid);
  emit({ kind: 'listed', of: 'node', uids: nodes });
  for (const only of Object.keys(OBJECT_KINDS)) emit({ kind: 'listed', of: 'object', only, uids: [] });
  h.emit = (event) => emit(WATCHED.includes(event.kind) ? ({ version: h.events.length, ...event } as Untimed) : event);
  return h;
}

export class ApiObject {
  record: ObjectRecord;
  readonly #history: History;

  constructor(history: History, kind: string, rest: Partial<ObjectRecord> = {}) {
    this.#history = history;
    this.record = { uid: history.id(kind), kind, namespace: 'ns', name: 'it', ...rest };
    this.update({});
  }

  get asOwner() {
    return [{ uid: this.record.uid, kind: this.record.kind, controls: true, blocks: true } as const];
  }

  update(change: Partial<ObjectRecord>, gone?: true): this {
    this.record = { ...this.record, ...change };
    this.#history.emit({ kind: 'object', object: this.record, gone });
    return this;
  }

  job(change: Partial<JobRecord>): this {
    return this.update({ job: { ...this.record.job!, ...change } });
  }

  vanish(): this {
    return this.update({}, true);
  }

  /** One of its pods, which has run for six seconds. */
  pod(options: PodOptions = {}): Pod {
    const { kind, name } = this.record;
    const pod = this.#history.running({ owner: { kind, name }, owners: this.asOwner, grace: 100, ...options });
    this.#history.wait(1);
    return pod;
  }
}

export const newJob = (h: History, job: Partial<JobRecord> = {}): ApiObject =>
  new ApiObject(h, 'Job', { job: { parallelism: 1, completions: 1, startTime: 'then', conditions: {}, ...job } });

export function write(
  h: History,
  controller: string,
  verb: string,
  resource: string,
  rest: Partial<EventOf<'write'>> = {},
) {
  h.controlPlane.report({ kind: 'write', controller, verb, resource, namespace: 'ns', name: 'it', tookMs: 0, ...rest });
}

/** The pod is deleted at the request of a controller, or of a user if the name has a colon. */
export function deleteAs(pod: Pod, name: string, request: Parameters<Pod['request']>[0] = {}): Pod {
  const user = name.includes(':') ? name : CONTROLLER_PREFIX + name;
  return pod.request({ user, ...request }).update({ deletionGrace: request.grace ?? pod.record.grace });
}
