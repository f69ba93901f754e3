// The steps that show each of the controller manager's mechanisms.
import type { ObjectRecord } from '../../harness/history/objects.ts';
import type { AttachmentRecord, PodRecord } from '../../harness/history/records.ts';
import { ApiObject, CONFIRMED, deleteAs, newJob, watchObjects, write } from './history-objects.ts';
import type { Pod, PodOptions } from './history-pod.ts';
import type { VolumeOptions } from './history-volume.ts';
import type { History } from './history.ts';

export function failJobAtOnce(h: History): void {
  const job = newJob(watchObjects(h));
  deleteAs(job.pod(), 'job-controller').signal();
  job.job({ conditions: { Failed: 'BackoffLimitExceeded' } });
  h.wait(CONFIRMED);
}

export function deletePolicyFirst(h: History): void {
  const policy = new ApiObject(watchObjects(h), 'NetworkPolicy');
  const pod = h.running();
  h.namespace({ terminating: true }).wait(5);
  deleteAs(pod, 'namespace-controller').signal();
  write(h, 'namespace-controller', 'deletecollection', 'networkpolicies', { name: undefined });
  policy.vanish();
  h.wait(CONFIRMED);
}

export function lengthenToleration(h: History, evictedAfter = 30): void {
  const pod = watchObjects(h).running({ tolerations: [{ seconds: 30 }] });
  h.worker.update({ noExecute: [{ key: 'repair', value: '' }] });
  h.wait(5);
  pod.update({ tolerations: [{ seconds: 300 }] });
  h.wait(evictedAfter - 5);
  deleteAs(pod, 'node-controller').finish();
  h.wait(CONFIRMED);
}

export function relistAfterFailedDetach(h: History): void {
  const volume = h.volume({ plugin: 'csi' });
  volume.call(h.worker, 'ControllerPublishVolume');
  volume.attached(h.worker);
  volume.attached(h.wait(5).worker, false);
  volume.call(h.worker, 'ControllerUnpublishVolume', { code: 'DeadlineExceeded', effect: true });
  volume.attached(h.wait(1).worker);
  h.wait(6);
}

/** A state of a VolumeAttachment, whether its node lists the volume, or seconds that pass. */
type AttachmentStep = Partial<AttachmentRecord> | boolean | number;

/** A volume goes through these steps on `worker`, and is then attached to it and to `worker2`. */
export function attachAfter(h: History, steps: AttachmentStep[]): void {
  const volume = h.volume({ plugin: 'csi' });
  h.emit({ kind: 'listed', of: 'attachment', uids: [] });
  for (const step of steps) {
    h.wait(typeof step === 'number' ? step : 1);
    if (typeof step === 'boolean') volume.attached(h.worker, step);
    if (typeof step === 'object') volume.attachment(h.worker, undefined, step);
  }
  volume.attachment(h.wait(1).worker2, undefined, { attached: false });
  volume.attachment(h.wait(1).worker2);
  volume.attachment(h.worker);
  h.wait(3);
}

/** A budget that needs one healthy pod refuses the eviction of a pod in this state. */
export function refuseEviction(h: History, state: Partial<PodRecord>, { others = 1, settledFor = 20 } = {}): void {
  const budget = { selector: [{ key: 'app' }], desiredHealthy: 1 };
  new ApiObject(watchObjects(h), 'PodDisruptionBudget').update({ budget });
  const labels = { app: 'web' };
  if (others > 0) h.running({ name: 'other', ready: true, labels });
  const pod = state.phase === 'Pending' ? h.pod({ labels, node: undefined }) : h.running({ labels }).update(state);
  h.wait(settledFor);
  pod.request({ verb: 'evict', code: 429 });
  h.wait(CONFIRMED);
}

export function evictUnderEmptySelector(h: History, isEmpty = true): void {
  const budget = { selector: [], isEmpty: isEmpty || undefined, desiredHealthy: 1 };
  new ApiObject(watchObjects(h), 'PodDisruptionBudget', { budget }).update({});
  deleteAs(h.running({ ready: true, disruption: 'EvictionByEvictionAPI' }), 'a:user', { verb: 'evict' }).signal();
  h.wait(CONFIRMED);
}

interface Choice extends Partial<Record<'victim' | 'spared' | 'preemptor', PodOptions>> {
  budget?: Partial<ObjectRecord['budget']>;
  settledFor?: number;
  before?: (spared: Pod, budget: ApiObject) => void;
  after?: (spared: Pod) => void;
  boundTo?: string;
}

/** Two pods are alike, but that a budget with no room selects the one that the scheduler takes. */
export function preemptOneOfTwo(h: History, { settledFor = 6, boundTo = 'worker', ...choice }: Choice = {}): void {
  const alike = { ready: true, needsOnlyRoom: true, requests: { cpu: 1 }, leastRequests: { cpu: 1 } } as const;
  const budget = new ApiObject(watchObjects(h), 'PodDisruptionBudget', {
    budget: { selector: [{ key: 'app' }], desiredHealthy: 1, ...choice.budget },
  });
  const victim = h.running({ ...alike, labels: { app: 'web' }, ...choice.victim });
  const spared = h.running({ ...alike, name: 'spared', namespace: 'other', ...choice.spared });
  h.wait(6);
  choice.before?.(spared, budget);
  h.wait(settledFor);
  const preemptor = h.pod({ name: 'next', node: undefined, priority: 10, needsOnlyRoom: true, ...choice.preemptor });
  deleteAs(victim.update({ disruption: 'PreemptionByScheduler' }), 'system:kube-scheduler').finish();
  preemptor.update({ node: boundTo });
  choice.after?.(spared);
  h.wait(CONFIRMED);
}

export function forgetSuccess(h: History, succeeded = 0): void {
  const job = newJob(watchObjects(h), { completions: 2, ended: { succeeded: 0, failed: 0 } });
  const pod = job.pod({ restartPolicy: 'Never' }).exit().cleanUp().showFinished();
  job.job({ ended: { succeeded: 1, failed: 0 } });
  pod.delete(0).vanish();
  job.job({ ended: { succeeded, failed: 0 } });
  h.wait(CONFIRMED);
}

/** A Job's pods fail three times, and each is replaced at once. */
export function skipBackOff(h: History, finalizers = ['batch.kubernetes.io/job-tracking']): void {
  const job = newJob(watchObjects(h), { backoffLimit: 6, ended: { succeeded: 0, failed: 0 } });
  for (const name of ['first', 'second', 'third'])
    job
      .pod({ name, restartPolicy: 'Never', finalizers })
      .exit()
      .cleanUp()
      .showFinished(1)
      .show({ finishedAt: 1 })
      .update({ finalizers: undefined });
  job.job({ ended: { succeeded: 0, failed: 3 } }).pod({ finalizers });
  h.wait(CONFIRMED);
}

export function takeFinalizer(h: History, [kind, by] = ['Job.example.com', 'job-controller']): void {
  const owners = [{ uid: 'other', kind, controls: true }];
  const pod = watchObjects(h).running({ owners, finalizers: ['batch.kubernetes.io/job-tracking'] });
  write(h, by, 'patch', 'pods', { name: pod.record.name });
  pod.update({ finalizers: undefined });
  h.wait(CONFIRMED);
}

export function takeClaim(h: History, { controls, by = 'statefulset-controller' }): void {
  const other = { uid: 'other', kind: 'Database.example.com', controls };
  const claim = new ApiObject(watchObjects(h), 'PersistentVolumeClaim', { owners: [other] });
  write(h, by, 'update', 'persistentvolumeclaims');
  claim.update({ owners: [other, { uid: 'set', kind: 'StatefulSet' }] });
  h.wait(CONFIRMED);
}

export function failReclaim(h: History, options: VolumeOptions = {}): void {
  watchObjects(h)
    .volume({ plugin: 'csi', reclaimPolicy: 'Delete', phase: 'Released', ...options })
    .update({ phase: 'Failed' });
  h.wait(CONFIRMED);
}

export function passLimit(h: History, { failed = 2, finalizers = [] as string[] } = {}): void {
  const job = newJob(watchObjects(h), { backoffLimit: 1, ended: { succeeded: 0, failed: 0 } });
  for (let each = 0; each < failed; each++)
    job
      .pod({ name: `try-${each}`, restartPolicy: 'Never' })
      .exit()
      .cleanUp()
      .showFinished(1);
  job.job({ ended: { succeeded: 0, failed } }).pod({ finalizers });
  h.wait(26);
}

export function awaitClaim(h: History, seconds = 26, ordinal = 0): void {
  const statefulSet = { firstOrdinal: 0, minReadySeconds: 0, ordered: true as const };
  const [replicas, claims] = [ordinal + 1, { templates: ['data'] }];
  const set = new ApiObject(watchObjects(h), 'StatefulSet', { replicas, statefulSet, claims });
  h.pod({ name: `it-${ordinal}`, node: undefined, owners: set.asOwner });
  new ApiObject(h.wait(seconds), 'PersistentVolumeClaim', { name: `data-it-${ordinal}` }).update({});
  h.wait(30);
}

/** A budget whose status does not follow its spec refuses the eviction of one of a set's two healthy pods. */
export function refuseBySpec(
  h: History,
  { maxUnavailable = 1 as number | string, hasBarePod = true, catchesUp = false } = {},
): void {
  const budget = { selector: [{ key: 'app' }], spec: { maxUnavailable } };
  const object = new ApiObject(watchObjects(h), 'PodDisruptionBudget', { budget });
  const set = new ApiObject(h, 'ReplicaSet', { replicas: 2 });
  const healthy = { ready: true, labels: { app: 'web' } };
  if (hasBarePod) h.running({ name: 'bare', labels: healthy.labels });
  const [pod] = ['a', 'b'].map((name) => set.pod({ name, ...healthy }));
  h.wait(6);
  pod.request({ verb: 'evict', code: 429 });
  h.wait(6);
  if (catchesUp) object.update({ budget: { ...budget, desiredHealthy: 1 } });
  h.wait(CONFIRMED);
}

/** A delete at second 1000 gives 30 s, and one 20 s later gives 10 s. */
export function backdateDeletion(h: History, { deletionTimestamp = 1010, deletionGrace = 10, stays = 11 } = {}): void {
  const pod = h.running().request().update({ deletionGrace: 30, deletionTimestamp: 1030 }).signal();
  h.wait(20);
  pod.request({ grace: 10 }).update({ deletionGrace, deletionTimestamp }).stop().cleanUp().showFinished();
  h.wait(stays);
  pod.remove();
}
