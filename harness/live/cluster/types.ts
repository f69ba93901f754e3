import type { UserConfig } from './kind/user-config.ts';

export interface ClusterRequest {
  /** A full version without the `v`, from `resolveRelease`. Absent when `image` or `binaries` decides it. */
  kubernetes?: string;
  image?: string;
  /** A folder of Kubernetes programs that replace the release's own. */
  binaries?: string;
  workers: number;
  featureGates?: Record<string, boolean>;
  loadImages?: string[];
  allowEgress?: boolean;
  /** A kind configuration to merge with ours, and the file that it came from. */
  userConfig?: UserConfig;
  kindConfig?: string;
  /** If the cluster does not boot, its nodes' logs go to a folder in this one. */
  bootLogs?: string;
  signal: AbortSignal;
  /** One line for each step that takes a while. */
  progress: (line: string) => void;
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

export interface Cluster {
  name: string;
  engine: 'docker' | 'podman';
  /** As the API server's binary reports it, such as `v1.34.3`. */
  kubernetes: string;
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
  /** Leaves it up for a later run to reuse. */
  keep(): Promise<void>;
  /** Removes it, with its disks, network and state. */
  remove(): Promise<void>;
}

/** What every slow step of setting up takes. */
export type ProgressMonitor = Pick<ClusterRequest, 'signal' | 'progress'>;
