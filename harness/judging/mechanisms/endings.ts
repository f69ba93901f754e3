// Why an ending other than a plain delete went wrong.
import { allowedBy, exitOf } from '../invariants/stops.ts';
import { FIRST_STATISTICS, killTimeout, MINIMUM_GRACE, SECOND } from '../kubernetes/timers.ts';
import { isKubeletsDecision, type Ending } from '../world/endings.ts';
import { hasFixedUid } from '../world/manifests.ts';
import { deletedAt, isTerminal, liveContainers, mountsOf, runsSince } from '../world/queries.ts';
import type { ContainerState, PodState } from '../world/state.ts';
import { API_LAG } from '../world/tolerances.ts';
import type { World } from '../world/world.ts';
import { isWithinStop } from './grace.ts';
import type { Mechanism, Sighting } from './mechanism.ts';

type Granted = NonNullable<Sighting['subject']['ending']>;

const EVICTIONS: Ending['cause'][] = ['eviction', 'storage-limit'];

/** What a status that has not been written since the containers stopped breaks. */
const UNHEARD = ['not-failed', 'shown-running', 'ready-when-stopped'];

const overranEviction =
  (test: (container: ContainerState, ending: Granted, now: number) => boolean) =>
  ({ clause, subject: { container, ending } }: Sighting, { now }: World): boolean =>
    clause === 'overran' &&
    container !== undefined &&
    ending !== undefined &&
    EVICTIONS.includes(ending.cause) &&
    test(container, ending, now);

/** A stop of its preemption has failed, none has been tried since, and the kubelet's wait for it is not over. */
function awaitsRetryOfPreemption({ endings, calls, record, node }: PodState, now: number): boolean {
  const preemption = endings.find(({ cause, kubelet }) => cause === 'preemption' && kubelet === node?.kubelet);
  if (!preemption || now > preemption.t + killTimeout(record!.grace * SECOND) + API_LAG) return false;
  const stops = ['StopContainer', 'StopPodSandbox'].flatMap((method) => calls.get(method) ?? []);
  const failedAt = Math.max(...stops.map(({ failed }) => failed?.t ?? -Infinity));
  // The sandbox is stopped in the same pass, whatever became of the containers.
  return (
    failedAt >= preemption.t - API_LAG && stops.every(({ begun }) => (begun?.t ?? -Infinity) <= failedAt + API_LAG)
  );
}

const probedAsDeleted =
  (isSidecar: boolean) =>
  ({ clause, subject: { container } }: Sighting): boolean =>
    clause === 'probed' && (container?.spec?.role === 'sidecar') === isSidecar;

export const ENDINGS: Mechanism[] = [
  {
    // The kubelet asks whether the policy restarts failures, and not whether there was one.
    id: 'succeeded-pod-gets-sandbox',
    shownBy: ['ended-stays-ended'],
    sees: ({ clause, subject: { pods: [pod] = [] } }) =>
      clause === 'needless-sandbox' && pod!.record!.restartPolicy === 'OnFailure',
  },
  {
    // A probe's worker runs until the pod has gone.
    id: 'probes-outlast-delete',
    shownBy: ['clean-delete-is-quiet'],
    sees: probedAsDeleted(false),
  },
  {
    // The kubelet stops the probes of main containers only.
    id: 'sidecar-probes-outlast-delete',
    shownBy: ['clean-delete-is-quiet'],
    sees: probedAsDeleted(true),
  },
  {
    // The kubelet waits for its victim inside the sync loop, and only that loop would try a failed stop again.
    id: 'preemption-blocks-retry',
    shownBy: ['ending-is-reported', 'status-tells-truth', 'readiness-tells-truth'],
    sees: ({ clause, subject: { pods: [pod] = [] } }, { now }) =>
      UNHEARD.includes(clause) && pod !== undefined && awaitsRetryOfPreemption(pod, now),
  },
  {
    // The ranking for memory puts a pod that is missing from the statistics ahead of all others.
    id: 'pod-without-statistics-evicted-first',
    shownBy: ['stop-has-a-cause'],
    sees: ({ clause, subject: { pods: [pod] = [], ending } }) =>
      clause === 'evicted-out-of-turn' &&
      ending!.resource === 'memory' &&
      ending!.t - Math.max(runsSince(pod!), pod!.node!.kubeletRestartedAt) <= FIRST_STATISTICS,
  },
  {
    // A resize goes through the handlers of admission, and one of them makes room for a critical pod.
    id: 'resize-preempts',
    shownBy: ['stop-has-a-cause'],
    sees: ({ clause }) => clause === 'preempted-for-resize',
  },
  {
    // The prober throws away a result that is an error, and the runtime gives one for a command that it cannot run.
    id: 'probe-error-ignored',
    shownBy: ['ending-comes-when-due'],
    sees: ({ clause }) => clause === 'error-ignored',
  },
  {
    // The same, for the runtime's error when the probe's time is up.
    id: 'probe-timeout-ignored',
    shownBy: ['ending-comes-when-due'],
    sees: ({ clause }) => clause === 'timeout-ignored',
  },
  {
    // The pod's worker is inside the stop that its deletion began, and nothing cuts that short.
    id: 'eviction-waits-for-deletion',
    shownBy: ['grace-period-honoured'],
    sees: overranEviction((container, { t }, now) => {
      const [deletion] = container.pod.deletions;
      if (!deletion || deletedAt(container.pod) > t) return false;
      const inHook = container.spec?.preStop === true && !container.firstStop && now <= deletion.t + deletion.graceMs;
      const beganBefore = container.spec?.preStop === true || (container.lastStop?.t ?? Infinity) < t + API_LAG;
      return inHook || (beganBefore && isWithinStop(container, deletion.graceMs, now));
    }),
  },
  {
    // The pod workers take a grace of 0 for none given, and use the spec's.
    id: 'eviction-keeps-pod-grace',
    shownBy: ['grace-period-honoured'],
    sees: overranEviction((container, { graceMs }, now) => {
      const specMs = container.pod.record!.grace * SECOND;
      const isSpecs = allowedBy(container) === specMs && specMs > MINIMUM_GRACE;
      return graceMs === 0 && container.pod.deletions.length === 0 && isSpecs && isWithinStop(container, specMs, now);
    }),
  },
  {
    // The kubelet allows evictionMaxPodGracePeriod, and not the lesser of that and the pod's own.
    id: 'soft-eviction-gives-maximum',
    shownBy: ['grace-period-honoured'],
    sees: overranEviction((container, { cause, graceMs, kubelet }, now) => {
      const mostMs = (kubelet?.config?.evictionMaxPodGracePeriod ?? 0) * SECOND;
      const isPods = cause === 'eviction' && graceMs === container.pod.record!.grace * SECOND;
      return isPods && allowedBy(container) === mostMs && isWithinStop(container, mostMs, now);
    }),
  },
  {
    // A negative maximum is meant to defer to the pod's grace. The kubelet takes it as the grace, and raises it to its minimum.
    id: 'negative-eviction-maximum',
    shownBy: ['grace-period-honoured'],
    sees: ({ clause, subject: { container, ending } }) =>
      clause === 'killed-early' &&
      ending?.cause === 'eviction' &&
      (ending.kubelet?.config?.evictionMaxPodGracePeriod ?? 0) < 0 &&
      allowedBy(container!) <= MINIMUM_GRACE,
  },
  {
    // With no container to keep or to start, the kubelet stops the pod as a whole, and that has no probe for a reason.
    id: 'probe-stops-whole-pod',
    shownBy: ['grace-period-honoured'],
    sees: ({ subject: { container, ending } }, { now }) => {
      if (!container || (ending?.cause !== 'liveness' && ending?.cause !== 'startup')) return false;
      const { record, containers } = container.pod;
      const specMs = record!.grace * SECOND;
      const isKept = (each: ContainerState) =>
        each.spec?.role === 'main' && !each.firstStop && each.diedAt === undefined;
      const isSpecs = container.spec?.preStop
        ? allowedBy(container) <= specMs
        : allowedBy(container) === Math.max(specMs, MINIMUM_GRACE);
      const isStopping =
        container.diedAt !== undefined || isWithinStop(container, Math.max(specMs, MINIMUM_GRACE), now);
      return (
        record!.restartPolicy === 'Never' &&
        ending.graceMs !== specMs &&
        !containers.some(isKept) &&
        isSpecs &&
        isStopping
      );
    },
  },
  {
    // A sync that was under way when the pod was deleted or given up is not cancelled, and starts what it set out to.
    id: 'sync-outlasts-grace',
    shownBy: ['ended-stays-ended'],
    sees: ({ clause, subject: { pods: [pod] = [] } }) => {
      if (clause !== 'after-grace' || !pod?.node) return false;
      const endedAt = Math.min(deletedAt(pod), pod.endings.find(isKubeletsDecision)?.t ?? Infinity);
      const stops = ['StopContainer', 'StopPodSandbox'].map((method) => pod.calls.get(method)?.begun?.t ?? -Infinity);
      const hasPulled = (pod.calls.get('PullImage')?.ended?.t ?? -Infinity) > endedAt;
      const isRestart = pod.containers.some(({ spec, diedAt }) => spec && spec.role !== 'init' && diedAt !== undefined);
      if (isRestart && !hasPulled) return false;
      return Math.max(...stops, pod.node.kubeletRestartedAt, pod.progress.boundAt - API_LAG) < endedAt;
    },
  },
  {
    // The kubelet lets the shutdown go on as soon as its pods' own mounts have gone, with no last node status.
    id: 'shutdown-ends-before-release',
    shownBy: ['volume-moves'],
    sees: ({ clause, subject: { pods = [] } }) =>
      clause === 'left-in-use' &&
      pods.every((pod) => liveContainers(pod).length === 0 && !mountsOf(pod).some(({ volume }) => volume)),
  },
  {
    // The eviction manager reads the limits of main containers only.
    id: 'sidecar-storage-limit-ignored',
    shownBy: ['ending-comes-when-due'],
    sees: ({ clause, subject: { container } }) => clause === 'not-evicted' && container?.spec?.role === 'sidecar',
  },
  {
    // The runtime keeps the reason from any OOM kill in the container, and the kubelet passes it on.
    id: 'oom-of-child-remembered',
    shownBy: ['status-tells-truth'],
    sees: ({ clause, subject: { container } }) =>
      clause === 'false-oom' && container !== undefined && exitOf(container)?.reason === 'OOMKilled',
  },
  {
    // The kubelet makes a mirror while it syncs the pod, and it syncs none that has finished.
    id: 'finished-static-pod-not-mirrored',
    shownBy: ['static-pod-follows-manifest'],
    sees: ({ clause, subject: { pods: [pod] = [] } }) => clause === 'mirror-missing' && isTerminal(pod!.record!.phase),
  },
  {
    // The kubelet tells an outdated mirror by its hash, which is the pod's uid.
    id: 'fixed-uid-keeps-mirror',
    shownBy: ['static-pod-follows-manifest'],
    sees: ({ clause, subject: { pods: [pod] = [] } }) => clause === 'mirror-outdated' && hasFixedUid(pod!),
  },
  {
    // The kubelet compares only the main containers with their specs.
    id: 'sidecar-change-ignored',
    shownBy: ['ending-comes-when-due'],
    sees: ({ clause, subject: { container } }) => clause === 'change-ignored' && container!.spec?.role === 'sidecar',
  },
  {
    // A sync that was already queued runs the removed pod again, and housekeeping kills it along with its cgroup.
    id: 'removed-pod-started-again',
    shownBy: ['grace-period-honoured'],
    sees: ({ clause, subject: { container, ending } }) =>
      clause === 'killed-early' &&
      ending?.cause === 'manifest' &&
      container!.pod.containers.some(
        ({ name, firstStop, diedAt = Infinity }) =>
          name === container!.name && firstStop && diedAt >= ending.t && diedAt <= container!.startedAt,
      ),
  },
  {
    // The kubelet starts the new instance at once, while it is still stopping the old one within its grace.
    id: 'static-pod-replaced-without-waiting',
    shownBy: ['single-pod-instance'],
    sees: ({ clause, subject: { pods: [old] = [], container } }, { now }) =>
      clause === 'static' &&
      old!.endings.some(({ cause }) => cause === 'manifest') &&
      container !== undefined &&
      isWithinStop(container, old!.record!.grace * SECOND, now),
  },
];
