// Before each run of a container, the kubelet binds a subPath anew if its file has been replaced, and only then.
// Part of no-unmount-under-container.
// prepareSubpathTarget in https://github.com/kubernetes/kubernetes/blob/master/pkg/volume/util/subpath/subpath_linux.go
import type { EventOf } from '../../history/events.ts';
import { parseSubPath } from '../kubernetes/kubelet-paths.ts';
import { podLabel } from '../world/queries.ts';
import type { Call, PodState } from '../world/state.ts';
import { API_LAG } from '../world/tolerances.ts';
import type { World } from '../world/world.ts';
import type { Check, Finding, Reporter } from './invariant.ts';
import { Suspicions } from './suspicions.ts';

/** The kernel's answer to a bind of a mount whose file has been deleted. A message keeps only its start and its end. */
const FILE_GONE = /\/volume-subpaths\/([^/]+\/[^/]+\/\d+)\b.*no such file or directory/is;
/** A file may be replaced between the kubelet's look and the runtime's mount, so one failure proves nothing. */
const FAILED_STARTS = 2;

interface Bind {
  mount: EventOf<'mount'>;
  volume: string;
  container: string;
  goneAt?: number;
  /** Of the starts since a container last ran with it. Until one has, the spec may be what is wrong. */
  failures?: number;
}

interface SubPaths {
  /** The latest mount of each, by its path below `volume-subpaths`. */
  binds: Map<string, Bind>;
  /** The containers that were started and have not ended. One that fails to start has a process for a moment too. */
  started: Set<string>;
}

export function subPaths(world: World, report: Reporter): Required<Pick<Check, 'on' | 'obligations'>> {
  const byPod = new WeakMap<PodState, SubPaths>();
  const suspicions = new Suspicions(world);

  function onMount(mount: EventOf<'mount'>): void {
    const of = parseSubPath(mount.path);
    const pod = of && world.pods.get(of.pod);
    if (!pod) return;
    if (!byPod.has(pod)) byPod.set(pod, { binds: new Map(), started: new Set() });
    const { binds } = byPod.get(pod)!;
    const earlier = binds.get(of.name);
    if (mount.gone && earlier?.mount.id === mount.id) earlier.goneAt = mount.t;
    if (mount.gone || earlier?.mount.id === mount.id) return;
    binds.set(of.name, { mount, volume: of.volume, container: of.container });
    if (earlier && isOfSameFile(earlier.mount, mount))
      suspicions.add(() => needlessRemount(world, pod, earlier, mount));
  }

  function onStart(pod: PodState, { binds, started }: SubPaths, { method, code, container, message = '' }: Call): void {
    if (method === 'StartContainer' && code === 'OK' && container) started.add(container);
    const bind = binds.get(FILE_GONE.exec(message)?.[1] ?? '');
    if (bind?.failures === undefined || bind.goneAt !== undefined || ++bind.failures !== FAILED_STARTS) return;
    report.violated({
      clause: 'subpath-stale',
      subject: { pods: [pod] },
      needs: ['pod', 'mount', 'call'],
      message: `${describe(pod, bind)} was kept after its file had gone, so the container could not start again`,
    });
  }

  return {
    obligations: () => suspicions.obligations(),
    on: {
      mount: onMount,
      call(call) {
        // CRI-O mounts when it creates a container.
        if (call.stage !== 'end' || (call.method !== 'StartContainer' && call.method !== 'CreateContainer')) return;
        const pod = world.pods.get(call.pod ?? '');
        const known = pod && byPod.get(pod);
        if (known) onStart(pod, known, call);
      },
      container({ pod: uid, id, name, gone }) {
        const pod = world.pods.get(uid);
        const known = pod && byPod.get(pod);
        if (!gone || !known?.started.delete(id)) return;
        for (const bind of known.binds.values()) if (bind.container === name) bind.failures = 0;
      },
    },
  };
}

const isOfSameFile = (a: EventOf<'mount'>, b: EventOf<'mount'>): boolean =>
  a.file !== undefined && a.file === b.file && a.device === b.device && a.root === b.root;

/** A restarted kubelet, or a node that has lost its mounts, does have to mount it again. */
function needlessRemount(world: World, pod: PodState, earlier: Bind, mount: EventOf<'mount'>): Finding | undefined {
  const node = world.node(mount.node);
  const isNear = (t = -Infinity) => Math.abs(t - mount.t) <= API_LAG;
  // One look at the table reports the new mount before the old one's going.
  const wasReplaced = !node.mounts.has(earlier.mount.id) && isNear(earlier.goneAt ?? mount.t);
  if (!wasReplaced || node.kubeletRestartedAt >= earlier.mount.t) return undefined;
  if (!isNear(pod.calls.get('CreateContainer')?.begun?.t)) return undefined;
  return {
    clause: 'subpath-remounted',
    subject: { pods: [pod] },
    needs: ['pod', 'mount', 'call', 'daemon'],
    message: `${describe(pod, earlier)} was unmounted and mounted again, though its file had not changed`,
  };
}

const describe = (pod: PodState, { volume, container }: Bind): string =>
  `the subPath of volume ${volume} for container ${container} of ${podLabel(pod)}`;
