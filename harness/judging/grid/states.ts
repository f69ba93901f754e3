// A pod's life reduced to abstract states, which say whether a plan took Kubernetes anywhere new. A state has no names,
// times or counts, and nothing of the plan: only what the API and the node hold, and which calls went wrong.
import { holdingsOf, isTerminal, liveContainers, volumesOf } from '../world/queries.ts';
import type { PodState, VolumeState } from '../world/state.ts';
import type { World } from '../world/world.ts';
import type { Result } from '../judge/results.ts';
import { METHODS } from './calls.ts';

/** `volume` outlasts the pod's claim to it. */
export function stateOf(
  world: World,
  pod: PodState,
  volume: VolumeState | undefined = volumesOf(world, pod)[0],
): string {
  const { node, record } = pod;
  const placements = [...(volume?.placements.values() ?? [])];
  const here = placements.find((placement) => placement.node === node);
  const mounts = [...(here?.mounts ?? [])];
  const facts = {
    pending: record?.phase === 'Pending' && pod.goneAt === undefined,
    finished: isTerminal(record?.phase) && pod.goneAt === undefined,
    deleted: pod.deletions.length > 0 && pod.goneAt === undefined,
    gone: pod.goneAt !== undefined,
    address: holdingsOf(pod).some(({ what }) => what === 'address'),
    sandbox: pod.containers.some(({ name, diedAt }) => name === undefined && diedAt === undefined),
    container: liveContainers(pod).length > 0,
    attached: here?.attachedAt !== undefined,
    'in-use': node?.record?.inUse.includes(volume?.record?.uniqueName ?? '') ?? false,
    staged: mounts.some(({ of }) => !of),
    published: mounts.some(({ of }) => of?.pod === pod.uid),
    elsewhere: placements.some((placement) => placement !== here && placement.mounts.size > 0),
    'new-kubelet': (node?.kubeletRestartedAt ?? -Infinity) > pod.firstSeenAt,
  };
  const failures = METHODS.flatMap((method) => {
    const last = here?.calls.get(method) ?? pod.calls.get(method)?.ended;
    return !last || last.code === 'OK' || last.code === 'NotFound'
      ? []
      : `${method}:${last.effect ? 'lost' : 'failed'}`;
  });
  return [...Object.entries(facts).flatMap(([fact, holds]) => (holds ? fact : [])), ...failures].join(' ');
}

/** The results that were the first to reach some state, in their order, and every state with how many reached it. */
export function corpusOf(results: Result[]): { corpus: Result[]; visits: Map<string, number> } {
  const visits = new Map<string, number>();
  const corpus = results.filter(({ states = [] }) => {
    const known = visits.size;
    for (const state of new Set(states)) visits.set(state, (visits.get(state) ?? 0) + 1);
    return visits.size > known;
  });
  return { corpus, visits };
}
