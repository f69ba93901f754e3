// A StatefulSet identity or a ReadWriteOncePod volume has at most one live pod, unless one was force-deleted.
// https://kubernetes.io/docs/tasks/run-application/force-delete-stateful-set-pod/#statefulset-considerations
import { writersOf } from '../world/apply-mounts.ts';
import { hasRun, isSinglePod, liveContainers, podLabel, volumesOf } from '../world/queries.ts';
import type { PodState, VolumeState } from '../world/state.ts';
import { API_LAG } from '../world/tolerances.ts';
import type { Invariant } from './invariant.ts';

export const singlePodInstance: Invariant = {
  promise: 'A StatefulSet identity or a ReadWriteOncePod volume has at most one live pod.',
  needs: ['pod', 'container', 'audit'],
  watch: (world, report) => ({
    judges: { pod: (pod) => hasRun(pod) && (isMember(pod) || volumesOf(world, pod).some(isSinglePod)) },
    on(event) {
      if (event.kind !== 'ledger' || event.writers.length < 2) return;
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
    *obligations() {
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
