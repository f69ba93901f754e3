// A static pod whose manifest changed or came back is made anew, and it has a mirror for as long as a manifest.
// https://kubernetes.io/docs/tasks/configure-pod-container/static-pod/#dynamic-addition-and-removal-of-static-pods
//
// Only the kubelet can say that a manifest is valid, so a replacement is owed from when it has logged taking one in.
import { FILE_CHECK } from '../kubernetes/timers.ts';
import { podsIn } from '../world/endings.ts';
import { hasFixedUid, manifestsOf } from '../world/manifests.ts';
import { lastDeath, liveContainers, podLabel } from '../world/queries.ts';
import type { PodState } from '../world/state.ts';
import { API_LAG } from '../world/tolerances.ts';
import { KUBELETS_PROGRESS, seconds, type Invariant, type Obligation } from './invariant.ts';
import { removalTime } from './pod-leaves-terminating.ts';
import { STATUS_DEADLINE } from './pod-status.ts';

const CHANGE = /SyncLoop \(?(ADD|REMOVE)(?:" source=|, )"file"/;

export const staticPodFollowsManifest: Invariant = {
  promise: 'A static pod is replaced when its manifest changes, and its mirror goes when that does.',
  needs: [...KUBELETS_PROGRESS, 'log'],
  watch(world) {
    /** By name: the pod that is to be replaced, and since when. */
    const awaited = new Map<string, { old: PodState; since: number }>();
    const removed = new WeakSet<PodState>();
    /** By name: those whose mirror has gone, and since when. */
    const unmirrored = new Map<string, { pod: PodState; since: number }>();
    const mirroredAt = new WeakMap<PodState, number>();

    function* replacements(): Iterable<Obligation> {
      for (const [label, { old, since }] of awaited) {
        const instances = world.podsByName.get(`${old.record!.namespace}/${old.record!.name}`) ?? [];
        const hasStarted = instances.some(({ containers }) =>
          containers.some(({ startedAt }) => startedAt > since - API_LAG),
        );
        if (hasStarted || manifestsOf(old).length === 0) awaited.delete(label);
        if (!awaited.has(label) || liveContainers(old).length > 0) continue;
        const from = Math.max(since, lastDeath(old));
        yield {
          key: label,
          clause: 'not-replaced',
          subject: { pods: [old] },
          since: from,
          allowed: removalTime(world, old),
          wait: 'removal',
          message: () =>
            `static ${label} had not been started ${seconds(world.now - from)} after the last one had ended`,
        };
      }
    }

    function* mirrors(): Iterable<Obligation> {
      for (const pod of world.pods.values()) {
        const ending = pod.endings.length > 0 && pod.endings.findLast(({ revision }) => revision !== undefined);
        if (!ending || pod.goneAt !== undefined) continue;
        const isEdited = manifestsOf(pod).length > 0;
        if (isEdited ? !isOutdated(pod, mirroredAt.get(pod)!) : liveContainers(pod).length > 0) continue;
        const since = Math.max(ending.t, lastDeath(pod));
        // A sync replaces the mirror before it starts anything.
        const isSynced = isEdited && liveContainers(pod).some(({ startedAt }) => startedAt >= since);
        yield {
          key: pod.uid,
          clause: isEdited ? 'mirror-outdated' : 'mirror-left',
          subject: { pods: [pod] },
          since,
          allowed: isSynced && hasFixedUid(pod) ? STATUS_DEADLINE : FILE_CHECK + removalTime(world, pod),
          wait: 'removal',
          message: () =>
            `the mirror ${podLabel(pod)} was still there ${seconds(world.now - since)} after ${isEdited ? 'the version that it shows' : 'its static pod'} had ended`,
        };
      }
    }

    function* missingMirrors(): Iterable<Obligation> {
      for (const [label, { pod, since }] of unmirrored) {
        const namespace = world.namespaces.get(pod.record!.namespace);
        const isDeclared = manifestsOf(pod).length > 0 && !pod.endings.some(({ cause }) => cause === 'manifest');
        if (!isDeclared || !namespace || namespace.record.terminating || pod.node!.isGone) unmirrored.delete(label);
        else
          yield {
            key: `${label}/mirror`,
            clause: 'mirror-missing',
            subject: { pods: [pod] },
            since,
            allowed: removalTime(world, pod),
            wait: 'removal',
            message: () => `static ${label} had no mirror ${seconds(world.now - since)} after its last had gone`,
          };
      }
    }

    return {
      judges: { pod: ({ endings }) => endings.some(({ cause }) => cause === 'manifest') },
      leastNotice: FILE_CHECK,
      on: {
        pod(event) {
          if (!event.pod.mirrorOf) return;
          const pod = world.pod(event.pod.mirrorOf);
          if (event.gone) unmirrored.set(podLabel(pod), { pod, since: event.t });
          else unmirrored.delete(podLabel(pod));
          // The kubelet makes a mirror when it sets about starting the pod.
          if (event.gone || pod.previous) return;
          awaited.delete(podLabel(pod));
          mirroredAt.set(pod, event.t);
        },
        log(event) {
          const change = CHANGE.exec(event.line)?.[1];
          if (!change) return;
          for (const pod of podsIn(world, world.node(event.node), event.line).filter((each) => each !== undefined)) {
            if (change === 'REMOVE') {
              removed.add(pod);
              awaited.delete(podLabel(pod));
            } else if (removed.delete(pod)) awaited.set(podLabel(pod), { old: pod, since: event.t });
          }
        },
      },
      *obligations() {
        yield* replacements();
        yield* mirrors();
        yield* missingMirrors();
      },
    };
  },
};

/**
 * Its mirror is from before an edit, which the kubelet has acted on and nobody has undone. Admission may change a mirror,
 * so its own spec is no evidence.
 */
function isOutdated(pod: PodState, mirroredAt: number): boolean {
  const edits = pod.endings.filter(({ revision }) => revision !== undefined);
  const edit = edits.find(({ t }) => t > mirroredAt + API_LAG);
  if (!edit || manifestsOf(pod).some((each) => edits.some(({ revision }) => revision === each.revision))) return false;
  return liveContainers(pod).length === 0 || (hasFixedUid(pod) && lastDeath(pod) > edit.t - API_LAG);
}
