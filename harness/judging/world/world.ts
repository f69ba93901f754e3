import type { Event, EventOf } from '../../history/events.ts';
import { parseRuntime, type RuntimeVersion } from '../kubernetes/runtime.ts';
import { parseVersion } from '../kubernetes/version.ts';
import { noProgress } from './apply-status.ts';
import { Conditions } from './conditions.ts';
import type { DriverState } from './drivers.ts';
import { Starvation } from './starvation.ts';
import type {
  AttachmentState,
  DeleteRequest,
  MountState,
  NamespaceState,
  NodeState,
  Placement,
  PodState,
  Tracked,
  UseState,
  VolumeState,
} from './state.ts';
import { StoredObjects } from './stored-objects.ts';
import { Timeline } from './timeline.ts';

/** A build from an untagged tree calls itself v0.0.0-master, and is held to the newest promises. */
const NEWEST = '1.999';

/** One cluster as the history has shown it so far. Its size is bounded by the objects alive; see forget.ts. */
export class World {
  now = 0;
  readonly kubernetes: string;
  /** That of the cluster's first node. */
  readonly runtime: RuntimeVersion;
  /** Present if the harness did not make the cluster. */
  existing: EventOf<'cluster'>['existing'];
  readonly pods = new Map<string, PodState>();
  readonly nodes = new Map<string, NodeState>();
  readonly volumes = new Map<string, VolumeState>();
  readonly namespaces = new Map<string, NamespaceState>();
  readonly attachments = new Map<string, AttachmentState>();
  readonly drivers = new Map<string, DriverState>();
  /** Every watched object, a little behind the rest of the world and in etcd's own order. */
  readonly stored = new StoredObjects();
  /** By `namespace/name`: every incarnation still remembered, oldest first. */
  readonly podsByName = new Map<string, PodState[]>();
  /** Those that have gone and are still remembered too. */
  readonly podsByNamespace = new Map<string, Set<PodState>>();
  readonly volumesByClaim = new Map<string, VolumeState>();
  /** By unique name. */
  readonly volumesByHandle = new Map<string, Set<VolumeState>>();
  readonly volumesByDisk = new Map<string, VolumeState>();
  /** The mounts and uses of every node, less those of secrets and the like. */
  readonly byDevice = new Map<string, Set<MountState | UseState>>();
  /** Faults that have begun and are not healed. */
  readonly faults = new Map<string, EventOf<'fault'>>();
  /** When an event of each kind last came. */
  readonly heardAt = new Map<Event['kind'], number>();
  firstAuditAt = Infinity;
  /** The kinds whose first list is complete. */
  readonly listed = new Set<EventOf<'listed'>['of']>();
  /** Calls that a rule has caught and not let go, by `node/id`. */
  readonly caught = new Map<string, EventOf<'call'>>();
  /** The audit log can be ahead of the watch, so a new pod looks back over these. */
  recentRequests: DeleteRequest[] = [];
  /** When each pod's activeDeadlineSeconds will have passed. */
  readonly activeDeadlines = new Map<PodState, number>();
  readonly conditions = new Conditions();
  readonly timeline = new Timeline();
  /** @deprecated The same as `timeline`. */
  readonly story = this.timeline;
  /** @deprecated The same as `volumesByDisk`. */
  readonly volumesByDevice = this.volumesByDisk;
  readonly starvation = new Starvation();

  constructor(kubernetes: string, runtime = '') {
    this.runtime = parseRuntime(runtime);
    this.kubernetes = isRelease(kubernetes) ? kubernetes : NEWEST;
  }

  node(name: string): NodeState {
    return this.nodes.get(name) ?? insert(this.nodes, name, newNode(name));
  }

  pod(uid: string): PodState {
    return this.pods.get(uid) ?? insert(this.pods, uid, newPod(uid, this.now, !this.listed.has('pod')));
  }

  volume(name: string): VolumeState {
    return this.volumes.get(name) ?? insert(this.volumes, name, newVolume(name, this.now, !this.listed.has('volume')));
  }

  placement(volume: VolumeState, node: NodeState): Placement {
    return volume.placements.get(node.name) ?? insert(volume.placements, node.name, newPlacement(node));
  }

  /** The release that the node's kubelet runs, which during an upgrade is not the cluster's. */
  kubeletOf(node: NodeState | undefined): string {
    return node?.release ?? this.kubernetes;
  }
}

export function isRelease(version: string): boolean {
  try {
    parseVersion(version);
    return true;
  } catch {
    return false;
  }
}

function insert<Value>(map: Map<string, Value>, key: string, value: Value): Value {
  map.set(key, value);
  return value;
}

export function tracked(): Tracked {
  const timeline = new Timeline();
  return { conditions: new Conditions(), timeline, story: timeline };
}

const newNode = (name: string): NodeState => ({
  name,
  record: undefined,
  release: undefined,
  ...tracked(),
  daemons: new Map(),
  kubeletRestartedAt: -Infinity,
  kubelet: {},
  upgradedAt: undefined,
  misinformedAt: undefined,
  reclaiming: undefined,
  manifests: new Map(),
  watchRecoveredAt: -Infinity,
  uncertaintyMs: 0,
  isGone: undefined,
  leftAt: undefined,
  heardAt: new Map(),
  mounts: new Map(),
  uses: new Map(),
  containers: new Map(),
  holdings: new Map(),
  sandboxOwners: new Map(),
  failedTeardowns: new Map(),
  claimants: new Set(),
  bootedAt: -Infinity,
  reconstructionFailedAt: -Infinity,
  failedCalls: new Map(),
});

// Every field is there from the start. Pods that gained them in different orders would each have a shape of their own
// in V8, which slows every invariant's walk over them.
const newPod = (uid: string, now: number, preexisting: boolean): PodState => ({
  uid,
  record: undefined,
  previous: undefined,
  node: undefined,
  blind: undefined,
  hasHeld: false,
  goneAt: undefined,
  earlyStops: undefined,
  ...tracked(),
  firstSeenAt: now,
  updatedAt: now,
  changedAt: now,
  preexisting,
  admittedAt: undefined,
  misinformedAt: undefined,
  deletions: [],
  endings: [],
  requests: [],
  causes: [],
  forceDeleted: false,
  containers: [],
  started: [],
  calls: new Map(),
  progress: noProgress(),
  warnings: new Set(),
  unmounted: new Map(),
  lastError: undefined,
  complaints: new Map(),
});

const newVolume = (name: string, now: number, preexisting: boolean): VolumeState => ({
  name,
  record: undefined,
  goneAt: undefined,
  disk: undefined,
  globalFolders: [],
  lastUsers: [],
  ledger: undefined,
  firstSeenAt: now,
  ...tracked(),
  preexisting,
  placements: new Map(),
});

const newPlacement = (node: NodeState): Placement => ({
  node,
  mounts: new Set(),
  uses: new Set(),
  mountedAt: -Infinity,
  remountedAt: -Infinity,
  calls: new Map(),
});
