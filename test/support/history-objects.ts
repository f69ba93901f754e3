// The objects around a synthetic history's pods, and the controllers' writes to them.
import type { EventOf, Untimed } from '../../harness/history/events.ts';
import { CONTROLLER_PREFIX, OBJECT_KINDS, type JobRecord, type ObjectRecord } from '../../harness/history/objects.ts';
import { configure, evict, running } from './history-endings.ts';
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

/** A suspended Job's pod is deleted, and its status then counts this many as terminating. */
export function suspendJob(h: History, terminating = 0, by = 'job-controller'): void {
  const job = newJob(watchObjects(h), { counts: { active: 1, terminating: 0 } });
  deleteAs(job.pod(), by).signal();
  job.job({ suspended: true, counts: { active: 0, terminating } });
  h.wait(CONFIRMED);
}

/** A provisioned volume is deleted, and goes when its claim does. */
export function deleteVolumeFirst(h: History, { finalizers = [] as string[], deletesStorage = true } = {}): void {
  const claim = new ApiObject(watchObjects(h), 'PersistentVolumeClaim');
  const volume = h.volume({
    phase: 'Bound',
    claimUid: claim.record.uid,
    deletesStorage: deletesStorage || undefined,
    finalizers: ['kubernetes.io/pv-protection', ...finalizers],
  });
  volume.update({ terminating: true });
  claim.vanish();
  volume.update({ phase: 'Released' });
  write(h, 'pv-protection-controller', 'update', 'persistentvolumes', { namespace: undefined, name: volume.name });
  volume.update({}, true);
  h.wait(CONFIRMED);
}

/** Its only pod is replaced after that time, if at all. */
export function recreate(h: History, { hasFinishedPod = true, seconds = 90, recreates = true } = {}): void {
  const owners = new ApiObject(watchObjects(h), 'Deployment', { recreates: recreates || undefined, replicas: 1 })
    .asOwner;
  const old = new ApiObject(h, 'ReplicaSet', { owners, replicas: 0 });
  if (hasFinishedPod) old.pod({ restartPolicy: 'Never' }).exit().showFinished();
  h.wait(seconds);
  new ApiObject(h, 'ReplicaSet', { owners, name: 'new', replicas: 1 }).pod({ name: 'new' });
}

export function holdNamespace(h: History, { says = false, seconds = 32 } = {}): void {
  const pod = watchObjects(h).running({ restartPolicy: 'Never', finalizers: ['example.com/keep'] });
  pod.exit().showFinished().delete();
  const conditions = says ? [{ type: 'NamespaceFinalizersRemaining', message: 'example.com/keep' }] : undefined;
  h.namespace({ terminating: true, conditions }).wait(seconds);
}

/** With `isNoticed`, the slice is written again after the pod has finished. */
export function keepFinishedEndpoint(h: History, { seconds = 26, isNoticed = true } = {}): void {
  const owners = new ApiObject(watchObjects(h), 'Service', { selectsReadyPods: true }).asOwner;
  const pod = h.running({ restartPolicy: 'Never' });
  const slice = new ApiObject(h, 'EndpointSlice', { owners, unreadyPods: [pod.record.uid] });
  h.wait(1);
  pod.exit().showFinished();
  if (isNoticed) slice.update({});
  h.wait(seconds);
  slice.update({ unreadyPods: undefined });
}

export function evictEndpoint(h: History, seconds = 26): void {
  configure(watchObjects(h), { evictionSoft: ['memory.available'], evictionMaxPodGracePeriod: 60 });
  const owners = new ApiObject(h, 'Service', { selectsReadyPods: true }).asOwner;
  const pod = running(h, { grace: 60 });
  const slice = new ApiObject(h, 'EndpointSlice', { owners, readyPods: [pod.record.uid] });
  evict(pod).signal();
  h.wait(seconds);
  slice.update({ readyPods: undefined });
}
