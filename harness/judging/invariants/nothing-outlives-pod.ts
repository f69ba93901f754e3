// No process, sandbox, mount, folder, cgroup, address, root file system or network namespace outlives its pod, nor
// an entry of volumesInUse.
// The kubelet's housekeeping and container collection remove them. A sandbox goes only after its containers, so two
// collections may be needed.
import { CONTAINER_COLLECTION, POD_RESYNC, SECOND, SLICE_REMOVAL } from '../kubernetes/timers.ts';
import {
  collectable,
  handleOf,
  holdingsOf,
  isTerminal,
  liveContainers,
  mountsOf,
  ownerOf,
  podLabel,
  podsNeeding,
  releasable,
  releasedAt,
  withSameHandle,
} from '../world/queries.ts';
import type { NodeState, PodState, VolumeState } from '../world/state.ts';
import type { World } from '../world/world.ts';
import { ofEarlierRuns } from './earlier-runs.ts';
import { KUBELETS_PROGRESS, seconds, together, type Invariant, type Obligation } from './invariant.ts';
import { keptOpen } from './kept-open.ts';
import { pluginFolders } from './plugin-folders.ts';
import { strayRemains, strayShims } from './runtime-leaks.ts';
import { unforgottenPods } from './unforgotten-pods.ts';

const CLEAN_UP = 2 * CONTAINER_COLLECTION + SLICE_REMOVAL;

export const nothingOutlivesPod: Invariant = {
  promise: 'The node cleans up every process, sandbox, mount, folder, cgroup and address of the pod.',
  needs: KUBELETS_PROGRESS,
  watch(world) {
    const [folders, unforgotten, open] = [pluginFolders(world, CLEAN_UP), unforgottenPods(world), keptOpen(world)];
    return {
      judges: { pod: ({ goneAt, hasHeld }) => goneAt !== undefined && hasHeld },
      leastNotice: 10 * SECOND,
      on: together(unforgotten.on, folders.on, open.on),
      *obligations() {
        for (const node of world.nodes.values()) {
          yield* ofPods(world, node);
          yield* [...strayShims(world, node), ...open.owedBy(node), ...folders.owedBy(node)];
          for (const what of ['file', 'firewall-rule'] as const) yield* strayRemains(world, node, what, CLEAN_UP);
        }
        yield* ofVolumes(world);
        yield* stillInUse(world);
        yield* unforgotten.obligations();
      },
    };
  },
};

function* ofPods(world: World, node: NodeState): Iterable<Obligation> {
  const owners = new Set<string>();
  for (const { pod } of node.containers.values()) owners.add(pod.uid);
  for (const { of } of node.mounts.values()) if (of) owners.add(of.pod);
  for (const { pod } of node.uses.values()) if (pod) owners.add(pod);
  for (const holding of collectable(node)) {
    const owner = ownerOf(node, holding);
    if (owner !== undefined) owners.add(owner);
    else {
      const { what, id, since } = holding;
      const message = () =>
        `${node.name} has kept the ${what} ${id} for ${seconds(world.now - since)}, for no known pod`;
      const subject = { nodes: [node], holding };
      yield {
        key: `${node.name}/${what}/${id}`,
        clause: what,
        subject,
        since,
        allowed: CLEAN_UP,
        wait: 'clean-up',
        message,
      };
    }
  }

  for (const { pod, holding, since } of ofEarlierRuns(world, node)) {
    const { what, id } = holding;
    yield {
      key: `${node.name}/${what}/${id}`,
      clause: 'earlier-run',
      subject: { pods: [pod], nodes: [node], holding },
      since,
      allowed: CLEAN_UP,
      wait: 'clean-up',
      message: () =>
        `${node.name} has kept the ${what} ${id} of an earlier run of ${podLabel(pod)} for ${seconds(world.now - since)}`,
    };
  }

  for (const uid of owners) {
    const pod = world.pod(uid);
    const { record } = pod;
    // A pod that the API has never shown is an orphan, or a static pod whose mirror is yet to be made.
    const since = record ? pod.goneAt : pod.firstSeenAt;
    if (since === undefined) continue;
    const mayBeStatic = !record || record.mirrorOf !== undefined;
    // How long the containers of a force-deleted pod may run is for grace-period-honoured to say.
    const stopping = Math.max((record?.grace ?? 0) * SECOND, pod.deletions[0]?.graceMs ?? 0);
    yield {
      key: `${node.name}/${uid}`,
      clause: 'pod',
      subject: {
        pods: [pod],
        volumes: [...new Set(mountsOf(pod).flatMap(({ volume }) => volume ?? []))],
        nodes: [node],
      },
      since,
      allowed: CLEAN_UP + stopping + (mayBeStatic ? POD_RESYNC : 0),
      wait: 'clean-up',
      message: () =>
        `${seconds(world.now - since)} after ${podLabel(pod)} had gone, ${node.name} still had its ${leftovers(pod)}`,
    };
  }
}

/** A volume's global mount is shared by the node's pods, and outlives the last of them. */
function* ofVolumes(world: World): Iterable<Obligation> {
  for (const volume of world.volumes.values()) {
    for (const placement of volume.placements.values()) {
      const { node, mountedAt, unpublishedAt, abandonedAt } = placement;
      const mounts = releasable(placement);
      // What a pod's own processes hold is the pod's to answer for.
      const [use] = [...placement.uses].filter(({ pod }) => pod === undefined);
      if ((mounts.length === 0 && !use) || mounts.some(({ of }) => of)) continue;
      if (podsNeeding(world, volume, node).length > 0) continue;
      const since = Math.max(
        mounts.length > 0 ? mountedAt : use!.since,
        unpublishedAt ?? -Infinity,
        abandonedAt ?? -Infinity,
      );
      const how = mounts.length > 0 ? 'mounted' : `${use!.how} in process ${use!.pid} (${use!.command})`;
      yield {
        key: `${node.name}/${volume.name}`,
        clause: 'volume',
        ...releaseOf(volume, node),
        since,
        message: () =>
          `${node.name} still had pv/${volume.name} ${how} ${seconds(world.now - since)} after its last pod there`,
      };
    }
  }
}

/** Until a volume leaves volumesInUse, a healthy node keeps it attached. */
function* stillInUse(world: World): Iterable<Obligation> {
  for (const volume of world.volumes.values()) {
    for (const { node, mounts } of volume.placements.values()) {
      if (mounts.size > 0 || !node.record?.inUse.includes(handleOf(volume))) continue;
      const twins = withSameHandle(world, volume);
      const since = Math.max(volume.firstSeenAt, releasedAt(twins, node));
      if (since === Infinity) continue;
      const claims = twins.map(({ record }) => record?.claim);
      if ([...world.pods.values()].some((pod) => pod.node === node && mayNeed(pod, claims))) continue;
      yield {
        key: `${node.name}/${volume.name}/in-use`,
        clause: 'in-use',
        ...releaseOf(volume, node),
        since,
        message: () =>
          `${node.name} still reported pv/${volume.name} in use ${seconds(world.now - since)} after its last pod and mount there`,
      };
    }
  }
}

const releaseOf = (
  volume: VolumeState,
  node: NodeState,
): Pick<Obligation, 'needs' | 'subject' | 'allowed' | 'wait'> => ({
  needs: [...KUBELETS_PROGRESS, 'mount'],
  subject: { volumes: [volume], nodes: [node] },
  allowed: CLEAN_UP,
  wait: 'clean-up',
});

/** The kubelet keeps the volumes of a pod that has gone until its containers have. */
const mayNeed = (pod: PodState, claims: (string | undefined)[]): boolean =>
  pod.record?.claims?.some((claim) => claims.includes(`${pod.record!.namespace}/${claim}`)) === true &&
  ((pod.goneAt === undefined && !isTerminal(pod.record.phase)) || liveContainers(pod).length > 0);

function leftovers(pod: PodState): string {
  const processes = pod.containers.filter(({ diedAt }) => diedAt === undefined);
  return [
    ...processes.map(({ name, pid }) => `process ${pid} (${name ?? 'the sandbox'})`),
    ...[...(pod.node?.uses.values() ?? [])].flatMap((use) =>
      use.pod === pod.uid && processes.length === 0 ? `process ${use.pid} (${use.command})` : [],
    ),
    ...mountsOf(pod).map(({ path }) => `mount ${path}`),
    ...holdingsOf(pod).map(({ what, id }) => (id === pod.uid ? what : `${what} ${id}`)),
  ].join(', ');
}
