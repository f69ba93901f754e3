// A workload makes another pod for one that has ended. Part of workloads-retire-pods.
// https://kubernetes.io/docs/concepts/workloads/controllers/replicaset/#how-a-replicaset-works
import { REQUEST_TIMEOUT } from '../kubernetes/timers.ts';
import type { StoredObject } from '../world/stored-objects.ts';
import type { World } from '../world/world.ts';
import type { Attempts } from './attempts.ts';
import type { Debt } from './controller-check.ts';
import { backOff, outcomeOf, podBackOff } from './job-queries.ts';
import { allServeBefore, firstMissing, isItsTurn } from './ordered-turns.ts';
import { about, isActive, isCondemned, isUnfinished, label, minReadyOfSet, podsOf } from './stored-queries.ts';

const LACKS: Record<string, (world: World, owner: StoredObject) => string | undefined> = {
  ReplicaSet: lacksReplicas,
  ReplicationController: lacksReplicas,
  StatefulSet: lacksOrdinal,
  Deployment: lacksReplicaSet,
  DaemonSet: lacksDaemon,
  Job: lacksWorker,
};

export function* replacementsOwed(world: World, attempts: Attempts): Iterable<Debt> {
  for (const [kind, lackOf] of Object.entries(LACKS))
    for (const owner of world.stored.ofKind(kind)) {
      const { uid, terminating, statefulSet, job } = owner.record;
      if (terminating || attempts.isExcused(owner)) continue;
      const lack = lackOf(world, owner);
      if (statefulSet) yield* claimsOwed(world, owner);
      if (!lack) continue;
      const finished = world.stored.dependentsOf(owner).flatMap((set) => podsOf(world, set));
      const backOffs = job ? podBackOff(attempts.lossesOf(owner)) + backOff(world, job, podsOf(world, owner)) : 0;
      yield {
        clause: 'not-replaced',
        // Each pod that it makes is progress, even one that fails at once.
        uid: `${uid}/${podsOf(world, owner).at(-1)?.record.uid}/${lack}`,
        subject: about(world, owner, ...finished.slice(0, 1)),
        message: `${label(owner)} ${lack}`,
        // Admission may hold a request for as long as that lasts, and the Warning comes only afterwards.
        pause: backOffs,
        timers: REQUEST_TIMEOUT + backOffs + minReadyOfSet(owner),
      };
    }
}

/** A pod that was made while its old claim was going cannot start until the set has made that again. */
function* claimsOwed(world: World, set: StoredObject): Iterable<Debt> {
  const { claims, namespace, statefulSet } = set.record;
  const pods = podsOf(world, set);
  const waiting = pods.filter((each) => isActive(each) && !each.record.pod!.node && !isCondemned(each, set));
  if (waiting.length === 0) return;
  const existing = new Set(world.stored.ofKind('PersistentVolumeClaim', namespace).map(({ record }) => record.name));
  for (const pod of waiting) {
    if (statefulSet!.ordered && !isItsTurn(pod, set, pods)) continue;
    const names = claims?.templates.map((template) => `${template}-${pod.record.name}`);
    const missing = names?.find((name) => !existing.has(name));
    if (missing === undefined) continue;
    const message = `${label(set)} did not make the claim ${missing}, for which ${label(pod)} waited`;
    const timers = minReadyOfSet(set);
    yield { clause: 'claim-not-replaced', uid: pod.record.uid, subject: about(world, set, pod), message, timers };
  }
}

function lacksReplicas(world: World, owner: StoredObject): string | undefined {
  const { replicas = 0 } = owner.record;
  const active = podsOf(world, owner).filter(isActive).length;
  return active < replicas ? `made no pod, with ${active} of its ${replicas} replicas` : undefined;
}

/** A pod holds its node's place until it has gone. */
function lacksDaemon(world: World, owner: StoredObject): string | undefined {
  const { desired = 0 } = owner.record.daemonSet ?? {};
  const { length } = podsOf(world, owner);
  return length < desired ? `made no pod, with ${length} of the ${desired} that it desired` : undefined;
}

/** It may wait for a terminating pod. With a limit for each index, some indexes are given up. */
function lacksWorker(world: World, owner: StoredObject): string | undefined {
  const job = owner.record.job;
  if (!job?.ended || job.foreign || job.suspended || job.backoffPerIndex || outcomeOf(job)) return undefined;
  const { parallelism, completions, ended } = job;
  // With no completions, the first success says that the work is done.
  const left = completions === undefined ? (ended.succeeded > 0 ? 0 : Infinity) : completions - ended.succeeded;
  const [needed, { length }] = [Math.min(parallelism, left), podsOf(world, owner).filter(isUnfinished)];
  return length < needed ? `made no pod, with ${length} of the ${needed} that it needed` : undefined;
}

/** An ordered set waits for those before. A pod of that name stands in the way, whoever owns it. */
function lacksOrdinal(world: World, owner: StoredObject): string | undefined {
  const { name, namespace, statefulSet } = owner.record;
  const pods = podsOf(world, owner);
  const ordinal = firstMissing(owner, pods);
  if (ordinal === Infinity) return undefined;
  const awaited = statefulSet?.ordered ? pods.filter((each) => !isCondemned(each, owner)) : [];
  if (!allServeBefore(ordinal, awaited)) return undefined;
  const wanted = `${name}-${ordinal}`;
  const isTaken = world.stored.ofKind('Pod', namespace).some(({ record }) => record.name === wanted);
  return isTaken ? undefined : `did not make its pod ${wanted}`;
}

function lacksReplicaSet(world: World, deployment: StoredObject): string | undefined {
  const { recreates, replicas } = deployment.record;
  const sets = recreates && replicas ? world.stored.dependentsOf(deployment) : [];
  const isEmpty = (set: StoredObject) => set.record.replicas === 0 && !podsOf(world, set).some(isUnfinished);
  return sets.length > 0 && sets.every(isEmpty) ? 'made no new pod once its old ones had ended' : undefined;
}
