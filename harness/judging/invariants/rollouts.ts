// An update ends the pods that are out of date, no others, and only as many as it may. Part of workloads-retire-pods.
// https://kubernetes.io/docs/concepts/workloads/controllers/statefulset/#update-strategies
// https://kubernetes.io/docs/concepts/workloads/controllers/deployment/#max-unavailable
// https://kubernetes.io/docs/tasks/manage-daemon/update-daemon-set/
import { isDeepStrictEqual } from 'node:util';
import { labelDigest } from '../../history/label-digest.ts';
import { REQUEST_TIMEOUT } from '../kubernetes/timers.ts';
import type { Change, StoredObject } from '../world/stored-objects.ts';
import type { World } from '../world/world.ts';
import type { Attempts } from './attempts.ts';
import { Availability } from './availability.ts';
import { CACHE_LAG, REACTION, type Debt, type Suspicion } from './controller-check.ts';
import {
  about,
  byController,
  controllerOf,
  ifDeleted,
  isActive,
  isCondemned,
  isServing,
  label,
  mayHaveRestartedSince,
  ordinalOf,
  podsOf,
} from './stored-queries.ts';

const REVISION = labelDigest('controller-revision-hash');
const GENERATION = labelDigest('pod-template-generation');
/** By kind, the controller that deletes its pods. */
const DELETERS = new Map([
  ['StatefulSet', 'statefulset-controller'],
  ['DaemonSet', 'daemon-set-controller'],
  ['Deployment', 'replicaset-controller'],
]);

export class Rollouts {
  readonly #world: World;
  readonly #availability = new Availability();
  /** When a workload's size or strategy last changed. */
  readonly #changedAt = new WeakMap<StoredObject, number>();

  constructor(world: World) {
    this.#world = world;
  }

  note(change: Change): void {
    this.#availability.note(this.#world, change);
    const { t, object, before } = change;
    const { rollout, statefulSet } = object.record;
    if (before && !isDeepStrictEqual([before.rollout, before.statefulSet], [rollout, statefulSet]))
      this.#changedAt.set(object, t);
  }

  /** Of a change that begins the deletion of one of the owner's pods. */
  *suspect(change: Change, owner: StoredObject): Iterable<Suspicion> {
    const { t, object: pod } = change;
    const workload = owner.record.kind === 'ReplicaSet' ? controllerOf(this.#world, owner) : owner;
    const deleter = DELETERS.get(workload?.record.kind ?? '');
    if (!deleter || !workload?.record.rollout || workload.record.terminating || !this.#isSettled(workload, t)) return;
    if (workload.record.statefulSet && isCondemned(pod, workload)) return;
    yield* ifDeleted(
      change,
      byController(deleter),
      () => needless(this.#world, change, workload) ?? this.#tooMany(change, workload, deleter),
    );
  }

  *owed(attempts: Attempts): Iterable<Debt> {
    for (const workload of [...DELETERS.keys()].flatMap((kind) => this.#world.stored.ofKind(kind))) {
      const { rollout, terminating } = workload.record;
      // With minReadySeconds, each controller has its own timers for noticing that a pod is available.
      if (!rollout || rollout.halted || rollout.minReadySeconds > 0 || terminating) continue;
      if (!attempts.isExcused(workload)) yield* stalled(this.#world, workload);
      if (!attempts.mayNotDelete(workload)) yield* misplaced(this.#world, workload);
    }
  }

  #isSettled(workload: StoredObject, t: number): boolean {
    return t - (this.#changedAt.get(workload) ?? -Infinity) > REACTION;
  }

  #tooMany({ t, object: pod, before }: Change, workload: StoredObject, deleter: string): Suspicion | undefined {
    const [world, availability] = [this.#world, this.#availability];
    const { kind, daemonSet, statefulSet, rollout } = workload.record;
    const { minReadySeconds, halted } = rollout!;
    if (halted || mayHaveRestartedSince(world, t - REACTION)) return undefined;
    // One that is not available may always go.
    if (!isServing(before!) || !availability.hasMatured(pod, minReadySeconds, t)) return undefined;
    const sets = setsOf(world, workload);
    if (kind === 'Deployment' ? sets.length < 2 : isUpToDate(pod, workload)) return undefined;

    const all = sets.flatMap((set) => availability.podsOf(world, set, t)).filter((each) => each !== pod);
    const { peers, needed } = awaitedBy(pod, workload, all);
    const ready = peers.filter((each) => world.stored.get(each.record.uid) && isServing(each.record));
    // A ReplicaSet chooses among its own Ready pods without regard to minReadySeconds.
    const isSibling = (each: StoredObject) =>
      kind === 'Deployment' && controllerOf(world, each) === controllerOf(world, pod);
    const available = ready.filter((each) => isSibling(each) || availability.mayHaveMatured(each, minReadySeconds, t));
    if (available.length >= needed) return undefined;
    // The controller knows at once of the pods that it deletes itself.
    const lost = peers.filter((each) => !available.includes(each) && availability.wasJustLost(each, t));
    const unnoticed = () => lost.filter(({ subject }) => !subject.pods![0]!.causes.some(byController(deleter))).length;
    const oldAndDown = peers.filter(
      (each) => !isUpToDate(each, workload) && !available.includes(each) && !lost.includes(each),
    );

    let clause = 'too-many-unavailable';
    if (statefulSet && !statefulSet.ordered && ready.length >= needed) clause = 'not-yet-available';
    if (daemonSet && !daemonSet.surges && available.length + oldAndDown.length >= needed) clause = 'old-pods-uncounted';
    // A DaemonSet also deletes the pods of nodes that no longer suit it, and puts no others there.
    const isReplaced = () => podsOf(world, workload).some((each) => isActive(each) && isOnSameNode(each, pod));
    return {
      clause,
      subject: about(world, workload, pod),
      message: `${label(workload)} deleted ${label(pod)} to update it, with ${available.length} available of the ${needed} pods that it had to wait for`,
      isProved: () =>
        available.length + unnoticed() < needed && (!daemonSet || (this.#isSettled(workload, t) && isReplaced())),
    };
  }
}

const setsOf = ({ stored }: World, workload: StoredObject): StoredObject[] =>
  workload.record.kind === 'Deployment'
    ? stored.dependentsOf(workload).filter(({ record }) => record.kind === 'ReplicaSet')
    : [workload];

const labelOf = ({ record }: StoredObject, key: string): string | undefined => record.pod!.labels?.[key];
const isOnSameNode = (a: StoredObject, b: StoredObject): boolean => a.record.pod!.node === b.record.pod!.node;

/** After a rollback, a DaemonSet's pod may be up to date without this. */
const isUpToDate = (pod: StoredObject, { record: { revision, daemonSet } }: StoredObject): boolean =>
  revision !== undefined && labelOf(pod, daemonSet ? GENERATION : REVISION) === revision;

/** How many of which other pods must be available before this one goes. */
function awaitedBy(pod: StoredObject, workload: StoredObject, others: StoredObject[]) {
  const { daemonSet, statefulSet, rollout } = workload.record;
  const { size, maxUnavailable } = rollout!;
  if (daemonSet?.surges) return { peers: others.filter((each) => isOnSameNode(each, pod)), needed: 1 };
  if (!statefulSet || statefulSet.ordered) return { peers: others, needed: size - maxUnavailable };
  // A Parallel set looks only at the ordinals that it has passed.
  const peers = others.filter((each) => ordinalOf(each) > ordinalOf(pod));
  return { peers, needed: statefulSet.firstOrdinal + size - ordinalOf(pod) - maxUnavailable };
}

function needless(world: World, { t, object: pod, before }: Change, set: StoredObject): Suspicion | undefined {
  const { statefulSet, rollout } = set.record;
  // It deletes by name, so a request for a finished pod can meet that pod's successor.
  if (!statefulSet || !isActive({ ...pod, record: before! }) || t - pod.createdAt <= CACHE_LAG) return undefined;
  const reason =
    (rollout!.halted && 'its strategy is OnDelete') ??
    (ordinalOf(pod) < (rollout!.partition ?? 0)
      ? 'that was below its partition'
      : isUpToDate(pod, set) && t - set.changedAt > CACHE_LAG && 'that was up to date');
  if (!reason) return undefined;
  const message = `${label(set)} deleted ${label(pod)}, though ${reason}`;
  return { clause: 'updated-needlessly', subject: about(world, set, pod), message };
}

/** With every pod there and Ready, an update has nothing to wait for. */
function* stalled(world: World, workload: StoredObject): Iterable<Debt> {
  const sets = setsOf(world, workload);
  const pods = sets.flatMap((set) => podsOf(world, set));
  const asked = sets.reduce((sum, { record }) => sum + (record.replicas ?? 0), 0);
  const isWhole = pods.length >= Math.max(asked, workload.record.rollout!.size);
  if (!isWhole || !pods.every(({ record }) => isServing(record)) || !hasOldPods(workload, sets, pods)) return;
  yield {
    clause: 'update-stalled',
    uid: `${workload.record.uid}/${pods.map(({ record }) => record.uid).join()}`,
    subject: about(world, workload),
    message: `${label(workload)} did not go on with its update, though all of its ${pods.length} pods were Ready`,
    // Admission may hold up the pod or the ReplicaSet that comes first.
    timers: workload.record.statefulSet ? 0 : REQUEST_TIMEOUT,
  };
}

function hasOldPods(workload: StoredObject, sets: StoredObject[], pods: StoredObject[]): boolean {
  const { daemonSet, statefulSet, revision, rollout } = workload.record;
  if (daemonSet) return daemonSet.isUpdating === true;
  if (!statefulSet) return sets.filter(({ record }) => record.replicas).length > 1;
  const first = statefulSet.firstOrdinal + (rollout!.partition ?? 0);
  if (revision === undefined || pods.some((pod) => isCondemned(pod, workload))) return false;
  return pods.some((pod) => ordinalOf(pod) >= first && (labelOf(pod, REVISION) ?? revision) !== revision);
}

/** No new pod can take the place of an old one whose node's taint is no longer tolerated, so a surge must not wait. */
function* misplaced(world: World, set: StoredObject): Iterable<Debt> {
  const { surges, desired, misscheduled } = set.record.daemonSet ?? {};
  if (!surges || !misscheduled || desired === undefined) return;
  const nodes = world.stored.ofKind('Node').filter(({ record }) => record.node!.taints.length > 0);
  const pods = podsOf(world, set);
  // It deletes only as many as are available beyond those desired, and a terminating pod may be the one that it counted.
  const served = new Set(pods.filter(({ record }) => isServing(record)).map(({ record }) => record.pod!.node));
  if (pods.some(({ record }) => record.terminating) || served.size < desired + misscheduled) return;
  const tainted = pods.filter((pod) => nodes.some(({ record }) => record.name === pod.record.pod!.node));
  const latest = pods.find((pod) => isUpToDate(pod, set));
  // The status does not say which nodes it means.
  if (!latest || tainted.length !== misscheduled) return;
  for (const pod of tainted) {
    if (!isServing(pod.record) || labelOf(pod, REVISION) === labelOf(latest, REVISION)) continue;
    const message = `${label(set)} kept ${label(pod)}, which was out of date and on a node that no longer suited it`;
    yield { clause: 'misplaced-kept', uid: pod.record.uid, subject: about(world, set, pod), message };
  }
}
