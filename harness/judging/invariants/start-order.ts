// Each sandbox of a pod runs the init containers afresh, in order, before anything else. Part of pod-runs-or-ends.
// https://kubernetes.io/docs/concepts/workloads/pods/init-containers/#detailed-behavior
import { isFull, podLabel } from '../world/queries.ts';
import type { ContainerState } from '../world/state.ts';
import type { Finding } from './invariant.ts';

/** It counts the kubelet's calls, as an init container may be too brief for the agent to see. */
export function startedUninitialized(container: ContainerState | undefined): Finding | undefined {
  if (!container?.spec || !isFull(container.pod.record)) return undefined;
  const { id, name, spec, pod } = container;
  const starts = pod.progress.startedInSandbox?.indexOf(id) ?? -1;
  const { containers } = pod.record!;
  const earlier = containers.slice(0, containers.indexOf(spec)).filter(({ role }) => role !== 'main').length;
  if (starts < 0 || starts >= earlier) return undefined;
  return {
    clause: 'uninitialized',
    subject: { pods: [pod], container },
    needs: ['pod', 'container', 'call'],
    message: `container ${name} of ${podLabel(pod)} was started in a sandbox where only ${starts} of the ${earlier} init containers before it had been`,
  };
}
