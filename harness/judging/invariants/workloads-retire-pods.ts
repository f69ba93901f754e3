// A workload's controller deletes the pods that it has no use for, in the order that it promises.
// https://kubernetes.io/docs/concepts/workloads/controllers/statefulset/#deployment-and-scaling-guarantees
// https://kubernetes.io/docs/concepts/workloads/controllers/deployment/#recreate-deployment
import { SECOND } from '../kubernetes/timers.ts';
import type { Change, StoredObject } from '../world/stored-objects.ts';
import type { World } from '../world/world.ts';
import { Attempts } from './attempts.ts';
import { CACHE_LAG, controllerCheck, type Debt, type Suspicion } from './controller-check.ts';
import { owedByCronJob, wrongJob } from './cron-jobs.ts';
import type { Invariant } from './invariant.ts';
import { isItsTurn } from './ordered-turns.ts';
import { replacementsOwed } from './replacements.ts';
import { Rollouts } from './rollouts.ts';
import {
  about,
  beginsDeletion,
  byController,
  controllerOf,
  hasListed,
  ifDeleted,
  isActive,
  isCondemned,
  isUnfinished,
  label,
  minReadyOfSet,
  ordinalOf,
  podsOf,
} from './stored-queries.ts';

const KINDS = ['ReplicaSet', 'ReplicationController', 'StatefulSet', 'DaemonSet'];

export const workloadsRetirePods: Invariant = {
  promise:
    'A workload deletes the pods that it has no use for, in the order that it promises, and replaces those that end.',
  needs: ['pod', 'object', 'audit'],
  watch(world) {
    const finishes = new WeakMap<StoredObject, number>();
    const attempts = new Attempts();
    const rollouts = new Rollouts(world);
    /** When each CronJob lost its last two Jobs. */
    const jobLosses = new WeakMap<StoredObject, { t: number; job: StoredObject }[]>();
    return controllerCheck(world, {
      on: (event) => attempts.hear(event),
      judges: {
        pod: ({ record, deletions }) =>
          deletions.length > 0 && KINDS.some((kind) => kind === record?.owner?.kind && hasListed(world, kind)),
      },
      note(change) {
        const { t, object, gone } = change;
        attempts.note(world, change);
        rollouts.note(change);
        const owner = gone && controllerOf(world, object);
        if (!owner) return;
        if (object.record.job) jobLosses.set(owner, [{ t, job: object }, ...(jobLosses.get(owner) ?? []).slice(0, 1)]);
        if (!isUnfinished(object)) finishes.set(owner, (finishes.get(owner) ?? 0) + 1);
      },
      suspect(change) {
        const { object } = change;
        const owner = controllerOf(world, object);
        if (owner?.record.cronJob && object.record.job)
          return wrongJob(world, change, owner, jobLosses.get(owner)?.find(({ job }) => job !== object)?.t);
        if (!owner || !object.record.pod) return [];
        if (!change.before) return recreatedEarly(world, change, owner);
        if (!beginsDeletion(change)) return [];
        return [
          ...rollouts.suspect(change, owner),
          ...ifDeleted(change, byController('statefulset-controller'), () => outOfOrder(world, change, owner)),
        ];
      },
      *owed() {
        if (!hasListed(world, 'Pod')) return;
        yield* replacementsOwed(world, attempts);
        yield* rollouts.owed(attempts);
        for (const owner of world.stored.ofKind('CronJob'))
          if (!owner.record.terminating && !attempts.mayNotDelete(owner)) yield* owedByCronJob(world, owner);
        for (const owner of KINDS.flatMap((kind) => world.stored.ofKind(kind))) {
          const { kind, uid, terminating, replicas = Infinity, statefulSet } = owner.record;
          if (terminating) continue;
          const pods = podsOf(world, owner);
          if (statefulSet) yield* owedByStatefulSet(world, owner, pods);
          else if (kind === 'DaemonSet') {
            // Its back-off for a node begins at a second, and doubles with each pod that fails there.
            const timers = SECOND * 2 ** Math.min(finishes.get(owner) ?? 0, 10);
            for (const pod of pods.filter(isKeptFinished)) yield { ...keptFinished(world, owner, pod), timers };
            if (!attempts.mayNotDelete(owner)) yield* surplusDaemons(world, owner, pods);
          } else if (pods.filter(isActive).length > replicas) {
            const message = `${label(owner)} kept more pods than its ${replicas} replicas`;
            yield { clause: 'surplus-kept', uid: `${uid}/${replicas}`, subject: about(world, owner), message };
          }
        }
      },
    });
  },
};

function outOfOrder(world: World, { t, object: pod }: Change, owner: StoredObject): Suspicion | undefined {
  if (!owner.record.statefulSet?.ordered || !isCondemned(pod, owner)) return undefined;
  const successor = podsOf(world, owner).find(
    (each) =>
      ordinalOf(each) > ordinalOf(pod) &&
      isCondemned(each, owner) &&
      // The deletion may have been that of a rolling update, decided just before the set was scaled.
      (each.record.terminating ?? t - owner.changedAt > CACHE_LAG),
  );
  const message = `${label(owner)} deleted ${label(pod)} to scale down while ${successor?.record.name} was still there`;
  return successor && { clause: 'out-of-order', subject: about(world, owner, pod, successor), message };
}

function* recreatedEarly(world: World, { object: pod }: Change, replicaSet: StoredObject): Iterable<Suspicion> {
  const deployment = controllerOf(world, replicaSet);
  if (!deployment?.record.recreates) return;
  const old = world.stored
    .dependentsOf(deployment)
    .filter((each) => each !== replicaSet && each.record.replicas === 0)
    .flatMap((each) => podsOf(world, each))
    .find(isUnfinished);
  if (!old) return;
  const message = `${label(deployment)} made ${label(pod)} before ${label(old)} had ended, under the strategy Recreate`;
  yield { clause: 'recreated-early', subject: about(world, deployment, pod, old), message };
}

const isKeptFinished = (pod: StoredObject): boolean => !isUnfinished(pod) && !pod.record.terminating;

const keptFinished = (world: World, owner: StoredObject, pod: StoredObject): Debt => ({
  clause: 'finished-pod-kept',
  uid: pod.record.uid,
  subject: about(world, owner, pod),
  message: `${label(owner)} did not delete ${label(pod)}, which was ${pod.record.pod!.phase}`,
});

/** A taint may keep a node out of the desired number and let its pod stay, so only nodes with none are counted. */
function* surplusDaemons(world: World, owner: StoredObject, pods: StoredObject[]): Iterable<Debt> {
  const { desired, surges } = owner.record.daemonSet ?? {};
  if (desired === undefined) return;
  const untainted = new Set(
    world.stored.ofKind('Node').flatMap(({ record }) => (record.node?.taints.length === 0 ? record.name : [])),
  );
  const places = pods
    .filter(isActive)
    .map(({ record }) => record.pod!.node ?? '')
    .filter((node) => untainted.has(node));
  const nodes = new Set(places).size;
  if (nodes <= desired && (surges || nodes === places.length)) return;
  const message = `${label(owner)} kept ${places.length} pods on ${nodes} nodes, where it desired ${desired}`;
  yield {
    clause: 'surplus-kept',
    uid: `${owner.record.uid}/${desired}/${places.length}`,
    subject: about(world, owner),
    message,
  };
}

function* owedByStatefulSet(world: World, owner: StoredObject, pods: StoredObject[]): Iterable<Debt> {
  const { ordered } = owner.record.statefulSet!;
  const timers = ordered ? minReadyOfSet(owner) : 0;
  for (const pod of pods.filter(({ record }) => !record.terminating)) {
    const isSurplus = isCondemned(pod, owner);
    if (!isSurplus && isUnfinished(pod)) continue;
    if (ordered && !isItsTurn(pod, owner, pods)) continue;
    const debt = { ...keptFinished(world, owner, pod), timers };
    const message = `${label(owner)} did not delete ${label(pod)}, which was beyond its replicas`;
    yield isSurplus ? { ...debt, clause: 'surplus-kept', message } : debt;
  }
}
