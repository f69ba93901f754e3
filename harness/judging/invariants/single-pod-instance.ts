// A StatefulSet identity or a ReadWriteOncePod volume has at most one live pod, unless one was force-deleted. So has a
// static pod's name, and a container's name has one live run.
// https://kubernetes.io/docs/tasks/run-application/force-delete-stateful-set-pod/#statefulset-considerations
import { MINIMUM_GRACE } from '../kubernetes/timers.ts';
import { writersOf } from '../world/apply-mounts.ts';
import { hasRun, isSinglePod, liveContainers, podLabel, volumesOf } from '../world/queries.ts';
import type { ContainerState, PodState, VolumeState } from '../world/state.ts';
import { API_LAG } from '../world/tolerances.ts';
import type { World } from '../world/world.ts';
import type { Invariant, Obligation } from './invariant.ts';
import { REACTION } from './stops.ts';

export const singlePodInstance: Invariant = {
  promise: 'A StatefulSet identity, a static pod or a ReadWriteOncePod volume has at most one live pod.',
  needs: ['pod', 'container', 'audit'],
  watch: (world, report) => ({
    judges: {
      pod: (pod) => hasRun(pod) && (isMember(pod) || isReplacedStatic(pod) || volumesOf(world, pod).some(isSinglePod)),
    },
    on: {
      ledger(event) {
        if (event.writers.length < 2) return;
        const { volume, pods } = writersOf(world, event);
        const writers = pods.filter(({ forceDeleted }) => !forceDeleted);
        // Live containers are judged below. This is for a writer that has none.
        if (
          !volume ||
          !isSinglePod(volume) ||
          writers.length < 2 ||
          writers.every((pod) => liveContainers(pod).length > 0)
        )
          return;
        const message = `pv/${volume.name} (ReadWriteOncePod) had two live writers: ${writers.map(podLabel).join(' and ')}`;
        report.violated({ clause: 'volume', subject: { pods: writers, volumes: [volume] }, message, needs: ['audit'] });
      },
    },
    *obligations() {
      yield* onNodes(world);
      const groups = new Map<string, { pods: PodState[]; volumes: VolumeState[] }>();
      const join = (what: string, pod: PodState, volumes: VolumeState[]) =>
        groups.set(what, { pods: [...(groups.get(what)?.pods ?? []), pod], volumes });

      for (const pod of world.pods.values()) {
        if ((!isMember(pod) && !pod.record?.claims) || liveContainers(pod).length === 0 || pod.forceDeleted) continue;
        if (isMember(pod)) join(`the StatefulSet identity ${podLabel(pod)}`, pod, []);
        for (const volume of volumesOf(world, pod)) {
          if (isSinglePod(volume)) join(`pv/${volume.name} (ReadWriteOncePod)`, pod, [volume]);
        }
      }

      for (const [what, subject] of groups) {
        if (subject.pods.length < 2) continue;
        const starts = subject.pods.map((pod) => Math.min(...liveContainers(pod).map(({ startedAt }) => startedAt)));
        yield {
          key: what,
          clause: subject.volumes.length > 0 ? 'volume' : 'identity',
          subject,
          since: Math.max(...starts),
          // The audit log's word that one of them was force-deleted may still be on its way.
          allowed: API_LAG,
          message: () =>
            `${what} had ${subject.pods.length} live pods, on ${subject.pods.map(({ node }) => node?.name).join(' and ')}`,
        };
      }
    },
  }),
};

const isMember = ({ record }: PodState): boolean => record?.owner?.kind === 'StatefulSet';

const isReplacedStatic = ({ endings }: PodState): boolean => endings.some(({ cause }) => cause === 'manifest');

function* onNodes(world: World): Iterable<Obligation> {
  for (const node of world.nodes.values()) {
    const firsts = new Map<string, ContainerState>();
    for (const container of node.containers.values()) {
      const { pod, name, startedAt } = container;
      if (name === undefined) continue;
      const twin = pod.containers.find((each) => each.name === name && each.diedAt === undefined);
      const label = pod.record?.mirrorOf && podLabel(pod);
      const older = label ? (firsts.get(label) ?? container) : container;
      if (label) firsts.set(label, older);
      if (older.pod === pod && (!twin || twin === container)) continue;
      const common = { needs: ['pod', 'container'] as Obligation['needs'], since: startedAt };
      if (older.pod !== pod) {
        // A new kubelet finds the old pod only at its first housekeeping.
        const isOrphan =
          older.pod.endings.every(({ kubelet }) => kubelet !== node.kubelet) &&
          node.kubeletRestartedAt > older.startedAt;
        yield {
          ...common,
          key: `${container.id}/static`,
          clause: 'static',
          subject: { pods: [older.pod, pod], container: older },
          allowed: isOrphan ? REACTION + MINIMUM_GRACE : API_LAG,
          message: () => `static ${label} had two live instances on ${node.name}`,
        };
      } else {
        const message = () => `container ${name} of ${podLabel(pod)} had two live runs`;
        yield {
          ...common,
          key: container.id,
          clause: 'container',
          subject: { pods: [pod], container },
          allowed: API_LAG,
          message,
        };
      }
    }
  }
}
