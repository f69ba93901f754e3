// Every event that a history can hold. A released field keeps its name and meaning; new ones are optional.
import { z } from 'zod';
import { objectRecord } from './objects.ts';
import { planRecord } from './plans.ts';
import { attachmentRecord, namespaceRecord, nodeRecord, podRecord, volumeRecord } from './records.ts';

const CENTURY_MS = 100 * 365 * 24 * 3600 * 1000;
/** While a probe's outcome stays the same, it is recorded no more often than this. */
export const PROBE_REPEAT_MS = 5000;
const strings = z.array(z.string());
const gone = z.literal(true).optional();
/** The resourceVersion of a change that a watch sent. Within one etcd it orders the changes of every kind. */
const version = z.number().optional();

/** `t` is milliseconds since the history began, and never decreases from one event to the next. */
const event = <Kind extends string, Shape extends z.ZodRawShape>(kind: Kind, shape: Shape) =>
  z.object({ t: z.number().min(-CENTURY_MS).max(CENTURY_MS), kind: z.literal(kind), ...shape });

/** `seq` counts the events of one node's agent, across its restarts. */
const fromNode = <Kind extends string, Shape extends z.ZodRawShape>(kind: Kind, shape: Shape) =>
  event(kind, { node: z.string(), seq: z.number().optional(), ...shape });

const daemon = z.enum(['kubelet', 'containerd', 'kube-apiserver', 'kube-controller-manager', 'kube-scheduler', 'etcd']);

/** What a mount or a process holds: a device (`major:minor`), and the folder of its file system. */
const backing = {
  device: z.string(),
  /** As in mountinfo: `/` for a whole file system or a raw device. Absent if the agent did not say. */
  root: z.string().optional(),
};

/** How many mounts are at or below a path or, with none, whether it is there and holds anything. */
const pathState = z.union([z.number(), z.enum(['absent', 'empty', 'filled'])]);

/** `value` and `minimumReclaim` are quantities or percentages. A hard one has no wait. */
const threshold = z.object({
  signal: z.string(),
  value: z.string(),
  minimumReclaim: z.string().optional(),
  waitSeconds: z.number(),
});

const harnessEvents = [
  /** A cluster is under observation from here on. Nothing known about an earlier one carries over. */
  event('cluster', {
    name: z.string(),
    kubernetes: z.string(),
    runtime: z.string(),
    createdAt: z.string(),
    nodes: z.array(z.object({ name: z.string(), role: z.enum(['control-plane', 'worker']) })),
    /** Each setting that differs from kind's default. */
    settings: strings,
    /** The flags that would give this cluster again. */
    flags: strings,
    /** The harness did not make it. Its nodes may be separate machines, and each is observed only after a `coverage`. */
    existing: z
      .object({
        /** The kinds of event that no observer of it gives. */
        lacks: strings,
        /** The only ones to judge. */
        namespaces: strings.optional(),
      })
      .optional(),
  }),
  /** In a cluster that exists: the node's agent has sent its first census, or the node has rebooted or left. */
  event('coverage', { node: z.string(), observed: z.boolean(), reason: z.string().optional() }),
  /** From here on `offsetMs` has been taken off the node's times, which may still be out by `uncertaintyMs` either way. */
  event('clock', { node: z.string(), offsetMs: z.number(), uncertaintyMs: z.number().nonnegative() }),
  /** Once a second. `load` is the host's runnable threads per processor, averaged over that second. */
  event('tick', { load: z.number() }),
  /** An observer (`api`, or a node's name) has been blind from `since`, or sees again. */
  event('gap', { source: z.string(), open: z.boolean(), since: z.number(), reason: z.string() }),
  /** The engine shows the node's container stopped, or running again. */
  event('power', { node: z.string(), on: z.boolean() }),
  /** A PersistentVolume is backed by this block device (`major:minor`) until the device is named again. */
  event('disk', { volume: z.string(), device: z.string() }),
  /** `begun` precedes the injection, `landed` follows its confirmation, and `healed` follows that of the healing. */
  event('fault', {
    id: z.string(),
    name: z.string(),
    stage: z.enum(['begun', 'landed', 'healed']),
    run: z.string().optional(),
    node: z.string().optional(),
    /** The daemons that it stops or restarts. */
    daemons: z.array(daemon).optional(),
    /** It keeps the node from reaching the API server. */
    partitions: z.boolean().optional(),
    /** It keeps the node's CSI driver from answering. */
    stopsDriver: z.boolean().optional(),
    /** The uids of the pods of a third party's driver whose containers it kills. */
    driverPods: strings.optional(),
    volume: z.string().optional(),
    pod: z.string().optional(),
    detail: z.string(),
  }),
  /** A result begins. `run` is unique in the history. */
  event('begin', {
    run: z.string(),
    scenario: z.string(),
    /** What the scenario promises, in a sentence. */
    title: z.string().optional(),
    attempt: z.number(),
    /** The command that repeats it, less the cluster's flags. */
    again: strings,
    /** An earlier attempt that this one stands in for, if that proved nothing. */
    replaces: z.string().optional(),
    /** It takes the findings that no lease covers, as a soak or a watch does. */
    catchAll: z.boolean().optional(),
    /** It is a part of that run, and takes its findings from here until the next part begins. */
    partOf: z.string().optional(),
    /** The share of its pods that may be left undecided without leaving the whole result so. None by default. */
    undecidedShare: z.number().optional(),
    /** It follows a seeded plan from `from` ms on. With `--from` and `--duration`, `command` replays a stretch of that. */
    plan: z.object({ command: strings, from: z.number() }).optional(),
  }),
  /** Another process carries the run on. If it had ended as `failed`, that no longer holds. */
  event('resume', { run: z.string() }),
  /** What happens to these belongs to the run: namespaces and volumes for good, nodes until its end. */
  event('lease', {
    run: z.string(),
    nodes: strings.optional(),
    namespaces: strings.optional(),
    volumes: strings.optional(),
  }),
  /** The run reached a state that it is about, or gave up waiting for it. */
  event('witness', {
    run: z.string(),
    what: z.string(),
    seen: z.boolean(),
    /** The cells of a sweep that follow from what it saw. */
    cells: strings.optional(),
    /** The abstract states that a plan's pod passed through, in order. */
    states: strings.optional(),
  }),
  /** The run sets out on this. A soak has one for each fault, and for each namespace, with how many it keeps alive. */
  event('plan', {
    run: z.string(),
    namespace: z.string().optional(),
    concurrency: z.number().optional(),
    ...planRecord.shape,
  }),
  /** A scenario's own `expect`, and the uids of the pods that it is about. */
  event('expectation', { run: z.string(), what: z.string(), held: z.boolean(), pods: strings }),
  /** `failed` is the script or its environment failing, which is never a verdict on Kubernetes. */
  event('end', { run: z.string(), outcome: z.enum(['completed', 'failed', 'skipped']), reason: z.string().optional() }),
  /** A release could not be booted or run here; the runs that follow, up to the next `cluster`, are about it. */
  event('no-cluster', { kubernetes: z.string(), reason: z.string(), flags: strings.optional() }),
  /** The harness ended the history itself. Without this the history was cut short. */
  event('close', { interrupted: z.string().optional() }),
] as const;

// These carry the time of their receipt. `unseen` marks an object that was found missing, not seen to go.
const apiEvents = [
  event('pod', { pod: podRecord, gone, unseen: gone, version }),
  event('namespace', { namespace: namespaceRecord, gone, version }),
  event('node', { record: nodeRecord, gone, version }),
  event('volume', { volume: volumeRecord, gone, version }),
  event('attachment', { attachment: attachmentRecord, gone, version }),
  event('object', { object: objectRecord, gone, version }),
  /** Ends a list: every object of the kind was just sent as an ordinary event, and any other is gone. */
  event('listed', {
    of: z.enum(['pod', 'namespace', 'node', 'volume', 'attachment', 'object']),
    /** For `object`: the one kind that was listed. */
    only: z.string().optional(),
    uids: strings,
  }),
  /** What a kubelet's effective configuration says of ending pods, read from its `configz` after each of its starts. */
  event('kubelet', {
    node: z.string(),
    pid: z.number(),
    /** The signals, such as `memory.available`, that have a threshold which can be met. */
    evictionHard: strings,
    evictionSoft: strings,
    /** The same in full, if there are any. */
    thresholds: z.array(threshold).optional(),
    evictionMaxPodGracePeriod: z.number(),
    localStorageCapacityIsolation: z.boolean().optional(),
    /** No setting or feature gate shortens the back-off before a container's restart. */
    usualBackOff: z.boolean().optional(),
    /** The seconds that graceful node shutdown gives to pods of at least each priority, lowest first. */
    shutdownGracePeriods: z.array(z.object({ priority: z.number(), seconds: z.number() })),
  }),
  /** By its kubelet's own statistics, a pod's container, an emptyDir or, with neither, the whole pod is over its limit. */
  event('over-limit', {
    node: z.string(),
    pod: z.string(),
    container: z.string().optional(),
    volume: z.string().optional(),
    usedBytes: z.number(),
    limitBytes: z.number(),
    /** Those show no excess, and the node's disk does: in the logs and the hosts file alone, or with layers and emptyDirs. */
    onDisk: z.enum(['logs-and-hosts', 'all']).optional(),
  }),
  /**
   * By this kubelet process's own statistics a signal is short of `goal`, which is a threshold plus its minimum reclaim,
   * or has just ceased to be.
   */
  event('pressure', {
    node: z.string(),
    pid: z.number(),
    signal: z.string(),
    waitSeconds: z.number(),
    available: z.number(),
    threshold: z.number(),
    goal: z.number(),
  }),
  /** A Kubernetes Event of type Warning. `object` is `kind/namespace/name` or `kind/name`, with the kind in lower case. */
  event('warning', {
    object: z.string(),
    uid: z.string().optional(),
    reason: z.string(),
    message: z.string(),
    /** For a failed probe: how long before `t` it last failed, by its node's clock. */
    ageMs: z.number().optional(),
  }),
] as const;

const nodeEvents = [
  /** A request that deletes pods or namespaces, from the audit log. `t` is when it was answered. */
  fromNode('audit', {
    verb: z.enum(['delete', 'deletecollection', 'evict']),
    resource: z.enum(['pods', 'namespaces']),
    namespace: z.string().optional(),
    name: z.string().optional(),
    user: z.string(),
    userAgent: z.string(),
    /** The grace period that it asked for, in its body or its query, if any. */
    grace: z.number().optional(),
    code: z.number(),
    /** How long before `t` the server received it. */
    tookMs: z.number(),
  }),
  /** A controller deleted something other than a pod, or wrote to an object that it finalizes. From the audit log too. */
  fromNode('write', {
    controller: z.string(),
    verb: z.string(),
    resource: z.string(),
    namespace: z.string().optional(),
    name: z.string().optional(),
    tookMs: z.number(),
  }),
  /** An entry of the node's own mount table: under the kubelet's folder, or of what may be a volume anywhere. */
  fromNode('mount', {
    id: z.string(),
    path: z.string(),
    ...backing,
    fs: z.string(),
    /** For a subPath on a local file system: the inode and its time of birth, which tell a file from its replacement. */
    file: z.string().optional(),
    gone,
  }),
  /**
   * Processes hold what may be a volume, apart from the node's own table: mounted in another mount namespace, a
   * container's included, or open. `pid` and `command` are one of them, and `pod` is whose cgroup that one is in.
   */
  fromNode('use', {
    id: z.string(),
    how: z.enum(['mounted', 'open']),
    ...backing,
    pid: z.number(),
    command: z.string(),
    pod: z.string().optional(),
    gone,
  }),
  /** The node can, or can no longer, connect to the API server. */
  fromNode('reachability', { reachable: z.boolean() }),
  /** One of the agent's observers, named by the kind of its events, has lost its source or has it again. */
  fromNode('observer', { source: z.string(), sees: z.boolean(), reason: z.string().optional() }),
  /**
   * A container has processes or, with `gone`, has none left. It is sent again when its devices or `removedVolume` change.
   * `pod` is the uid on the node, which for a static pod is not its mirror's. A sandbox has no `name`.
   */
  fromNode('container', {
    id: z.string(),
    pod: z.string(),
    name: z.string().optional(),
    /** The short id of the sandbox that it is in, which may have no process. */
    sandbox: z.string().optional(),
    pid: z.number(),
    /** The block devices (`major:minor`) that it has mounted or was given raw, other than the node's own disks. */
    devices: strings.optional(),
    /** One of its pod's volumes, of which it has mounted a folder that has since been removed. */
    removedVolume: z.string().optional(),
    gone,
  }),
  /**
   * Something that a node keeps for a pod. `id` is the pod's uid for a folder, log folder, cgroup or exclusive CPUs, the
   * short id for a sandbox or a root file system, the address for an address, the name of a network namespace, and
   * `uid/name` for the folder of an emptyDir, ConfigMap or CSI volume. `pod` is absent where the node does not say whose it is.
   * A shim is reported only once its container's bundle has gone or it has exited, by that one's short id, and rotated logs
   * only once the log itself has gone, as `uid/container/log`.
   * A `file` is the path of anything else that the node has for a container or a sandbox, once its pod has no sandbox,
   * and a `firewall-rule` is then `uid/chain` or `uid/chain:port`.
   * A `container-cgroup` is the name of one whose container or sandbox has been removed.
   * A `plugin-folder` is a volume's, by its path below `plugins/kubernetes.io`.
   * A `descriptor` is `path in holder`: a file of a removed container or pod that a daemon or a shim has open. A `terminal`
   * is `sandbox/number`: a shim's descriptor for the terminal of a container that has ended.
   */
  fromNode('holding', {
    what: z.enum([
      'folder',
      'logs',
      'cgroup',
      'sandbox',
      'address',
      'rootfs',
      'netns',
      'volume',
      'cpus',
      'shim',
      'rotated-logs',
      'file',
      'plugin-folder',
      'container-cgroup',
      'firewall-rule',
      'descriptor',
      'terminal',
    ]),
    id: z.string(),
    pod: z.string().optional(),
    sandbox: z.string().optional(),
    gone,
  }),
  /** A file in the folder of static pods. It has a `name`, to which the kubelet adds the node's, if it reads as a pod. */
  fromNode('manifest', {
    file: z.string(),
    /** Of all that it says, and of just its containers' names, images and commands. */
    digest: z.string(),
    revision: z.string().optional(),
    namespace: z.string().optional(),
    name: z.string().optional(),
    gone,
  }),
  /** A change of state, or of process. */
  fromNode('daemon', { daemon, state: z.enum(['running', 'paused', 'down']), pid: z.number().optional() }),
  /** Ends a full report: all that the node has was just sent as ordinary events, and anything else is gone. */
  fromNode('census', {
    mounts: strings,
    containers: strings,
    /** As `what/id`. */
    holdings: strings,
    uses: strings.optional(),
    manifests: strings.optional(),
  }),
  /** A journal line. `systemd` lines are those about the kubelet's and containerd's units. */
  fromNode('log', {
    unit: z.enum(['kubelet', 'containerd', 'systemd']),
    line: z.string(),
    /** How long before `t` the journal received it. */
    ageMs: z.number().optional(),
  }),
  /** An unmount was refused as busy. */
  fromNode('busy', {
    path: z.string(),
    device: z.string().optional(),
    holders: z.array(z.object({ pid: z.number(), command: z.string() })),
  }),
  /** The pods (by uid) now appending to a volume's write ledger. Two or more means that their lines alternate. */
  fromNode('ledger', {
    ...backing,
    writers: strings,
    /** The pod whose line the ledger begins with. */
    first: z.string().optional(),
  }),
  /**
   * A CRI or CSI call. One that changes something is recorded at its `begin` and its `end`; one that only reads, just
   * at its `end`, and only if it failed. A call that a rule caught also has a `caught` stage at that moment.
   * An ExecSync with no timeout is a lifecycle hook, and counts as changing something.
   */
  fromNode('call', {
    api: z.enum(['cri', 'csi']),
    /** Pairs the stages of one call on one node. */
    id: z.string(),
    method: z.string(),
    stage: z.enum(['begin', 'caught', 'end']),
    pod: z.string().optional(),
    /** The short id of the container or sandbox. */
    container: z.string().optional(),
    /** The PersistentVolume's name, which for the harness's own driver is also its handle. */
    volume: z.string().optional(),
    /** These name another's driver, and the volume and the node as it knows them. A CreateVolume has `requested` a name. */
    driver: z.string().optional(),
    handle: z.string().optional(),
    nodeId: z.string().optional(),
    requested: z.string().optional(),
    /** The `node` of an attach or a detach is the one attached to. This is where another's controller got the call. */
    via: z.string().optional(),
    /** At the end: that driver's own code, if the request reached it unchanged and it answered. */
    answered: z.string().optional(),
    /** With that: the staging or target path, just before the driver got the call and just after its answer. */
    before: pathState.optional(),
    after: pathState.optional(),
    /** The seconds that a StopContainer allows. */
    timeout: z.number().optional(),
    /** At the end: the gRPC code that the caller got, such as `OK` or `NotFound`. */
    code: z.string().optional(),
    message: z.string().optional(),
    /** At the end: it was carried out, whatever the caller was told. */
    effect: z.boolean().optional(),
    /** The id of the fault whose rule caught it. */
    rule: z.string().optional(),
    /** When it is caught: the longest that the rule will keep it waiting. Absent if that is until it is disarmed. */
    heldMs: z.number().optional(),
  }),
  /** A socket of another's CSI driver, whenever any of this changes. One socket may have both roles. */
  fromNode('plugin', {
    driver: z.string(),
    role: z.enum(['node', 'controller']),
    socket: z.string(),
    /** It listens, and its registrar, or its attacher and provisioner, are running. */
    serving: z.boolean(),
    /** Every call to it is seen from here on. */
    recorded: z.boolean(),
    /** The uids of the pods whose sidecars use it. */
    pods: strings,
    /** What it says of itself. It is asked only where calls are recorded. */
    nodeId: z.string().optional(),
    stages: z.boolean().optional(),
    attaches: z.boolean().optional(),
  }),
  /** The runtime's own answer to a ContainerStatus, when it first says that the container has exited, or says it anew. */
  fromNode('exit', {
    pod: z.string(),
    container: z.string(),
    exitCode: z.number(),
    reason: z.string().optional(),
    /** How long before `t` it says that the container ended, by the node's clock. */
    ageMs: z.number().optional(),
    /** The file at its terminationMessagePath was seen not to be empty. */
    wroteMessage: z.literal(true).optional(),
  }),
  /** Follows an `exit`, where the node has it: the code that the container's parent, a conmon or a shim, got from the kernel. */
  fromNode('reaped', { pod: z.string(), container: z.string(), exitCode: z.number() }),
  /** The kernel killed a process of the container. It has `limitBytes` if the limit that was met is its own or its pod's. */
  fromNode('oom', { pod: z.string(), container: z.string(), limitBytes: z.number().optional() }),
  /** The outcome of a probe that runs a command, which is named by `commandDigest`. One that errs is a failed `call`. */
  fromNode('probe', { pod: z.string(), container: z.string(), command: z.string(), passed: z.boolean() }),
  /** Every ten seconds, for each daemon and for the agent itself. */
  fromNode('usage', {
    processes: z.array(
      z.object({ name: z.string(), rssBytes: z.number(), descriptors: z.number(), cpuSeconds: z.number() }),
    ),
  }),
] as const;

export const eventSchema = z.discriminatedUnion('kind', [...harnessEvents, ...apiEvents, ...nodeEvents]);

export type Event = z.infer<typeof eventSchema>;
export type EventOf<Kind extends Event['kind']> = Extract<Event, { kind: Kind }>;
export type PathState = z.infer<typeof pathState>;
export type Threshold = z.infer<typeof threshold>;
export type Daemon = z.infer<typeof daemon>;

type Without<Union, Key extends PropertyKey> = Union extends unknown ? Omit<Union, Key> : never;

/** An event that has not been given its time yet. */
export type Untimed = Without<Event, 't'>;
/** What a part of the agent reports. The spool adds the time, the node and the number. */
export type NodeReport = Without<z.infer<(typeof nodeEvents)[number]>, 't' | 'node' | 'seq'>;
