// What a session needs of a cluster, whoever made it.
import type { Owner } from '../host/process.ts';
import type { AgentAnswer } from './agent-post.ts';
import type { Access } from './api.ts';
import type { DriverDefinition } from './driver-definition.ts';

/** What every slow step of setting up takes. */
export interface ProgressMonitor {
  signal: AbortSignal;
  /** One line for each step that takes a while. */
  progress: (line: string) => void;
}

export interface StartOptions extends ProgressMonitor {
  workers: number;
  /** If the cluster does not boot, its nodes' logs go to a folder in this one. */
  bootLogs?: string;
  /** The cluster that this work had before. If it was kept, it will do however dirty it is. */
  resumes?: string;
}

/** Where clusters of one description come from. */
export interface ClusterProvider {
  /** The release, without its `v`, if that is known before there is a cluster. */
  kubernetes?: string;
  /** The flags that would give such a cluster again. */
  flags: string[];
  /** Reads the file of --driver. A cluster that is taken over does without it. */
  driver?: () => DriverDefinition;
  whyUnavailable(): string | undefined;
  /** As many of the `wanted` workers as there is room for, but never fewer than the work needs. */
  workersThatFit(counts: { wanted: number; needed: number }, note: (line: string) => void): number;
  /** Gives a cluster whose nodes are Ready. A failure leaves nothing behind. */
  start(options: StartOptions): Promise<Cluster>;
  /** Takes over, as they are, the clusters that these dead processes left running. */
  takeOver(owners: Owner[], monitor: ProgressMonitor): Promise<Cluster[]>;
}

/** A named place to run a command. */
export interface ClusterNode {
  /** The name of the Node object and of its container alike. */
  name: string;
  role: 'control-plane' | 'worker';
  /** The host's folder that the node sees as `EXCHANGE`. */
  exchange: string;
  /** Runs a program through the engine and gives its output. Throws if it fails. */
  run(argv: string[], options?: { input?: string; timeoutMs?: number }): Promise<string>;
  /** Cuts the power: every process dies at once. */
  kill(): Promise<void>;
  /** Boots a killed node, and waits until it has rejoined the cluster and is Ready. */
  start(): Promise<void>;
  isRunning(): Promise<boolean>;
  /** Puts another release's kubelet in place, or with no release the image's own. Does not restart it. */
  installKubelet(release?: string): Promise<void>;
}

/** A loop device that this cluster attached. */
export interface Disk {
  /** Such as `/dev/loop3`. */
  path: string;
  /** Such as `7:3`. */
  device: string;
}

export interface Disks {
  /** A disk that nothing uses, with a new ext4 file system. */
  take(): Promise<Disk>;
  /** It is handed out again only once nothing has it mounted or open exclusively. A plain reader is not noticed. */
  giveBack(disk: Disk): void;
}

/** The way to the control socket of an agent that runs as a pod. */
export interface AgentLink {
  post(name: string, body: unknown, signal: AbortSignal): Promise<AgentAnswer>;
  close(): void;
}

/** What takes the place of nodes and disks in a cluster that the harness did not make, and only observes. */
export interface Existing {
  access: Access;
  /** The context in use, if it is not the kubeconfig's current one. */
  context?: string;
  /** Those that were to have an agent at the start. */
  nodes: Pick<ClusterNode, 'name' | 'role'>[];
  /** The agents' DaemonSet. */
  agents: { namespace: string; name: string };
  link(pod: string): AgentLink;
  /** The only ones to judge. */
  namespaces?: string[];
  mayReadSecrets: boolean;
}

export interface Cluster {
  existing?: Existing;
  name: string;
  /** What runs its nodes, if they are containers on this host. */
  engine?: 'docker' | 'podman';
  /** As the API server's binary reports it, such as `v1.34.3`. */
  kubernetes: string;
  /** The minor release before it, if its nodes can be given that one's kubelet. */
  olderRelease?: string;
  /** The systemd unit of its nodes' container runtime. Without it, `containerd`. */
  runtimeUnit?: string;
  createdAt: string;
  /** It was left by an earlier run, and may hold that run's objects. */
  reused: boolean;
  /** Each setting that differs from kind's default. */
  settings: string[];
  kubeconfig: string;
  /** A loaded image with busybox's `sh` and `sleep`. */
  workloadImage: string;
  controlPlane: ClusterNode;
  workers: ClusterNode[];
  disks: Disks;
  /** Writes each node's journal and the control plane's logs, and no credentials. */
  exportLogs(folder: string): Promise<void>;
  /** Leaves it up. A later run may reuse it, unless it is dirty. */
  keep(state?: { dirty: boolean }): Promise<void>;
  /** Removes it, with its disks, network and state. */
  remove(): Promise<void>;
}
