// Pods and namespaces as the API and its audit log show them.
import type { EventOf } from '../../history/events.ts';
import type { PodRecord } from '../../history/records.ts';
import { SECOND, STATUS_PERIOD } from '../kubernetes/timers.ts';

import { endingsInRecord } from './endings.ts';
import { isTerminal, volumesOf, withSameHandle } from './queries.ts';
import type { DeleteRequest, PodState } from './state.ts';

import { API_LAG } from './tolerances.ts';
import { tracked, type World } from './world.ts';

const REFUSED = [400, 401, 403, 429];

export function applyPod(world: World, { t, pod: record, gone, unseen }: EventOf<'pod'>): void {
  const pod = world.pod(record.mirrorOf ?? record.uid);
  // The removal of a replaced mirror can be heard of after its replacement.
  if (gone && pod.record && pod.record.uid !== record.uid) return;
  if (pod.record?.uid === record.uid && pod.goneAt !== undefined && gone) return;
  if (pod.record?.uid === record.uid) pod.previous = pod.record;
  else adopt(world, pod, record);
  pod.record = record;
  pod.updatedAt = pod.changedAt = t;
  for (const container of pod.containers) {
    const spec = (container.spec = record.containers.find(({ name }) => name === container.name));
    if (spec?.id === container.id && spec.state === 'terminated') container.exit ??= spec;
    else if (spec?.lastState?.id === container.id) container.exit ??= spec.lastState;
  }
  if (unseen) pod.blind = true;
  if (record.node !== undefined) pod.node = world.node(record.node);
  if (record.claims) pod.node?.claimants.add(pod);
  if (pod.previous && pod.previous.phase !== record.phase) {
    pod.timeline.add(t, 'api', `pod ${record.name} is ${record.phase}${record.reason ? ` (${record.reason})` : ''}`);
  }

  const grace = gone ? 0 : record.deletionGrace;
  if (grace !== undefined && grace * SECOND < (pod.deletions.at(-1)?.graceMs ?? Infinity)) {
    const isLate = unseen ?? world.conditions.until('observer-blind') === Infinity;
    // A collection delete names no pod, and one that changed nothing at the time had a selector that left this one out.
    if (!isLate)
      pod.requests = pod.requests.filter((each) => each.verb !== 'deletecollection' || tookEffect(each, pod, t));
    const exempt = isTerminal(record.phase) || record.node === undefined;
    pod.deletions.push({ t, graceMs: grace * SECOND, timestamp: record.deletionTimestamp, exempt, isLate });
    // A step to no grace is the kubelet's last word, or a force delete, of which the audit log tells.
    if (grace > 0) pod.timeline.add(t, 'api', `pod ${record.name} is Terminating, with ${grace} s of grace`);
  }

  explainDeletion(pod, record);
  endingsInRecord(world, pod, record);

  if (pod.node && (gone || needsNoVolumes(record)) && !(pod.previous && needsNoVolumes(pod.previous))) {
    for (const volume of volumesOf(world, pod).flatMap((each) => withSameHandle(world, each)))
      world.placement(volume, pod.node).abandonedAt = t;
  }

  const namespace = world.namespaces.get(record.namespace);
  if (namespace) namespace.longestGraceMs = Math.max(namespace.longestGraceMs, longestGrace(record));
  if (!gone) return void namespace?.pods.add(pod);
  pod.goneAt = t;
  pod.timeline.add(t, 'api', `pod ${record.name} is gone`);
  if (namespace?.pods.delete(pod)) namespace.lastPodGoneAt = t;
}

export function applyNamespace(world: World, { t, namespace: record, gone }: EventOf<'namespace'>): void {
  if (gone) return void world.namespaces.delete(record.name);
  let namespace = world.namespaces.get(record.name);
  if (namespace?.record.uid !== record.uid) {
    // Watches are independent, so a namespace's pods can be heard of first.
    const pods = [...(world.podsByNamespace.get(record.name) ?? [])].filter(({ goneAt }) => goneAt === undefined);
    namespace = {
      record,
      ...tracked(),
      pods: new Set(pods),
      terminatingAt: undefined,
      lastPodGoneAt: -Infinity,
      longestGraceMs: pods.reduce((longest, pod) => Math.max(longest, longestGrace(pod.record!)), 0),
    };
    world.namespaces.set(record.name, namespace);
  }
  namespace.record = record;
  if (record.terminating && namespace.terminatingAt === undefined) {
    namespace.terminatingAt = t;
    namespace.timeline.add(t, 'api', `namespace ${record.name} is Terminating`);
  }
}

export function applyAudit(world: World, event: EventOf<'audit'>): void {
  world.firstAuditAt = Math.min(world.firstAuditAt, event.t - event.tookMs);
  // A collection delete that was let in can fail part of the way through.
  if (event.verb === 'deletecollection' ? REFUSED.includes(event.code) : event.code >= 400) return;
  const request = requestOf(event);
  if (request.resource === 'namespaces') {
    world.namespaces.get(request.name ?? '')?.timeline.add(request.t, 'api', `${request.user} deleted the namespace`);
    return;
  }
  world.recentRequests.push(request);
  const earliest = request.t - request.tookMs - API_LAG;
  for (const pod of candidatesFor(world, request) ?? []) {
    const existed = pod.goneAt === undefined || pod.goneAt >= earliest;
    if (existed && pod.record && concerns(request, pod.record)) attach(pod, pod.record, request);
  }
}

function candidatesFor(world: World, { namespace, name }: DeleteRequest): Iterable<PodState> | undefined {
  if (name) return world.podsByName.get(`${namespace}/${name}`);
  return namespace === undefined ? world.pods.values() : world.podsByNamespace.get(namespace);
}

/** Field by field, so that all requests have one shape. They are read again every second. */
function requestOf(event: EventOf<'audit'>): DeleteRequest {
  const { t, kind, node, verb, resource, namespace, name, user, userAgent, grace, code, tookMs } = event;
  const fromKubelet = user.startsWith('system:node:');
  return { t, kind, node, verb, resource, namespace, name, user, userAgent, grace, code, tookMs, fromKubelet };
}

/** The API shows this pod for the first time, or a static pod has a new mirror. */
function adopt(world: World, pod: PodState, record: PodRecord): void {
  const key = `${record.namespace}/${record.name}`;
  const namesakes = (world.podsByName.get(key) ?? []).filter((other) => other !== pod);
  world.podsByName.set(key, [...namesakes, pod]);
  world.podsByNamespace.set(record.namespace, (world.podsByNamespace.get(record.namespace) ?? new Set()).add(pod));
  world.namespaces.get(record.namespace)?.pods.delete(pod);
  Object.assign(pod, {
    previous: undefined,
    goneAt: undefined,
    deletions: [],
    requests: [],
    causes: [],
    forceDeleted: false,
  });
  for (const request of world.recentRequests) {
    const claimed = request.name !== undefined && namesakes.some(({ requests }) => requests.includes(request));
    if (!claimed && request.t >= world.now - API_LAG && concerns(request, record)) attach(pod, record, request);
  }
}

/** IsPodTerminated in pkg/volume/util: from here the attach-detach controller counts its six minutes. */
export const needsNoVolumes = ({ phase, deletionGrace, containers }: PodRecord): boolean =>
  isTerminal(phase) || (deletionGrace !== undefined && containers.every(({ state }) => state !== 'running'));

/** A delete may ask for more grace than the spec has, and the namespace controller does not shorten it. */
const longestGrace = ({ grace, deletionGrace = 0 }: PodRecord): number => Math.max(grace, deletionGrace) * SECOND;

const concerns = (request: DeleteRequest, record: PodRecord): boolean =>
  (request.namespace ?? record.namespace) === record.namespace && (request.name ?? record.name) === record.name;

const tookEffect = ({ t }: DeleteRequest, { deletions }: PodState, now: number): boolean =>
  now - t <= STATUS_PERIOD || deletions.some((deletion) => deletion.t <= t + STATUS_PERIOD);

function attach(pod: PodState, record: PodRecord, request: DeleteRequest): void {
  // Controllers repeat themselves for as long as the pod is there.
  const repeats = ({ user, verb, grace }: DeleteRequest) =>
    user === request.user && verb === request.verb && grace === request.grace;
  if (pod.requests.some((each) => repeats(each) && (each.name !== undefined || tookEffect(each, pod, request.t))))
    return;
  pod.requests = pod.requests.filter((each) => !repeats(each));
  pod.requests.push(request);
  pod.changedAt = Math.max(pod.changedAt, request.t);
  explainDeletion(pod, record);
  if (request.fromKubelet) return;
  pod.timeline.add(request.t, 'api', describeRequest(request, record.name));
}

function explainDeletion(pod: PodState, record: PodRecord): void {
  const { requests, deletions } = pod;
  if (requests.length + pod.causes.length === 0) return;
  const first = deletions[0];
  // The kubelet's request is a cause only if it came by then and asked for that grace.
  pod.causes = requests.filter(
    ({ fromKubelet, t, tookMs, grace = record.grace }) =>
      !first || !fromKubelet || (t - tookMs <= first.t && (first.exempt || grace * SECOND === first.graceMs)),
  );
  // Every graceful delete ends with a delete of grace 0 too, but that one is the kubelet's.
  pod.forceDeleted =
    deletions.some(({ graceMs }) => graceMs === 0) &&
    requests.some(({ fromKubelet, grace = record.grace }) => !fromKubelet && grace === 0);
}

export function describeRequest({ user, verb, grace }: DeleteRequest, name: string): string {
  const action = { delete: 'deleted pod', evict: 'evicted pod', deletecollection: 'deleted a collection with pod' }[
    verb
  ];
  return `${user} ${action} ${name}${grace === undefined ? '' : `, asking for ${grace} s of grace`}`;
}
