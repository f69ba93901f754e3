// What is known of each object, from the API and from the kernel. Times are the history's.
import type { Daemon, Event, EventOf } from '../../history/events.ts';
import type {
  AttachmentRecord,
  ContainerRecord,
  NamespaceRecord,
  NodeRecord,
  PodRecord,
  VolumeRecord,
} from '../../history/records.ts';
import type { PodPath } from '../kubernetes/kubelet-paths.ts';
import type { Progress, Readiness } from './apply-status.ts';
import type { Conditions } from './conditions.ts';
import type { Ending } from './endings.ts';
import type { Timeline } from './timeline.ts';

export type Call = EventOf<'call'>;
export type Manifest = EventOf<'manifest'>;
export type DeleteRequest = EventOf<'audit'> & { fromKubelet: boolean };

export interface Tracked {
  conditions: Conditions;
  timeline: Timeline;
  /** @deprecated The same as `timeline`. */
  story: Timeline;
}

export interface ContainerState {
  id: string;
  pod: PodState;
  node: NodeState;
  /** Absent for a sandbox. */
  name?: string;
  /** Its entry in its pod's latest record. */
  spec?: ContainerRecord;
  pid: number;
  devices: string[];
  startedAt: number;
  diedAt?: number;
  /** It went down with its node. */
  lost?: boolean;
  /** Its node's kubelet when it was first seen, and when it died. */
  startedUnder: NodeState['kubelet'];
  diedUnder?: NodeState['kubelet'];
  /** The first and the latest StopContainer. */
  firstStop?: Call;
  lastStop?: Call;
  /** The end of the latest StopContainer, once it has ended. */
  stopAnswer?: Call;
  /** That ended without stopping it. */
  stopFailed?: boolean;
  /** The StopPodSandbox that came next, while it still ran, unless that failed too. */
  forcedBy?: Call;
  /** How it ended, as the API has it from the runtime. */
  exit?: Pick<ContainerRecord, 'exitCode' | 'reason'>;
  readiness?: Readiness;
  /** Its startup probe, which runs a command, has passed. */
  passedStartup?: boolean;
  /** When the kubelet first asked to stop its sandbox, or it if it is one, while it was alive, whatever came of that. */
  sandboxStoppedAt?: number;
  /** The sandbox that it runs in. */
  sandbox?: ContainerState;
  /** The id of that, even if it has no process, or its own if it is one. */
  sandboxId?: string;
  /** The latest exec hook before its first StopContainer. */
  hook?: { begun: Call; ended?: Call };
}

export interface KubeletProcess {
  pid?: number;
  config?: EventOf<'kubelet'>;
}

/** The pod's grace period was set or shortened. */
export interface Deletion {
  t: number;
  graceMs: number;
  /** The deletionTimestamp that came with it. */
  timestamp?: number;
  /** The API server gives no grace to a pod that has finished or has no node, whatever is asked. */
  exempt: boolean;
  /** It was learnt of during a gap in the watch. */
  isLate: boolean;
}

export type Complaint = 'claim-unread' | 'claim-deleted' | 'no-driver' | 'subpath-is-a-file' | 'file-among-volumes';

export interface PodState extends Tracked {
  /** Its uid on the node. A static pod keeps one state across its mirrors. */
  uid: string;
  /** Absent while only a node has shown the pod. */
  record?: PodRecord;
  previous?: PodRecord;
  node?: NodeState;
  firstSeenAt: number;
  /** It existed before the history began. */
  preexisting: boolean;
  /** An observer was blind for part of its life. */
  blind?: boolean;
  /** Its node has shown a folder, a cgroup or the like of it. */
  hasHeld: boolean;
  /** When it was seen to get its startTime. */
  admittedAt?: number;
  /** When a fault last changed a status call's answer about it. */
  misinformedAt?: number;
  deletions: Deletion[];
  endings: Ending[];
  requests: DeleteRequest[];
  /** The requests that can have begun its deletion. This and the next are kept, as invariants ask every second. */
  causes: DeleteRequest[];
  forceDeleted: boolean;
  goneAt?: number;
  /** When a node was last known to have something of it. */
  onNodeAt?: number;
  /** When its record last changed. */
  updatedAt: number;
  /** When its record, its requests, its containers, its calls, its unmounts or its kubelet's release last changed. */
  changedAt: number;
  /** Containers and sandboxes: all the live ones, and the last to die. */
  containers: ContainerState[];
  /** The last containers that the kubelet asked to start. */
  started: string[];
  /** StopContainer calls that came before the node had shown their container. */
  earlyStops?: Call[];
  /** The latest call of each method, the latest that ended, and the latest that failed. */
  calls: Map<string, { begun?: Call; ended?: Call; failed?: Call }>;
  /** The publish that answered an error, and whose retry then failed before it reached the driver's publish. */
  unrepeatedPublish?: Call;
  progress: Progress;
  /** The reasons of its Warning Events. */
  warnings: Set<string>;
  /** The volumes whose mount for this pod was removed, and when. */
  unmounted: Map<string, number>;
  /** The latest error that its kubelet logged about it. */
  lastError?: EventOf<'log'>;
  /** What its kubelet has logged of its volumes: when it first did, and of which claims. */
  complaints: Map<Complaint, { t: number; claims: Set<string> }>;
}

export interface Backing {
  device: string;
  root?: string;
}

interface OnNode extends Backing {
  id: string;
  node: NodeState;
  since: number;
  volume?: VolumeState;
}

export interface MountState extends OnNode {
  path: string;
  of?: PodPath;
  /** Its path names its volume. Otherwise that is inferred from its backing. */
  isNamed: boolean;
  /** It was there before the kubelet mounted the volume from it, as an administrator's mount of a local disk is. */
  isSource?: boolean;
}

export interface UseState extends OnNode, Pick<EventOf<'use'>, 'how' | 'pid' | 'command' | 'pod'> {}

export interface HoldingState {
  what: EventOf<'holding'>['what'];
  id: string;
  pod?: string;
  sandbox?: string;
  since: number;
}

export interface NodeState extends Tracked {
  name: string;
  record?: NodeRecord;
  /** Its kubelet's version, if that names a release. */
  release?: string;
  daemons: Map<Daemon, { state: EventOf<'daemon'>['state']; pid?: number }>;
  /** When a new kubelet process last took over. */
  kubeletRestartedAt: number;
  /** The latest to run. */
  kubelet: KubeletProcess;
  /** When it last ceased to be Ready while no fault was on it. */
  unreadyUnprovokedAt?: number;
  /** When its kubelet was last found to be of another release. */
  upgradedAt?: number;
  /** When a fault last changed the answer to a list of its containers or sandboxes. */
  misinformedAt?: number;
  /** The resource for which it last set out to evict. */
  reclaiming?: string;
  /** By file. */
  manifests: Map<string, Manifest>;
  /** When the kubelet first acted on news from the API, after the latest break in its watch. */
  watchRecoveredAt: number;
  /** How far its times may be out, either way, if it has a clock of its own. */
  uncertaintyMs: number;
  /** Its runtime has said that it cannot watch its containers' cgroups. */
  missesOomKills?: true;
  /** Its object has been deleted. */
  isGone?: boolean;
  /** When it last left a cluster that exists. */
  leftAt?: number;
  /** When its agent last sent an event of each kind. Only an agent numbers its events. */
  heardAt: Map<Event['kind'], number>;
  mounts: Map<string, MountState>;
  uses: Map<string, UseState>;
  containers: Map<string, ContainerState>;
  holdings: Map<string, HoldingState>;
  sandboxOwners: Map<string, string>;
  /** By sandbox, where its runtime logged that CNI DEL failed. */
  failedTeardowns: Map<string, { t: number; during: 'undo' | 'teardown' }>;
  /** Its pods that declare a claim, for as long as they are remembered. */
  claimants: Set<PodState>;
  // Scenarios can read these three, though the judge does not.
  bootedAt: number;
  reconstructionFailedAt: number;
  /** The latest failure of each method among the calls that name no pod or volume. */
  failedCalls: Map<string, Call>;
}

/** One volume on one node. */
export interface Placement {
  node: NodeState;
  mounts: Set<MountState>;
  uses: Set<UseState>;
  /** The device of its latest mount. */
  device?: string;
  /** When the node went from no mount of it to one. */
  mountedAt: number;
  /** When the kubelet last made a mount of it. */
  remountedAt: number;
  /** It has had a mount that is no pod's. */
  wasStaged?: boolean;
  /** When any of its mounts last went. */
  unmountedAt?: number;
  /** When the kubelet last logged that its driver had unstaged it. */
  unstagedAt?: number;
  /** When its last mount for a pod went. */
  unpublishedAt?: number;
  /** When a pod on the node that declares it last ceased to need it. */
  abandonedAt?: number;
  /** When it left the node's volumesInUse, while it stays out. */
  releasedAt?: number;
  attachedAt?: number;
  /** The node has listed it as in use or attached, which it never does for a driver that needs no attaching. */
  wasListed?: boolean;
  /** When it left the node's volumesAttached, and how the node looked then. */
  detached?: { t: number; inUse: boolean; nodeReady: boolean; outOfService: boolean; unwantedFor: number };
  /** The kubelet last restarted with the volume mounted, for these pods, and with or without bind mounts of its own. */
  restart?: {
    t: number;
    pods: string[];
    derived: boolean;
    reconstructionFailed?: boolean;
    /** The pods for which that was logged. */
    unreconstructed?: string[];
  };
  /** The latest stage that took effect, or may have. */
  effectiveStage?: Call;
  /** The stage that answered an error, and whose retry then failed before it reached the driver's stage. */
  unrepeatedStage?: Call;
  /** The latest call of each method that ended. */
  calls: Map<string, Call>;
  busy?: EventOf<'busy'>;
}

export interface AttachmentState extends AttachmentRecord {
  /** When `attached` or `failed` last changed. */
  since: number;
  /** When it last showed an error. */
  failedAt?: number;
  terminatingAt?: number;
  /** The volume's attachments that the controller was uncertain of when it made this one, by uid. */
  uncertainBefore: string[];
}

export interface VolumeState extends Tracked {
  name: string;
  record?: VolumeRecord;
  firstSeenAt: number;
  preexisting: boolean;
  goneAt?: number;
  /** The device that the harness says backs it. */
  disk?: string;
  globalFolders: string[];
  placements: Map<string, Placement>;
  ledger?: EventOf<'ledger'>;
  /** The last pods that had it mounted. A writer can outlive its pod, and all else that is known of it. */
  lastUsers: PodState[];
}

export interface NamespaceState extends Tracked {
  record: NamespaceRecord;
  terminatingAt?: number;
  /** Its pods that the API still shows. */
  pods: Set<PodState>;
  lastPodGoneAt: number;
  longestGraceMs: number;
}
