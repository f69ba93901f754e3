// A pod's volume is not torn down while its container runs and its object exists.
// The kubelet's volume manager keeps a pod's volumes until the pod workers say that its containers have stopped.
// Once the object is gone there is no promise: a returning kubelet unmounts and kills an orphan side by side.
import { owedByPods } from '../world/owing-pods.ts';
import { hasRun, liveContainers, podLabel } from '../world/queries.ts';
import { API_LAG } from '../world/tolerances.ts';
import type { Invariant } from './invariant.ts';

export const noUnmountUnderContainer: Invariant = {
  promise: "A pod's volume stays mounted while its container runs and its object exists.",
  needs: ['pod', 'mount', 'container'],
  watch: (world) => ({
    judges: { pod: (pod) => pod.unmounted.size > 0 && hasRun(pod) },
    obligations: owedByPods(world, function* (pod) {
      if (pod.unmounted.size === 0 || pod.goneAt !== undefined || !pod.record) return;
      for (const [name, since] of pod.unmounted) {
        const container = liveContainers(pod).find(({ startedAt }) => startedAt <= since);
        if (!container) continue;
        const volume = world.volumes.get(name);
        yield {
          key: `${pod.uid}/${name}`,
          clause: 'unmounted',
          subject: { pods: [pod], volumes: volume ? [volume] : [], container },
          since,
          allowed: API_LAG,
          message: () => `volume ${name} of ${podLabel(pod)} was unmounted while container ${container.name} still ran`,
        };
      }
    }),
  }),
};
