// A pod's volumes are mounted before its container starts, and are not torn down while that runs and its object exists.
// The kubelet's volume manager keeps a pod's volumes until the pod workers say that its containers have stopped.
// Once the object is gone there is no promise: a returning kubelet unmounts and kills an orphan side by side.
import type { EventOf } from '../../history/events.ts';
import { parsePodPath } from '../kubernetes/kubelet-paths.ts';
import { SECOND } from '../kubernetes/timers.ts';
import { owedByPods } from '../world/owing-pods.ts';
import { handleOf, hasRun, liveContainers, mountsOf, podLabel, volumesOf } from '../world/queries.ts';
import type { ContainerState, PodState, VolumeState } from '../world/state.ts';
import { API_LAG } from '../world/tolerances.ts';
import type { World } from '../world/world.ts';
import { together, type Finding, type Invariant, type Obligation } from './invariant.ts';
import { exitOf, exitToldAt } from './stops.ts';
import { subPaths } from './subpaths.ts';
import { Suspicions } from './suspicions.ts';

const DONE = { mount: 'unmounted', call: 'unpublished', holding: 'removed', container: 'removed' };

interface Teardown {
  pod: PodState;
  since: number;
  /** The volume's name. Without it, it is the pod's whole folder. */
  name?: string;
  /** Otherwise it may be a CSI driver that mends its own mount, which is excused if it is quick. */
  byKubelet: boolean;
  needs: keyof typeof DONE;
}

export const noUnmountUnderContainer: Invariant = {
  promise: "A pod's volumes are mounted for as long as its container runs and its object exists.",
  needs: ['pod', 'mount', 'container'],
  watch(world, report) {
    // Kept past a new mount, which does not reach a container that has the old one.
    const teardowns = new Map<string, Teardown>();
    const startedWithout = owedByPods(world, (pod) => withoutVolume(world, pod));
    const suspicions = new Suspicions(world);
    const binds = subPaths(world, report);

    function begin(key: string, teardown: Teardown): void {
      teardowns.set(key, teardown);
      const container = containerUnder(teardown);
      if (container) suspicions.add(() => endedUnder(world, teardown, container));
    }

    function note(event: EventOf<Teardown['needs']>): void {
      const teardown = teardownIn(world, event);
      if (!teardown) return;
      const key = `${teardown.pod.uid}/${teardown.name ?? ''}`;
      const known = teardowns.get(key);
      if (!known || !stands(known)) begin(key, teardown);
      // When a repeated publish fails, a driver may unmount, and the kubelet then removes the folder.
      else known.byKubelet ||= teardown.byKubelet;
    }

    return {
      judges: { pod: (pod) => pod.unmounted.size > 0 && hasRun(pod) },
      on: together({ mount: note, call: note, holding: note, container: note }, binds.on),
      *obligations() {
        for (const [key, teardown] of teardowns) {
          if (!stands(teardown)) teardowns.delete(key);
          else if (teardown.pod.record) yield underContainer(world, key, teardown, containerUnder(teardown)!);
        }
        yield* suspicions.obligations();
        yield* startedWithout();
        yield* binds.obligations();
      },
    };
  },
};

function teardownIn(world: World, event: EventOf<Teardown['needs']>): Teardown | undefined {
  const { kind, t: since } = event;
  // This shows a folder that was made again too soon for the node's to be seen missing.
  if (kind === 'container') {
    const name = event.gone ? undefined : event.removedVolume;
    return name === undefined ? undefined : { pod: world.pod(event.pod), since, name, byKubelet: true, needs: kind };
  }
  if (kind === 'mount') {
    if (!event.gone) return undefined;
    const of = parsePodPath(event.path);
    const pod = of && world.pods.get(of.pod);
    if (pod?.unmounted.get(of!.volume) !== since) return undefined;
    return { pod, since, name: of!.volume, byKubelet: !event.path.includes('~csi/'), needs: 'mount' };
  }
  // The kubelet has broken the promise by asking, even if the driver refuses.
  const isTeardown =
    kind === 'call'
      ? event.method === 'NodeUnpublishVolume' && event.stage === 'begin'
      : event.gone && (event.what === 'folder' || event.what === 'volume');
  const pod = isTeardown ? world.pods.get(event.pod ?? '') : undefined;
  const name = kind === 'call' ? event.volume : pod && event.id.split('/')[1];
  return pod && { pod, since, name, byKubelet: true, needs: kind };
}

const containerUnder = ({ pod, since }: Teardown) => liveContainers(pod).find(({ startedAt }) => startedAt <= since);

const isUnexcused = ({ pod, name, byKubelet }: Teardown): boolean =>
  pod.goneAt === undefined && (byKubelet || pod.unmounted.has(name!));

const stands = (teardown: Teardown): boolean => isUnexcused(teardown) && containerUnder(teardown) !== undefined;

/**
 * A container may die of the teardown before that is overdue. The kubelet cannot have taken it for ended if it had
 * neither asked to stop it nor been told of its exit.
 */
function endedUnder(world: World, teardown: Teardown, container: ContainerState): Finding | undefined {
  const { pod, since } = teardown;
  const { diedAt = Infinity, lost, firstStop, sandboxStoppedAt } = container;
  // Obligations are asked for once a second.
  const isSoonAfter = diedAt > since && diedAt <= since + API_LAG + SECOND;
  const isUnasked = !lost && !firstStop && sandboxStoppedAt === undefined && exitOf(container)?.reason !== 'Unknown';
  const wasUntold = (exitToldAt(container) ?? -Infinity) > since;
  if (!isSoonAfter || !isUnasked || !wasUntold || !pod.record || !isUnexcused(teardown)) return undefined;
  const { clause, subject, needs = [], message } = underContainer(world, '', teardown, container);
  return { clause, subject, needs: [...needs, 'call'], message: `${message()}, and it then ended unasked` };
}

function underContainer(world: World, key: string, teardown: Teardown, container: ContainerState): Obligation {
  const { pod, since, name, needs } = teardown;
  const volume = DONE[needs] === 'removed' ? undefined : world.volumes.get(name ?? '');
  const what = name === undefined ? 'the folder' : `volume ${name}`;
  const how = () => (pod.unmounted.has(name ?? '') ? 'unmounted' : DONE[needs]);
  return {
    key,
    clause: name === undefined ? 'folder-removed' : 'unmounted',
    subject: { pods: [pod], volumes: volume ? [volume] : [], container },
    needs: ['pod', 'container', needs],
    since,
    allowed: API_LAG,
    message: () => `${what} of ${podLabel(pod)} was ${how()} while container ${container.name} still ran`,
  };
}

/** A driver need not mount anything, and a node that has never shown a mount of a volume may be blind to it. */
const isKnownToMount = ({ record, lastUsers }: VolumeState, { node }: PodState): boolean =>
  !record?.block && lastUsers.some((user) => user.node === node);

/** Its container then writes to the bare mount point, on the node's own disk. */
function* withoutVolume(world: World, pod: PodState): Iterable<Obligation> {
  const container = liveContainers(pod).at(-1);
  if (!container || !pod.record?.claims || pod.goneAt !== undefined) return;
  const wanted = volumesOf(world, pod).filter((volume) => isKnownToMount(volume, pod));
  // Those that went from under this container are the other clause's.
  const had = new Set([
    ...mountsOf(pod).flatMap(({ of }) => (of!.primary && !of!.inline ? of!.volume : [])),
    ...wanted.flatMap(({ name }) => ((pod.unmounted.get(name) ?? -Infinity) >= container.startedAt ? name : [])),
  ]);
  // By count, as a claim's name can be mistaken for that of a released volume, and one handle is mounted only once.
  if (had.size >= new Set(wanted.map(handleOf)).size) return;
  const volume = wanted.find(({ name }) => !had.has(name))!;
  yield {
    key: `${pod.uid}/${volume.name}/missing`,
    clause: 'started-without',
    subject: { pods: [pod], volumes: [volume], container },
    since: container.startedAt,
    allowed: API_LAG,
    message: () => `container ${container.name} of ${podLabel(pod)} ran without a mount of pv/${volume.name}`,
  };
}
